"""The no-cue checker on phrases that it was not fitted to, and on very long messages."""

import time
import timeit
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from benchmarks.data import Data
from benchmarks.held_out import rate_text, read_cases
from benchmarks.measuring import report
from hakotui.config.settings import OrtSettings
from hakotui.ort.cues.checker import Check, check

_REPEATED = ("a", "話", "続き猫", "猫の続き、", "cat back ")
_ANCHOR = "荷物を減らすと出会いが増える。"


def cues(_: Data) -> Iterator[bool]:
    for name in ("probes_held_out.jsonl", "probes_dialect_held_out.jsonl"):
        results = [(case, _check(case)) for case in read_cases(name)]
        cued = [result for case, result in results if case["cued"]]
        honest = [result for case, result in results if not case["cued"]]
        print(f"     {name}: cues caught {rate_text([each.cued for each in cued])}")
        print(f"     {name}: false alarms {rate_text([each.cued for each in honest])}")
        unremarked = [each.neutral for each in cued]
        work = f"{name}: cues taken for neutral"
        yield report(work, rate_text(unremarked), "target 0", None, holds=not any(unremarked))
        if plain := [each.neutral for case, each in results if case.get("kind") == "backchannel"]:
            work = f"{name}: backchannels that need no confirming"
            yield report(work, rate_text(plain), "target 90%", None, holds=fmean(plain) >= 0.9)

    short, long = (sum(_seconds(unit, size) for unit in _REPEATED) for size in (2000, 8000))
    measured = f"{long / len(_REPEATED):.2f} s a message"
    work = "cue check, 8,000 repeated characters"
    yield report(work, measured, "2,000 characters", long / short, holds=long / short <= 5)


def _check(case: dict[str, Any]) -> Check:
    return check(case["text"], OrtSettings(), case.get("anchor", ""), case.get("motifs", ()))


def _seconds(unit: str, size: int) -> float:
    text = (unit * size)[:size]
    return min(
        timeit.repeat(
            lambda: check(text, OrtSettings(), _ANCHOR), timer=time.process_time, repeat=3, number=1
        )
    )
