"""Full-size simulated runs, written once into the benchmark's temporary folder."""

import os
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count as count_from
from itertools import islice
from pathlib import Path

import orjson

from benchmarks.measuring import PROJECT
from hakotui.demo.finished import write_run, write_worlds
from hakotui.demo.simulation import Plan, Record, simulate
from hakotui.demo.stages import STAGES
from hakotui.recording.events import STEP_PATH, Request, Response, Start, encode_event

_SHARED_RUNS = PROJECT.parent / "shared" / "real_runs"
SAMPLE_RUNS = _SHARED_RUNS if _SHARED_RUNS.is_dir() else PROJECT / "demo_runs"
REAL_RESULTS = Path(os.environ.get("RESULTS") or SAMPLE_RUNS)
_PLAN = Plan("bench", 1, seeds=6000, miss_chance=0.08)
_MORE_THOUGHT = "少し考えてから話すことにしよう。相手の様子もよく見ておきたい。" * 3
_SENT = ("session_id", "turn_number", "speaker", "raw_output")
_ANSWERED = (
    *("allowed", "denied_reason", "world_delta", "stall_score", "fact_cards", "guidance_cards"),
    *("format_break_type", "repair_method", "repaired", "repair_steps", "repaired_output"),
    "suggest_retry",
)
_MORE_SPEECH = "それにしても、今日はずいぶん静かだね。こういう時間も悪くないと思うんだ。"


def full_size_turns(count: int) -> Iterator[Record]:
    """About 2.3 KB each. The `Q…Q` marks let a benchmark see which turn is on the screen."""
    for index, record in enumerate(islice(simulate(_PLAN), count)):
        thought = f"Q{index}Q {record['parsed_thought']}{_MORE_THOUGHT}"
        speech = f"Z{index}Z {record['final_speech']}{_MORE_SPEECH}"
        yield record | {
            "parsed_thought": thought,
            "parsed_speech": speech,
            "final_speech": speech,
            "raw_speech": record["raw_speech"] + _MORE_SPEECH,
            "raw_output": f"Thought: {thought}\nOutput: {speech}",
        }


def marked(record: Record, mark: str) -> Record:
    """The mark is near the start of the line too, for viewers that show lines as they are."""
    return {"mark": mark} | record | {"final_speech": f"{mark} {_MORE_SPEECH}"}


def recorded_lines(records: Iterable[Record]) -> Iterator[bytes]:
    """What `hakotui record` writes for each turn: a request and a reply for every attempt."""
    ids = count_from(1)
    worlds = {stage.name: stage.world() for stage in STAGES}
    for record in records:
        body = {key: record[key] for key in _SENT} | {"world_state": worlds[record["scenario"]]}
        for retries_left in reversed(range(record["total_generation_calls"])):
            which, number = "raw" if retries_left else "final", next(ids)
            parsed = {
                "thought": record["parsed_thought"],
                "speech": record[f"{which}_speech"],
                "action_intents": [{"intent": name} for name in record[f"{which}_action_intents"]],
            }
            reply = {key: record[key] for key in _ANSWERED} | {"parsed": parsed}
            if retries_left:
                reply |= {"suggest_retry": True, "fact_cards": [], "world_delta": []}
            request = Request(at=number, id=number, method="POST", path=STEP_PATH, body=body)
            response = Response(at=number + 0.003, id=number, status=200, body=reply)
            yield encode_event(request) + encode_event(response)


class Data:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.lines = cache(self._lines)
        self.recording = cache(self._recording)
        self.many_runs = cache(self._many_runs)

    def _lines(self, count: int) -> Path:
        folder = self.root / f"lines_{count}"
        write_worlds(folder, _PLAN)
        with (folder / "turns_log.jsonl").open("wb") as log:
            log.writelines(orjson.dumps(record) + b"\n" for record in full_size_turns(count))
        return folder

    def _recording(self, count: int) -> Path:
        folder = self.root / f"recording_{count}"
        folder.mkdir()
        with (folder / "recording.jsonl").open("wb") as log:
            log.write(encode_event(Start(at=0, format=2, mode="listen")))
            log.writelines(recorded_lines(full_size_turns(count)))
        return folder

    def _many_runs(self, count: int) -> Path:
        """Finished runs of 150 turns, with all three of the runner's files."""
        results = self.root / f"runs_{count}"
        folders = [results / f"gm_2x2_r{n}_{2000 + n}0101_000000" for n in range(count)]
        write_run(folders[0], _PLAN, list(full_size_turns(150)))
        for folder in folders[1:]:
            shutil.copytree(folders[0], folder)
        return results

    def live_copy(self, run: Path) -> Path:
        """The log of a copy that a benchmark may append to."""
        folder = self.root / "live"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(run, folder, copy_function=shutil.copyfile)
        return next(folder.glob("*.jsonl"))
