"""Full-size simulated runs, written once into the benchmark's temporary folder."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import orjson

from hakotui.demo.finished import results_document, write_csv, write_run, write_worlds
from hakotui.demo.simulation import Plan, Record, simulate

_PLAN = Plan("bench", 1, seeds=6000, miss_chance=0.08)
_MORE_THOUGHT = "少し考えてから話すことにしよう。相手の様子もよく見ておきたい。" * 3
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


def marked_line(record: Record, mark: str) -> bytes:
    """The mark is near the start of the line too, for viewers that show lines as they are."""
    speech = f"{mark} {_MORE_SPEECH}"
    return orjson.dumps({"mark": mark} | record | {"final_speech": speech}) + b"\n"


class Data:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.lines = cache(self._lines)
        self.array = cache(self._array)
        self.many_runs = cache(self._many_runs)

    def _lines(self, count: int) -> Path:
        folder = self.root / f"lines_{count}"
        write_worlds(folder, _PLAN)
        with (folder / "turns_log.jsonl").open("wb") as log:
            log.writelines(orjson.dumps(record) + b"\n" for record in full_size_turns(count))
        return folder

    def _array(self, count: int) -> Path:
        folder = self.root / f"array_{count}"
        folder.mkdir()
        with (folder / "turns_log.json").open("w", encoding="utf-8") as log:
            for index, record in enumerate(full_size_turns(count)):
                log.write("," if index else "[")
                log.write(json.dumps([record], ensure_ascii=False, indent=2)[1:-2])
            log.write("\n]")
        results = results_document(_PLAN, []) | {"conditions": {"D": {"stats": {"turns": count}}}}
        (folder / "results.json").write_bytes(orjson.dumps(results))
        return folder

    def all_files(self, count: int) -> Path:
        """As the runner leaves a run: the array, and a CSV row for every turn to join to it."""
        folder = self.root / f"all_files_{count}"
        shutil.copytree(self.array(count), folder, copy_function=os.link)
        write_csv(folder, full_size_turns(count))
        return folder

    def _many_runs(self, count: int) -> Path:
        """Finished runs of 150 turns, with all three of the runner's files."""
        results = self.root / f"runs_{count}"
        folders = [results / f"gm_2x2_r{n}_{2000 + n}0101_000000" for n in range(count)]
        write_run(folders[0], _PLAN, list(full_size_turns(150)))
        for folder in folders[1:]:
            shutil.copytree(folders[0], folder)
        return results

    def live_copy(self, count: int) -> Path:
        """A run that a benchmark may append to."""
        folder = self.root / "live"
        shutil.rmtree(folder, ignore_errors=True)
        return Path(shutil.copytree(self.lines(count), folder, copy_function=shutil.copyfile))
