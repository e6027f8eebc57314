"""The meaning judge on labelled replies, and its time and memory.

`python -m benchmarks judge` measures time and memory, `python -m benchmarks.ort_judge` accuracy.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import orjson

from benchmarks.data import Data
from benchmarks.held_out import CASES, rate_text
from benchmarks.measuring import HAKOTUI, PROJECT, cost_of, percentile, report

_REFERENCE = PROJECT.parent / "shared" / "cases"
_HELD_OUT = CASES / "replies_held_out.jsonl"
_TARGETS = {"wrong": (0.05, "at most 5%"), "undecided": (1 / 3, "at most a third")}
_ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
_LONG_REPLY = "".join(
    f"旅の{n}日目は、荷物を{n * 3}回ほど詰め直すことになった。" for n in range(1, 21)
)


def judge(data: Data) -> Iterator[bool]:
    some = data.root / "some_replies.jsonl"
    some.write_bytes(b"".join(_HELD_OUT.read_bytes().splitlines(keepends=True)[::3]))
    seconds = _seconds_between_answers(some)
    slow = percentile(seconds, 0.95)
    measured = f"median {median(seconds):.2f} s, p95 {slow:.2f} s, slowest {max(seconds):.2f} s"
    yield report("judge a reply, once loaded", measured, "target 1 s", None, holds=slow <= 1)
    with tempfile.NamedTemporaryFile() as file:
        for text in ("はい。", _LONG_REPLY):  # the first answer shows that the models are loaded
            file.write(orjson.dumps({"anchor": _ANCHOR, "text": text}) + b"\n")
        file.flush()
        print(f"     a reply of 20 sentences: {_seconds_between_answers(Path(file.name))[0]:.2f} s")
    cost = cost_of([*HAKOTUI, "ort", "judge", _LONG_REPLY, "--anchor", _ANCHOR])
    work = "`ort judge` on 20 sentences, loading included"
    yield report(work, str(cost), "target 1,500 MB", None, holds=cost.megabytes <= 1500)


def _on_every_set() -> Iterator[bool]:
    """The held-out replies, then the sets that the rules were fitted to. Takes several minutes."""
    sets = {
        _HELD_OUT: True,
        CASES / "replies_tuning.jsonl": True,
        _REFERENCE / "replies.jsonl": True,
        _REFERENCE / "replies_hard.jsonl": True,
        _REFERENCE / "jnli_sample.jsonl": False,
    }
    for path, has_targets in sets.items():
        if path.exists():
            yield from _accuracy(path.name, path, has_targets=has_targets)
        else:
            print(f"     {path.name}: skipped; it needs the reference material at ../shared")


def _seconds_between_answers(path: Path) -> list[float]:
    command = [*HAKOTUI, "ort", "judge", "-", "--json"]
    with (
        path.open("rb") as cases,
        subprocess.Popen(command, stdin=cases, stdout=subprocess.PIPE) as process,
    ):
        times = [time.perf_counter() for _ in process.stdout or ()]
    return [later - earlier for earlier, later in pairwise(times)]


def _accuracy(name: str, path: Path, *, has_targets: bool) -> Iterator[bool]:
    command = [*HAKOTUI, "ort", "judge", "--labelled", str(path), "--json"]
    measured = orjson.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for outcome, (most, target) in _TARGETS.items():
        found = rate_text([each["outcome"] == outcome for each in measured["cases"]])
        holds = not has_targets or measured["total"][outcome]["value"] <= most
        against = f"target {target}" if has_targets else "no target"
        yield report(f"{name}: {outcome}", found, against, None, holds=holds)
    for label, rates in measured["labels"].items():
        counts = ", ".join(f"{figure['numerator']} {key}" for key, figure in rates.items())
        print(f"     {label}: {counts}")


if __name__ == "__main__":
    sys.exit(0 if all(list(_on_every_set())) else 1)
