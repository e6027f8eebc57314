"""`hakotui gate` on large input: time, memory and scaling."""

import sys
from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, costs_of, report

_PARSE_LINES = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
_LOAD_ARRAY = "import json, sys\njson.load(open(sys.argv[1], encoding='utf-8'))"
_LOAD_ARRAY_AND_CSV = f"""{_LOAD_ARRAY}
import csv, pathlib
table = pathlib.Path(sys.argv[1]).with_name("examples_index.csv")
list(csv.reader(table.open(encoding="utf-8", newline="")))"""
_MOST_MEGABYTES = 150


def gate(data: Data) -> Iterator[bool]:
    for kind, log, script, baseline, limit in (
        ("JSONL", data.lines(100_000) / "turns_log.jsonl", _PARSE_LINES, "orjson", 3),
        ("an indented array", data.array(100_000) / "turns_log.json", _LOAD_ARRAY, "json.load", 1),
        (
            "an array and a CSV",
            data.all_files(100_000) / "turns_log.json",
            _LOAD_ARRAY_AND_CSV,
            "json.load and csv.reader",
            1,
        ),
    ):
        ours, theirs = costs_of([*HAKOTUI, "gate", log.parent], [sys.executable, "-c", script, log])
        ratio, size = ours.seconds / theirs.seconds, log.stat().st_size / 1e6
        holds = ratio <= limit and ours.megabytes <= _MOST_MEGABYTES
        work = f"gate, 100,000 turns of {kind} ({size:.0f} MB)"
        yield report(work, str(ours), f"{baseline} ({theirs})", ratio, holds=holds)


def scaling(data: Data) -> Iterator[bool]:
    for work, small, large in (
        ("10,000 → 100,000 turns", data.lines(10_000), data.lines(100_000)),
        ("10,000 → 100,000 recorded turns", data.recording(10_000), data.recording(100_000)),
        ("50 → 500 runs", data.many_runs(50), data.many_runs(500)),
    ):
        few, many = costs_of([*HAKOTUI, "gate", small], [*HAKOTUI, "gate", large], rounds=3)
        ratio = many.seconds / few.seconds
        yield report(f"gate, {work}", str(many), f"the smaller ({few})", ratio, holds=ratio <= 11)
