"""Small runs for tests, and ways to read them."""

import csv
import json
from pathlib import Path

from hakotui.analysis.assessment import assess
from hakotui.analysis.flags import flags_for
from hakotui.config.settings import Settings, Thresholds
from hakotui.report.gate_data import run_json
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
DEMO_RUNS = PROJECT / "demo_runs"
TINY_RUNS = Settings(thresholds=Thresholds(min_sessions=0))  # so that one session can pass

WORLD = {
    "location": {"current": "台所"},
    "locations": {
        "台所": {"exits": ["居間"]},
        "居間": {"exits": ["台所", "庭"]},
        "庭": {"exits": []},
    },
    "characters": {
        "みお": {"location": "台所", "holding": []},
        "そら": {"location": "台所", "holding": []},
    },
    "props": {"やかん": {"location": "台所"}, "座布団": {"location": "居間"}},
}


def turn(number=0, condition="D", scenario="tea_time", seed=0, **changes):
    """A quiet turn; a change to `...` removes the field."""
    record = {
        "condition": condition,
        "scenario": scenario,
        "seed": seed,
        "session_id": f"exp_{condition}_{scenario}_{seed}",
        "turn_number": number,
        "speaker": ("みお", "そら")[number % 2],
        "parsed_thought": "のどが渇いた。",
        "parsed_speech": f"お茶にしよう {number}",
        "allowed": True,
        "denied_reason": None,
        "fact_cards": [],
        "guidance_cards": [],
        "world_delta": [],
        "retry_steps": 0,
        "total_generation_calls": 1,
        "give_up": False,
        "silent_correction": False,
        "format_break_type": "NONE",
        "repair_method": "NONE",
        "repaired": False,
        "repair_steps": 0,
        "latency_ms": 1000.0 + number,
    } | changes
    return {name: value for name, value in record.items() if value is not ...}


def retried(number=0, steps=1, **changes):
    return turn(number, **{"retry_steps": steps, "total_generation_calls": steps + 1} | changes)


def gave_up(number=0, **changes):
    return retried(number, **{"steps": 2, "give_up": True} | changes)


def turns(count, start=0, **changes):
    return [turn(number, **changes) for number in range(start, start + count)]


def sessions(count, topic="お茶", **changes):
    """Three turns on each of `count` seeds, no two sessions alike."""
    return [
        turn(number, seed=seed, parsed_speech=f"{topic}の話 {seed}-{number}", **changes)
        for seed in range(count)
        for number in range(3)
    ]


def move(who, room):
    return [{"op": "replace", "path": f"/characters/{who}/location", "value": room}]


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write_json(path, document, indent=2):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, ensure_ascii=False, indent=indent), encoding="utf-8")
    return path


def write_csv(folder, records, columns=None, **dialect):
    folder.mkdir(parents=True, exist_ok=True)
    columns = columns or [name for name, value in records[0].items() if not isinstance(value, list)]
    with (folder / "examples_index.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, columns, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(records)
    return folder


def write_results(folder, stats, world=WORLD, **meta):
    scenarios = {"tea_time": {"world_canonical": json.dumps(world)}} if world else {}
    document = {
        "experiment_id": "exp",
        "model": "tiny",
        "metadata": {"scenarios": ["tea_time"]},
        "run_meta": {"scenarios": scenarios, **meta},
        "conditions": {name: {"stats": each} for name, each in stats.items()},
    }
    write_json(folder / "results.json", document)
    return folder


def write_run(folder, records, world=WORLD, **meta):
    """A finished run: `turns_log.json` and a `results.json` that agrees with it."""
    write_json(folder / "turns_log.json", records)
    conditions = [record["condition"] for record in records if "condition" in record]
    stats = {name: {"turns": conditions.count(name)} for name in conditions}
    return write_results(folder, stats, world, **meta)


def append_turns(folder, records):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "turns_log.jsonl").open("ab") as log:
        log.write(json_lines(records))
    return folder


def assessed(folder, settings=None, scenarios=None, condition=None):
    settings = settings or TINY_RUNS
    return assess(
        read_run(RunLocation(folder), settings, scenarios or {}, flags_for(settings)),
        settings,
        condition,
    )


def counts(assessment, metric):
    figure = assessment.scopes.gated[metric]
    return figure.numerator, figure.denominator


def finding_counts(assessment):
    """Without the findings that every small run of made-up turns has."""
    expected = ("too_few_sessions", "identical_conditions")
    return {each.code: each.count for each in assessment.findings if each.code not in expected}


def figures_of(assessment):
    """Everything that is measured, without the run's name."""
    document = run_json(assessment, sessions=True)
    return {key: document[key] for key in document.keys() - {"name"}}
