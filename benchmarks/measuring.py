"""Timing commands, driving them in a terminal, and printing results."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Self

HAKOTUI = [sys.executable, "-m", "hakotui"]
PROJECT = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost_of(command: Command) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1, 3):  # a verdict, whichever it is
        raise RuntimeError(f"{command} exited with {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def costs_of(*commands: Command, rounds: int = 5) -> list[Cost]:
    """Medians, taken in turns so that a busy moment hits every command alike."""
    taken = [[cost_of(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*taken, strict=True)
    ]


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def report(work: str, measured: str, baseline: str, ratio: float | None, *, holds: bool) -> bool:
    against = f"{ratio:.2f}× {baseline}" if ratio is not None else baseline
    print(f"{'ok  ' if holds else 'MISS'} {work}: {measured}; {against}", flush=True)
    return holds


def in_any_style(text: str) -> re.Pattern[bytes]:
    """The text, even if its style changes part of the way through."""
    return re.compile(r"(?:\x1b\[[0-9;]*m)*".join(map(re.escape, text)).encode())


class Terminal:
    """A program in a 140×40 pseudo-terminal, watched through the bytes that it sends."""

    def __init__(self, command: Command) -> None:
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm-256color"},
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        while self._process.poll() is None:
            self.drain(0.05)
        os.close(self._master)

    def _read(self, timeout: float) -> bytes:
        try:
            is_ready = select.select([self._master], [], [], max(timeout, 0))[0]
            return os.read(self._master, 1 << 16) if is_ready else b""
        except OSError:
            return b""

    def press(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def wait_for(self, text: str | re.Pattern[bytes], timeout: float = 30) -> float:
        """When the text was sent to the terminal."""
        wanted = re.compile(re.escape(text.encode())) if isinstance(text, str) else text
        seen, deadline = b"", time.perf_counter() + timeout
        while not wanted.search(seen):
            if time.perf_counter() > deadline:
                raise TimeoutError(f"{text!r} never appeared")
            seen = seen[-1000:] + self._read(0.5)
        return time.perf_counter()

    def delay(self, action: Callable[[], object], text: str | re.Pattern[bytes]) -> float:
        """Milliseconds from the action to the text."""
        began = time.perf_counter()
        action()
        return (self.wait_for(text) - began) * 1000

    def drain(self, seconds: float) -> int:
        """How many bytes came in that time."""
        total, deadline = 0, time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            total += len(self._read(left))
        return total

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        """Resident now, mapped files included."""
        pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6
