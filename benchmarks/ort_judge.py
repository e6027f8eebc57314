"""The meaning judge beside the cosine on labelled replies, and its time and memory.

`python -m benchmarks judge` uses held-out replies, `python -m benchmarks.ort_judge` the others.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from typing import Any

import orjson

from benchmarks.data import Data
from benchmarks.held_out import CASES, rate_text, read_cases
from benchmarks.measuring import HAKOTUI, PROJECT, cost_of, percentile, report

_REFERENCE = PROJECT.parent / "shared" / "cases"
_PROTOCOL_THRESHOLD = 0.9
_TARGETS = {"return": (0.85, 1.0), "contradiction": (0.0, 0.15), "other": (0.0, 0.1)}
_ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
_LONG_REPLY = "".join(
    f"旅の{n}日目は、荷物を{n * 3}回ほど詰め直すことになった。" for n in range(1, 21)
)


def judge(_: Data) -> Iterator[bool]:
    """On replies that the judge was not fitted to."""
    results, seconds = _judged(CASES / "replies_held_out.jsonl")
    yield from _accuracy("held-out replies", results, has_targets=True)
    slow = percentile(seconds, 0.95)
    measured = f"median {median(seconds):.2f} s, p95 {slow:.2f} s, slowest {max(seconds):.2f} s"
    yield report("judge a reply, once loaded", measured, "target 1 s", None, holds=slow <= 1)
    with tempfile.NamedTemporaryFile() as file:
        for text in ("はい。", _LONG_REPLY):  # the first answer shows that the models are loaded
            file.write(orjson.dumps({"anchor": _ANCHOR, "text": text}) + b"\n")
        file.flush()
        print(f"     a reply of 20 sentences: {_judged(Path(file.name))[1][0]:.2f} s")
    cost = cost_of([*HAKOTUI, "ort", "judge", _LONG_REPLY, "--anchor", _ANCHOR])
    work = "`ort judge` on 20 sentences, loading included"
    yield report(work, str(cost), "target 1,500 MB", None, holds=cost.megabytes <= 1500)


def _on_fitted_sets() -> Iterator[bool]:
    """On the sets that its rules were fitted to. Takes several minutes."""
    sets = {
        CASES / "replies_tuning.jsonl": True,
        _REFERENCE / "replies.jsonl": True,
        _REFERENCE / "jnli_sample.jsonl": False,
    }
    for path, has_targets in sets.items():
        if path.exists():
            yield from _accuracy(path.name, _judged(path)[0], has_targets=has_targets)
        else:
            print(f"     {path.name}: skipped; it needs the reference material at ../shared")


def _judged(path: Path) -> tuple[list[dict[str, Any]], list[float]]:
    """Each case with the command's answer, and the seconds from each answer to the next."""
    answers, times = [], []
    command = [*HAKOTUI, "ort", "judge", "-", "--json"]
    with (
        path.open("rb") as cases,
        subprocess.Popen(command, stdin=cases, stdout=subprocess.PIPE) as process,
    ):
        for line in process.stdout or ():
            answers.append(orjson.loads(line))
            times.append(time.perf_counter())
    results = [case | answer for case, answer in zip(read_cases(path), answers, strict=True)]
    return results, [later - earlier for earlier, later in pairwise(times)]


def _accuracy(name: str, results: Sequence[dict[str, Any]], *, has_targets: bool) -> Iterator[bool]:
    groups = defaultdict(list)
    for each in results:
        groups[each["label"] if each["label"] in _TARGETS else "other"].append(each)
    for label, (least, most) in _TARGETS.items():
        passed = [each["returned"] for each in groups[label]]
        by_cosine = sum((each["sim_prop"] or 0) >= _PROTOCOL_THRESHOLD for each in groups[label])
        holds = not has_targets or least <= fmean(passed) <= most
        against = f"cosine passes {by_cosine}"
        yield report(f"{name}: {label}s passed", rate_text(passed), against, None, holds=holds)
    wrong = [each for each in results if each["returned"] != (each["label"] == "return")]
    flagged = [sum(each["doubtful"] for each in group) for group in (results, wrong)]
    print(
        f"     {name}: {flagged[0]} of {len(results)} doubtful; {flagged[1]} of {len(wrong)} errors"
    )


if __name__ == "__main__":
    sys.exit(0 if all(list(_on_fitted_sets())) else 1)
