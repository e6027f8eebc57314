"""Passing a command's output through, and hearing the runner's log lines in it."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from hakotui.recording.runner_log import is_progress

_LONGEST_LINE = 2000
_ROUTINE = re.compile(r'HTTP Request: .* "HTTP/[\d.]+ 2\d\d')  # the traffic already says it
_STDOUT, _STDERR = 1, 2


def start_pumps(
    stdout: IO[bytes], stderr: IO[bytes], on_line: Callable[[str], None]
) -> list[threading.Thread]:
    """`on_line` is called from the threads. Of stdout it gets only the progress lines."""

    def on_output(line: str) -> None:
        if is_progress(line):
            on_line(line)

    def on_error(line: str) -> None:
        if line and not _ROUTINE.search(line):
            on_line(line)

    pipes = ((stdout, _STDOUT, on_output), (stderr, _STDERR, on_error))
    threads = [threading.Thread(target=_pump, args=pipe, daemon=True) for pipe in pipes]
    for thread in threads:
        thread.start()
    return threads


def _pump(pipe: IO[bytes], descriptor: int, on_line: Callable[[str], None]) -> None:
    rest = b""
    while chunk := os.read(pipe.fileno(), 1 << 16):
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[:_LONGEST_LINE]
        for line in lines:
            on_line(line[:_LONGEST_LINE].decode(errors="replace").rstrip())
        with suppress(OSError):  # the terminal has gone; keep draining so the runner goes on
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
    on_line(rest.decode(errors="replace").rstrip())
