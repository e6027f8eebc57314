"""The carrier's work: running a command behind the proxy, with its output and signals passed on."""

import asyncio
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import IO

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.messages import msg
from hakotui.recording.capture.carrier import (
    FORWARDED_SIGNALS,
    RecordConnection,
    inherited_descriptors,
    redirect_to_null,
)
from hakotui.recording.capture.interception import Launch
from hakotui.recording.capture.open_runs import Destination, OpenRun, keep_polling
from hakotui.recording.capture.processes import CARRIER_MARK, RunnerProcess, started_by
from hakotui.recording.capture.tap import Tap
from hakotui.recording.capture.wrapped_runs import WrappedRuns
from hakotui.recording.events import Log
from hakotui.recording.runner_log import is_progress

_LONGEST_LINE = 2000
_ROUTINE = re.compile(r'HTTP Request: .* "HTTP/[\d.]+ 2\d\d')  # the traffic already says it
_STDOUT, _STDERR = 1, 2
_CATCH_UP_SECONDS = 5

_GRACE_SECONDS = 0.3  # for a launcher in the background to start its next runner
_LOOK_SECONDS = 0.5


async def run_wrapped(
    launch: Launch,
    destination: Destination,
    record: RecordConnection,
    conclude: Callable[[set[Path]], None],
    *,
    records_llm: bool,
) -> int:
    """Returns the command's exit code, once all that it started has ended.

    If anything outlives the command and its runners, `record` is released before that. Then
    `conclude` is called first, with the folders of the runs that may still be going.
    """
    loop = asyncio.get_running_loop()
    runs = WrappedRuns(destination, launch.command, launch.advice_if_silent)

    def log(text: str) -> None:
        with suppress(RuntimeError):  # a grandchild may still write after the loop has closed
            loop.call_soon_threadsafe(runs.log, Log(text, at=time.time()))

    async with AsyncExitStack() as ports:
        await launch.open_ports(
            ports, Tap(runs.sink_for, destination.warn, records_llm=records_llm)
        )
        process = _start(launch)
        redirect_to_null(*inherited_descriptors())
        runs.command_pid = process.pid
        signals = _SignalForwarder(record, process.pid)
        assert process.stdout and process.stderr
        pumps = _start_pumps(process.stdout, process.stderr, log)
        ports.callback(asyncio.create_task(keep_polling(runs)).cancel)
        status = await asyncio.to_thread(process.wait)
        exit_code = 128 - status if status < 0 else status
        await _wait_for_runners(runs, signals, process.pid)
        for pump in pumps:
            await asyncio.to_thread(pump.catch_up)
        if _has_left_something(process.pid, pumps):
            is_handed_on = not (exit_code or launch.command.is_runner)
            if not any(_may_go_on(run, is_handed_on) for run in runs.runs):
                runs.finish(exit_code, interrupted=signals.have_interrupted)
            await asyncio.to_thread(conclude, {run.folder for run in runs.runs if run.folder})
            destination.warn(
                msg(
                    "the command left something running; process {pid} serves and records it "
                    "until it ends",
                    pid=os.getpid(),
                )
            )
            for pump in pumps:
                pump.close_output_at_end()
            record.release(exit_code)
            await _serve_leftovers(runs, process.pid, pumps)
            return exit_code
    runs.finish(exit_code, interrupted=signals.have_interrupted)
    return exit_code


class _Pump:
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
            if not _is_ready(self._pipe.fileno(), selectors.EVENT_READ, 0) and self._is_idle:
                return
            self._thread.join(0.01)

    def close_output_at_end(self) -> None:
        """Closes our descriptor when the pipe ends, as its reader would have seen without us."""

        def wait() -> None:
            self._thread.join()
            redirect_to_null(self._descriptor)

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
        _is_ready(self._pipe.fileno(), selectors.EVENT_READ)
        self._is_idle = False
        return os.read(self._pipe.fileno(), 1 << 16)

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # the terminal has gone; keep draining so the runner goes on
            while data:
                try:
                    data = data[os.write(self._descriptor, data) :]
                except BlockingIOError:
                    _is_ready(self._descriptor, selectors.EVENT_WRITE)


