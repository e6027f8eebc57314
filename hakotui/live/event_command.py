"""Running the user's `--on-event` command, so that a slow or failing one harms nothing."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, msg
from hakotui.live.run_events import RunEvent

_TURN_SECONDS = 1.0  # an event waits this long for the one before it, to keep them in order
_LIMIT_SECONDS = 60.0
_CLOSING_SECONDS = 2.0


class EventCommand:
    def __init__(self, text: str, warn: Callable[[Words], None]) -> None:
        """`text` is split into words as a shell would, but no shell runs it.

        Raises `InputError` if it cannot be split. `warn` may be called from any thread.
        """
        try:
            program, *arguments = shlex.split(text)
        except ValueError:
            problem = msg("--on-event {text}: not a command; check its quotes", text=text)
            raise InputError(problem) from None
        self._words = [os.path.expanduser(word) for word in (program, *arguments)]
        self.warn = warn
        self._turn = threading.Event()  # set once the next event may start
        self._turn.set()
        self._hurry = threading.Event()
        self._threads: list[threading.Thread] = []

    @property
    def problem(self) -> Words | None:
        """What is wrong with it already, which is better heard before walking away."""
        if shutil.which(self._words[0]):
            return None
        return msg(
            "--on-event: {program} is not a program that can be run; no shell is used",
            program=self._words[0],
        )

    def send(self, event: RunEvent) -> None:
        """Returns at once."""
        own_turn, self._turn = self._turn, threading.Event()
        thread = threading.Thread(target=self._run, args=(event, own_turn, self._turn), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def close(self) -> None:
        """Waits briefly. Every event's command is started, and a slow one outlives us."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        self._hurry.set()
        self._turn.wait(_CLOSING_SECONDS)

    def _run(self, event: RunEvent, own_turn: threading.Event, next_turn: threading.Event) -> None:
        own_turn.wait()
        try:
            with _error_file() as errors:
                process = self._start(event, errors)
                deadline = time.monotonic() + _TURN_SECONDS
                while process.poll() is None and time.monotonic() < deadline:
                    if self._hurry.wait(0.02):
                        break
                next_turn.set()
                failure = _failure_of(self._words[0], process, errors)
        except OSError as error:
            failure = msg(
                "{program} could not be started: {cause}",
                program=self._words[0],
                cause=describe_os_error(error),
            )
        finally:
            next_turn.set()
        if failure:
            self.warn(msg("--on-event, for {event}: {failure}", event=event.kind, failure=failure))

    def _start(self, event: RunEvent, errors: IO[bytes]) -> "subprocess.Popen[bytes]":
        # In its own session it cannot draw on the terminal, and a Ctrl-C does not reach it.
        process = subprocess.Popen(
            self._words,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        assert process.stdin is not None
        with suppress(BrokenPipeError), process.stdin:  # an event fits in a pipe's buffer
            process.stdin.write(json_bytes(event.as_json()))
        return process


def _error_file() -> IO[bytes]:
    """Not a pipe, which would kill a command that outlives us."""
    try:
        return tempfile.TemporaryFile()
    except OSError:  # a full disk may be the very thing that the event is about
        return open(os.devnull, "r+b")


def _failure_of(
    program: str, process: "subprocess.Popen[bytes]", errors: IO[bytes]
) -> Words | None:
    try:
        code = process.wait(_LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return msg("{program} was stopped after {limit:g} s", program=program, limit=_LIMIT_SECONDS)
    if code == 0:
        return None
    errors.seek(max(errors.seek(0, os.SEEK_END) - 300, 0))
    if said := errors.read().decode(errors="replace").strip().rpartition("\n")[2]:
        return msg("{program} exited with {code}: {said}", program=program, code=code, said=said)
    return msg("{program} exited with {code}", program=program, code=code)
