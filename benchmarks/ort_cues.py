"""The no-cue checker on phrases that it was not fitted to, and on very long messages."""

import time
from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.held_out import rate_text, read_cases
from benchmarks.measuring import report
from hakotui.config.ort import OrtSettings
from hakotui.ort.cues.checker import check

_REPEATED = ("a", "話", "続き猫", "猫の続き、", "cat back ")
_ANCHOR = "荷物を減らすと出会いが増える。"


def cues(_: Data) -> Iterator[bool]:
    settings = OrtSettings()
    flagged: dict[bool, list[bool]] = {True: [], False: []}
    for case in read_cases("probes_held_out.jsonl"):
        result = check(case["text"], settings, case.get("anchor", ""), case.get("motifs", ()))
        flagged[case["cued"]].append(result.cued)
    print(f"     held-out cues caught: {rate_text(flagged[True])}")
    print(f"     false alarms: {rate_text(flagged[False])}")

    short, long = (sum(_seconds(unit, size) for unit in _REPEATED) for size in (2000, 8000))
    measured = f"{long / len(_REPEATED):.2f} s a message"
    work = "cue check, 8,000 repeated characters"
    yield report(work, measured, "2,000 characters", long / short, holds=long / short <= 5)


def _seconds(unit: str, size: int) -> float:
    text, began = (unit * size)[:size], time.process_time()
    check(text, OrtSettings(), _ANCHOR)
    return time.process_time() - began