class _SignalForwarder:
    """Passes the signals that `record` or the carrier gets to the command's process group."""

    def __init__(self, record: RecordConnection, group: int) -> None:
        self._record, self._group = record, group
        self._is_suspended = self.have_interrupted = False
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(record.socket, self._hear)
        for number in FORWARDED_SIGNALS:
            self._loop.add_signal_handler(number, self._send, number)
        self._loop.add_signal_handler(signal.SIGHUP, lambda: None)

    def can_reach(self, runner: RunnerProcess) -> bool:
        with suppress(OSError):
            return os.getpgid(runner.process.pid) == self._group
        return False

    def _hear(self) -> None:
        numbers = self._record.signals()
        for number in numbers:
            self._send(number)
        if not numbers:
            self._loop.remove_reader(self._record.socket)
            if self._is_suspended:  # killed after Ctrl-Z, so nobody else would wake the command
                self._send(signal.SIGCONT)

    def _send(self, number: int) -> None:
        self.have_interrupted |= number in (signal.SIGINT, signal.SIGTERM)
        if number in (signal.SIGSTOP, signal.SIGCONT):
            self._is_suspended = number == signal.SIGSTOP
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, number)


def _start_pumps(
    stdout: IO[bytes], stderr: IO[bytes], on_line: Callable[[str], None]
) -> "list[_Pump]":
    """`on_line` is called from the threads. Of stdout it gets only the progress lines."""

    def on_output(line: str) -> None:
        if is_progress(line):
            on_line(line)

    def on_error(line: str) -> None:
        if line and not _ROUTINE.search(line):
            on_line(line)

    return [_Pump(stdout, _STDOUT, on_output), _Pump(stderr, _STDERR, on_error)]


def _is_ready(descriptor: int, event: int, seconds: float | None = None) -> bool:
    with selectors.PollSelector() as selector:
        selector.register(descriptor, event)
        return bool(selector.select(seconds))


def _start(launch: Launch) -> "subprocess.Popen[bytes]":
    try:
        # In its own session, it gets each Ctrl-C once, from us, and no hang-up from the terminal.
        return subprocess.Popen(
            launch.words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=launch.environment | CARRIER_MARK,
            close_fds=False,
            start_new_session=True,
        )
    except OSError as error:
        problem = msg("cannot be run: {cause}", cause=describe_os_error(error))
        raise InputError(problem, launch.words[0]) from None


async def _wait_for_runners(runs: WrappedRuns, signals: _SignalForwarder, command_pid: int) -> None:
    """Waits for runners in the background; after Ctrl-C, only for those that it reached."""

    def is_awaited(runner: RunnerProcess) -> bool:
        return runner.is_alive and (not signals.have_interrupted or signals.can_reach(runner))

    while started_by(command_pid):
        was_running = any(map(is_awaited, runs.runners()))
        await asyncio.sleep(_GRACE_SECONDS)
        if not was_running and not any(map(is_awaited, runs.runners())):
            return


def _has_left_something(command_pid: int, pumps: Sequence[_Pump]) -> bool:
    """It looks twice, since a process that forks and exits can slip past one look."""
    return any(pump.is_open for pump in pumps) or any(started_by(command_pid) for _ in range(2))


def _may_go_on(run: OpenRun, is_handed_on: bool) -> bool:
    """The command's exit code must not complete a run that something in the background plays.

    Where its process is unknown, that may be so after a launcher's success: `is_handed_on`.
    """
    if run.runner:
        return run.runner.is_alive
    is_unfinished = not (run.is_complete or run.has_results)
    return is_handed_on and is_unfinished and bool(run.folder or run.has_plan)


async def _serve_leftovers(runs: WrappedRuns, command_pid: int, pumps: Sequence[_Pump]) -> None:
    """Until nothing is left, or we are told to stop. No exit code speaks for these runs."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    while not stop.is_set() and await asyncio.to_thread(_has_left_something, command_pid, pumps):
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _LOOK_SECONDS)
    for run in list(runs.runs):
        runs.close(run)
