"""Passing a command's output through, and hearing the runner's log lines in it."""

import os
import re
import selectors
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from hakotui.recording.capture.carrier import let_go
from hakotui.recording.runner_log import is_progress

_LONGEST_LINE = 2000
_ROUTINE = re.compile(r'HTTP Request: .* "HTTP/[\d.]+ 2\d\d')  # the traffic already says it
_STDOUT, _STDERR = 1, 2
_CATCH_UP_SECONDS = 5


def start_pumps(
    stdout: IO[bytes], stderr: IO[bytes], on_line: Callable[[str], None]
) -> "list[Pump]":
    """`on_line` is called from the threads. Of stdout it gets only the progress lines."""

    def on_output(line: str) -> None:
        if is_progress(line):
            on_line(line)

    def on_error(line: str) -> None:
        if line and not _ROUTINE.search(line):
            on_line(line)

    return [Pump(stdout, _STDOUT, on_output), Pump(stderr, _STDERR, on_error)]


class Pump:
    """Copies a pipe to one of our descriptors, until nothing holds the pipe's other end."""

    def __init__(self, pipe: IO[bytes], descriptor: int, on_line: Callable[[str], None]) -> None:
        self._pipe, self._descriptor, self._on_line = pipe, descriptor, on_line
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._is_idle = False  # with all that it has read passed on
        self._thread.start()

    @property
    def is_open(self) -> bool:
        return self._thread.is_alive()

    def catch_up(self) -> None:
        """Waits for what has been written so far, though not for ever on a slow reader."""
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self.is_open and time.monotonic() < deadline:
            # In this order: the thread stops being idle before it empties the pipe.
            if not _wait_for(self._pipe.fileno(), selectors.EVENT_READ, 0) and self._is_idle:
                return
            self._thread.join(0.01)

    def let_go_at_end(self) -> None:
        """Then the reader of our descriptor sees its end when it would have without us."""

        def wait() -> None:
            self._thread.join()
            let_go(self._descriptor)

        threading.Thread(target=wait, daemon=True).start()

    def _run(self) -> None:
        rest = b""
        while chunk := self._read():
            *lines, rest = (rest + chunk).split(b"\n")
            rest = rest[:_LONGEST_LINE]
            for line in lines:
                self._on_line(line[:_LONGEST_LINE].decode(errors="replace").rstrip())
            self._write(chunk)
        self._on_line(rest.decode(errors="replace").rstrip())

    def _read(self) -> bytes:
        self._is_idle = True
        _wait_for(self._pipe.fileno(), selectors.EVENT_READ)
        self._is_idle = False
        return os.read(self._pipe.fileno(), 1 << 16)

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # the terminal has gone; keep draining so the runner goes on
            while data:
                try:
                    data = data[os.write(self._descriptor, data) :]
                except BlockingIOError:
                    _wait_for(self._descriptor, selectors.EVENT_WRITE)


def _wait_for(descriptor: int, event: int, seconds: float | None = None) -> bool:
    with selectors.PollSelector() as selector:
        selector.register(descriptor, event)
        return bool(selector.select(seconds))
