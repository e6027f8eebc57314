"""Searching 500 runs: the first hit, the whole search, and keys while it runs."""

import csv
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import orjson

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, Terminal, percentile, report

_RUNS, _ROUNDS = 500, 3
# Marks in the Thoughts: of one turn of each run, and of enough turns to step through at once.
_RARE, _COMMON = "Q77Q", "Q1"
_FOUND, _LIMIT_MS = f"in {_RUNS} of {_RUNS} runs", 50


def _parsing_seconds(results: Path, loads: Callable[[bytes], object]) -> float:
    began = time.perf_counter()
    for document in results.glob("*/*.json"):
        loads(document.read_bytes())
    for table in results.glob("*/*.csv"):
        with table.open(encoding="utf-8", newline="") as lines:
            list(csv.reader(lines))
    return time.perf_counter() - began


def _start_search(terminal: Terminal, query: str) -> float:
    """From the list of runs. Returns when Enter was pressed."""
    terminal.press("f")
    terminal.wait_for("saved:NAME")
    terminal.press(query)
    terminal.drain(0.3)
    terminal.press("\r")
    return time.perf_counter()


def _step_delays(terminal: Terminal, first: int, steps: int) -> list[float]:
    """From `j` to the next hit's number, in the title of the pane below the list."""
    delays = []
    for hit in range(first, first + steps):
        delays.append(terminal.delay(partial(terminal.press, "j"), f"{hit}  gm_2x2"))
        terminal.drain(0.02)
    return delays


def _leave(terminal: Terminal) -> None:
    terminal.press("\x1b")
    terminal.drain(0.5)


def search(data: Data) -> Iterator[bool]:
    results = data.many_runs(_RUNS)
    firsts, wholes, searching, at_rest = [], [], list[float](), list[float]()
    with Terminal([*HAKOTUI, results]) as terminal:
        terminal.wait_for("Resilience")
        while terminal.drain(2):
            pass
        for _ in range(_ROUNDS):
            began = _start_search(terminal, _RARE)
            firsts.append(terminal.wait_for("thought") - began)
            wholes.append(terminal.wait_for(_FOUND) - began)
            at_rest += _step_delays(terminal, 2, 20)
            _leave(terminal)
            _start_search(terminal, _COMMON)
            terminal.wait_for("thought")
            terminal.drain(0.2)  # the rest of that first paint
            searching += _step_delays(terminal, 2, 10)
            terminal.wait_for(_FOUND)  # or those steps were not during the search
            _leave(terminal)
    first, whole = median(firsts), median(wholes)
    yield report("search, first hit", f"{first:.2f} s", "500 runs", None, holds=first <= 0.5)
    slow, quick = (
        median(_parsing_seconds(results, loads) for _ in range(_ROUNDS))
        for loads in (json.loads, orjson.loads)
    )
    baseline = f"orjson and csv.reader ({quick:.2f} s; with json, {slow:.2f} s)"
    yield report(
        "search, whole", f"{whole:.2f} s", baseline, whole / quick, holds=whole <= 3 * quick
    )
    busy, resting = percentile(searching, 0.95), percentile(at_rest, 0.95)
    yield report(
        "step one hit during a search",
        f"p95 {busy:.0f} ms",
        f"at rest ({resting:.0f} ms)",
        busy / resting,
        holds=busy <= _LIMIT_MS,
    )
