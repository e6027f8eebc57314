"""What the monitor costs when it is left running: CPU while nothing happens, and memory."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.data import SAMPLE_RUNS, Data
from benchmarks.measuring import HAKOTUI, Command, Terminal, report
from benchmarks.screen import BADGE, EMPTY_APP

_IDLE_SECONDS = 60  # long enough to include a full search of 500 runs, which is seldom
_ROUNDS = 20
_ESCAPE = "\x1b"
# Keys, and a text that shows once they have taken effect.
_ROUND = (
    *(("\r", "Latest turns"), *((str(tab), "") for tab in range(2, 6))),
    *(("t", "all turns"), ("n", ""), ("W", ""), ("r", "Raw record"), (_ESCAPE, "all turns")),
    *((_ESCAPE, "Compare"), (_ESCAPE, "by newest")),
    *(("c", "Before"), (_ESCAPE, "by newest"), ("m", "atcher"), (_ESCAPE, "by newest")),
    *(("v", "1 of "), (_ESCAPE, "by newest"), ("h", "History"), (_ESCAPE, "by newest")),
    *(("w", "gaps"), (_ESCAPE, "by newest"), ("A", "alerts"), (_ESCAPE, "by newest")),
    *(("O", "ORT"), (_ESCAPE, "by newest"), ("?", "esc close"), (_ESCAPE, "by newest")),
)


def _idle_cost(command: Command, ready: str) -> tuple[int, float]:
    """The bytes sent to the terminal, and the percentage of a core."""
    with Terminal(command) as terminal:
        terminal.wait_for(ready)
        while terminal.drain(6):  # past the load, and the check of files only just written
            pass
        before = terminal.cpu_seconds()
        sent = terminal.drain(_IDLE_SECONDS)
        return sent, (terminal.cpu_seconds() - before) / _IDLE_SECONDS * 100


def _live_runs(data: Data, count: int) -> Path:
    results = data.root / f"quiet_{count}"
    for number in range(count):
        folder = results / f"gm_2x2_quiet{number}_20260101_000000"
        shutil.copytree(data.recording(150), folder, copy_function=shutil.copyfile)
    return results if count > 1 else folder


def idle(data: Data) -> Iterator[bool]:
    """The programs idle side by side, each on a folder of its own."""
    cases = [  # each with its limit in percent, and whether it must send nothing
        (f"idle, {SAMPLE_RUNS.name}", SAMPLE_RUNS, BADGE, 0.5, True),
        ("idle, 500 runs", data.many_runs(500), BADGE, 0.5, True),
        ("a quiet live run", _live_runs(data, 1), "provisional", 1, False),
        ("20 quiet live runs", _live_runs(data, 20), "provisional", 2, False),
    ]
    with ThreadPoolExecutor(len(cases) + 1) as pool:
        empty_app = pool.submit(_idle_cost, [sys.executable, "-c", EMPTY_APP], "ready")
        costs = [pool.submit(_idle_cost, [*HAKOTUI, path], ready) for _, path, ready, *_ in cases]
    baseline = f"an empty Textual app takes {empty_app.result()[1]:.2f}%"
    for (work, _, _, limit, is_silent), cost in zip(cases, costs, strict=True):
        sent, cpu = cost.result()
        holds = cpu <= limit and not (is_silent and sent)
        yield report(work, f"{sent} bytes, {cpu:.2f}% CPU", baseline, None, holds=holds)


def memory(_: Data) -> Iterator[bool]:
    """Level: the second half of the rounds adds at most 2 MB to the peak of the first."""
    sizes = []
    with Terminal([*HAKOTUI, SAMPLE_RUNS]) as terminal:
        terminal.wait_for("✓ pass")
        terminal.drain(2)
        for _round in range(_ROUNDS):
            for keys, text in _ROUND:
                terminal.press(keys)
                terminal.wait_for(text)
                terminal.drain(0.03)
            sizes.append(terminal.megabytes())
    half, peak = max(sizes[: _ROUNDS // 2]), max(sizes)
    work, baseline = f"memory, {_ROUNDS} rounds of screens", f"after half of them ({half:.0f} MB)"
    yield report(work, f"{peak:.0f} MB", baseline, peak / half, holds=peak <= min(120, half + 2))
