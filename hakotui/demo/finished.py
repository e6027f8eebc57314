"""Writing simulated turns as a finished run, in the runner's formats.

`python -m hakotui.demo.finished demo_runs` makes the runs that the repository ships.
"""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from hakotui.demo.simulation import Plan, Record, simulate
from hakotui.demo.stages import STAGES
from hakotui.demo.traffic import MODEL
from hakotui.recording.runner import RUN_PREFIX
from hakotui.runs.formats.location import CSV, JSON_LOG, RESULTS
from hakotui.runs.turn import PREVIEW_LENGTH

FINISHED = {
    "20260101_090000": Plan("demo_gm_off", 1, conditions="B", seeds=1, max_turns=6),
    "20260101_100000": Plan("demo_stubborn", 2, miss_chance=0.4, stubbornness=0.8),
    "20260101_110000": Plan("demo_tuned", 3, conditions="BD", seeds=8, stubbornness=0.15),
}
_CSV_ONLY = (
    *("stall_score", "move_validity", "addressing_violation_raw", "addressing_violation_final"),
    *("suggest_retry", "preflight_retry_suggested", "preflight_retry_executed"),
)
_CSV_COLUMNS = (
    *("condition", "seed", "session_id", "turn_number", "speaker", "allowed", "denied_reason"),
    *("parsed_thought", "parsed_speech", "action_intents", "format_break_type", "repair_method"),
    *("repaired", "repair_steps", "preflight_triggered", "retry_steps", "give_up"),
    *("silent_correction", "total_generation_calls", *_CSV_ONLY),
)


def write_finished_runs(results: Path, logged: Callable[[Record], Record] = dict) -> None:
    for started, plan in FINISHED.items():
        folder = results / f"{RUN_PREFIX}{plan.experiment}_{started}"
        write_run(folder, plan, list(map(logged, simulate(plan))))


def write_run(folder: Path, plan: Plan, records: Sequence[Record]) -> None:
    write_worlds(folder, plan)
    _write_json(folder / RESULTS, results_document(plan, records))
    write_csv(folder, records)
    logged = [{k: v for k, v in record.items() if k not in _CSV_ONLY} for record in records]
    _write_json(folder / JSON_LOG, logged)


def write_csv(folder: Path, records: Iterable[Record]) -> None:
    with (folder / CSV).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(_CSV_COLUMNS)
        writer.writerows([_cell(record[name]) for name in _CSV_COLUMNS] for record in records)


def write_worlds(folder: Path, plan: Plan) -> None:
    for stage in STAGES:
        session = folder / "artifacts" / f"{plan.experiment}_{plan.conditions[0]}_{stage.name}_0"
        session.mkdir(parents=True, exist_ok=True)
        _write_json(session / "world_canonical.json", stage.world())


def results_document(plan: Plan, records: Sequence[Record]) -> dict[str, Any]:
    def stats(condition: str) -> dict[str, int]:
        own = [record for record in records if record["condition"] == condition]
        return {
            "turns": len(own),
            "retries_total": sum(record["retry_steps"] for record in own),
            "gm_denied_count": sum(not record["allowed"] for record in own),
        }

    worlds = {
        stage.name: {"world_canonical": json.dumps(stage.world(), ensure_ascii=False)}
        for stage in STAGES
    }
    return {
        "experiment_id": plan.experiment,
        "model": MODEL,
        "seeds": plan.seeds,
        "max_turns": plan.max_turns,
        "metadata": {"scenarios": list(worlds)},
        "run_meta": {"scenarios": worlds},
        "conditions": {condition: {"stats": stats(condition)} for condition in plan.conditions},
    }


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return "|".join(value)
    return value[:PREVIEW_LENGTH] if isinstance(value, str) else value


def _write_json(path: Path, document: Any) -> None:
    path.write_text(json.dumps(document, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_finished_runs(Path(sys.argv[1]))
