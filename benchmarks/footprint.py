"""What the monitor costs when it is left running: CPU beside quiet live runs, and memory."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, Command, Terminal, report
from benchmarks.screen import SAMPLE_RUNS

_SECONDS = 20
_ROUNDS = 60
_ESCAPE = "\x1b"
# Keys, and a text that shows once they have taken effect.
_ROUND = (
    *(("\r", "Latest turns"), *((str(tab), "") for tab in range(2, 8))),
    *(("t", "all turns"), ("n", ""), ("w", ""), ("r", "Raw record"), (_ESCAPE, "all turns")),
    *((_ESCAPE, "Compare"), (_ESCAPE, "by newest")),
    *(("c", "Before"), (_ESCAPE, "by newest"), ("m", "atcher"), (_ESCAPE, "by newest")),
    *(("v", "1 of "), (_ESCAPE, "by newest"), ("h", "History"), (_ESCAPE, "by newest")),
    *(("w", "gaps"), (_ESCAPE, "by newest"), ("A", "alerts"), (_ESCAPE, "by newest")),
    *(("o", "ORT"), (_ESCAPE, "by newest"), ("?", "esc close"), (_ESCAPE, "by newest")),
)


def _cpu_percent(command: Command) -> float:
    with Terminal(command) as terminal:
        terminal.wait_for("provisional")
        terminal.drain(6)  # past the check of files that were only just written
        before = terminal.cpu_seconds()
        terminal.drain(_SECONDS)
        return (terminal.cpu_seconds() - before) / _SECONDS * 100


def _live_runs(data: Data, count: int) -> Path:
    results = data.root / f"quiet_{count}"
    for number in range(count):
        folder = results / f"gm_2x2_quiet{number}_20260101_000000"
        shutil.copytree(data.recording(150), folder, copy_function=shutil.copyfile)
    return results if count > 1 else folder


def quiet_runs(data: Data) -> Iterator[bool]:
    for count, limit in ((1, 1), (20, 2)):
        cpu = _cpu_percent([*HAKOTUI, _live_runs(data, count)])
        work = f"CPU, {count} quiet live run(s)"
        yield report(work, f"{cpu:.2f}%", f"the limit of {limit}%", cpu / limit, holds=cpu <= limit)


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
