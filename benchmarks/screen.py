"""The real program in a pseudo-terminal: start, live updates, keys and idling."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import orjson

from benchmarks.data import SAMPLE_RUNS, Data, full_size_turns, marked, recorded_lines
from benchmarks.measuring import (
    HAKOTUI,
    Command,
    Terminal,
    in_any_style,
    percentile,
    report,
)
from hakotui.recording.events import FILE_NAME

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("ready")
Empty().run()
"""
_LIMIT_MS = 50
BADGE = "Resilience"  # the badges under the list, which come with the first verdict
_TURN = next(full_size_turns(1)) | {"parsed_thought": "あとから来たターン。" * 12}


def _start_time(command: Command, text: str) -> float:
    with Terminal(command) as terminal:
        return terminal.wait_for(text) - terminal.started


def first_screen(data: Data) -> Iterator[bool]:
    """Usable: a list with a run's badges on it, or a run with turns on it."""
    in_japanese = ["env", "LC_ALL=ja_JP.UTF-8", *HAKOTUI]
    for work, command, text in (
        (SAMPLE_RUNS.name, [*HAKOTUI, SAMPLE_RUNS], BADGE),
        (f"{SAMPLE_RUNS.name}, in Japanese", [*in_japanese, SAMPLE_RUNS], BADGE),
        ("500 runs", [*HAKOTUI, data.many_runs(500)], BADGE),
        ("100,000 turns", [*HAKOTUI, data.lines(100_000)], "Z "),
        ("100,000 recorded turns", [*HAKOTUI, data.recording(100_000)], "Z "),
    ):
        empty_app = [sys.executable, "-c", EMPTY_APP]
        pairs = [(_start_time(command, text), _start_time(empty_app, "ready")) for _ in range(5)]
        ours, empty = map(median, zip(*pairs, strict=True))
        baseline, ratio = f"an empty Textual app ({empty:.2f} s)", ours / empty
        yield report(f"first screen, {work}", f"{ours:.2f} s", baseline, ratio, holds=ratio <= 2)


def _append(log: Path, number: int, mark: str) -> None:
    seed, turn = divmod(number, 10)
    identity = {"session_id": f"bench_D_late_{seed}", "seed": seed, "turn_number": turn}
    record = marked(_TURN | identity, mark)
    lines = recorded_lines([record]) if log.name == FILE_NAME else [orjson.dumps(record) + b"\n"]
    with log.open("ab") as stream:
        stream.writelines(lines)


def _append_delay(command: Command, log: Path, ready: str) -> float:
    with Terminal(command) as terminal:
        terminal.wait_for(ready)
        terminal.drain(2)
        delays = []
        for number in range(21):
            mark = f"MARK{number}X"
            shown = in_any_style(mark)  # a repeated speech is underlined, up to the number
            delays.append(terminal.delay(partial(_append, log, number, mark), shown))
            terminal.drain(0.2 + number % 7 * 0.013)  # out of step with any polling
    return median(delays)


def appended_turn(data: Data) -> Iterator[bool]:
    toolong = os.environ.get("TOOLONG") or shutil.which("tl")
    for turns in (800, 100_000):
        log = data.live_copy(data.lines(turns))
        ours = _append_delay([*HAKOTUI, log.parent], log, "provisional")
        work, measured = f"appended turn to screen, {turns:,} turns", f"median {ours:.0f} ms"
        if toolong is None:
            yield report(work, measured, "Toolong is not installed", None, holds=False)
            continue
        log = data.live_copy(data.lines(turns))
        theirs = _append_delay([toolong, log], log, "condition")
        holds = ours <= _LIMIT_MS and ours < theirs
        yield report(work, measured, f"Toolong ({theirs:.0f} ms)", ours / theirs, holds=holds)
    log = data.live_copy(data.recording(100_000))
    recorded = _append_delay([*HAKOTUI, log.parent], log, "provisional")
    work, measured = "appended turn to screen, 100,000 recorded turns", f"median {recorded:.0f} ms"
    baseline = f"a turn log ({ours:.0f} ms)"
    yield report(work, measured, baseline, recorded / ours, holds=recorded <= _LIMIT_MS)


def _step_delays(terminal: Terminal, steps: int) -> list[float]:
    """From `j` to the next turn's Thought, which only the detail pane shows."""
    terminal.press("tg")
    terminal.wait_for("Q0Q")
    terminal.drain(0.2)
    delays = []
    for turn in range(1, steps + 1):
        delays.append(terminal.delay(partial(terminal.press, "j"), f"Q{turn}Q"))
        terminal.drain(0.02 + turn % 5 * 0.01)
    return delays


def _pour(log: Path, stop: threading.Event) -> None:
    began = time.perf_counter()
    for number in count():
        if stop.wait(began + number / 1000 - time.perf_counter()):
            return
        _append(log, number, "poured")


def stepping(data: Data) -> Iterator[bool]:
    during_load: list[float] = []
    for _ in range(5):
        with Terminal([*HAKOTUI, data.lines(100_000)]) as terminal:
            terminal.wait_for("Z ")
            during_load += _step_delays(terminal, 12)
            terminal.wait_for("load ", timeout=2)  # or those steps were not during the load
    log, stop = data.live_copy(data.lines(100_000)), threading.Event()
    with Terminal([*HAKOTUI, log.parent]) as terminal:
        terminal.wait_for("provisional")
        at_rest = percentile(_step_delays(terminal, 100), 0.95)
        terminal.press("\x1b")
        terminal.drain(0.5)
        pouring = threading.Thread(target=_pour, args=(log, stop))
        pouring.start()
        try:
            while_pouring = _step_delays(terminal, 100)
        finally:
            stop.set()
            pouring.join()
    for work, delays in (("during a load", during_load), ("1,000 turns/s arriving", while_pouring)):
        p95, baseline = percentile(delays, 0.95), f"at rest ({at_rest:.0f} ms)"
        measured = f"p95 {p95:.0f} ms"
        yield report(
            f"step one turn, {work}", measured, baseline, p95 / at_rest, holds=p95 <= _LIMIT_MS
        )


def new_run(data: Data) -> Iterator[bool]:
    source = next(data.many_runs(50).iterdir())
    results = source.parent.with_name("arriving")
    results.mkdir()
    with Terminal([*HAKOTUI, results]) as terminal:
        terminal.wait_for("No runs")
        delays = []
        for day in range(1, 10):
            terminal.drain(0.5 + day * 0.07)
            folder = results / f"gm_2x2_new_2026010{day}_000000"
            delays.append(terminal.delay(partial(shutil.copytree, source, folder), BADGE))
            shutil.rmtree(folder)
            terminal.wait_for("No runs")
    slowest = max(delays)
    yield report(
        "copied run to its verdict",
        f"at most {slowest:.0f} ms",
        "9 copies",
        None,
        holds=slowest < 1000,
    )
