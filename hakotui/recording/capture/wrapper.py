"""The carrier's work: running a command behind the proxy, and serving what it leaves behind."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from hakotui.base.errors import InputError, describe_os_error
from hakotui.recording.capture.carrier import PASSED_ON, Line, inherited_descriptors, let_go
from hakotui.recording.capture.launch import Launch
from hakotui.recording.capture.open_run import Destination, OpenRun
from hakotui.recording.capture.open_runs import keep_polling
from hakotui.recording.capture.output_pumps import Pump, start_pumps
from hakotui.recording.capture.processes import MARK, RunnerProcess, started_by
from hakotui.recording.capture.tap import Tap
from hakotui.recording.capture.wrapped_runs import WrappedRuns
from hakotui.recording.events import Log

_GRACE_SECONDS = 0.3  # for a launcher in the background to start its next runner
_LOOK_SECONDS = 0.5


async def run_wrapped(
    launch: Launch,
    destination: Destination,
    line: Line,
    conclude: Callable[[set[Path]], None],
    *,
    records_llm: bool,
) -> int:
    """Returns the command's exit code, once all that it started has ended.

    If anything outlives the command and its runners, `record` is released before that. Then
    `conclude` is called first, with the folders of the runs that may still be going.
    """
    loop = asyncio.get_running_loop()
    runs = WrappedRuns(destination, launch.command, launch.mend)

    def log(text: str) -> None:
        with suppress(RuntimeError):  # a grandchild may still write after the loop has closed
            loop.call_soon_threadsafe(runs.log, Log(text, at=time.time()))

    async with AsyncExitStack() as ports:
        await launch.open_ports(
            ports, Tap(runs.sink_for, destination.warn, records_llm=records_llm)
        )
        process = _start(launch)
        let_go(*inherited_descriptors())
        runs.command_pid = process.pid
        signals = _Signals(line, process.pid)
        assert process.stdout and process.stderr
        pumps = start_pumps(process.stdout, process.stderr, log)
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
                f"the command left something running; process {os.getpid()} serves and records "
                "it until it ends"
            )
            for pump in pumps:
                pump.let_go_at_end()
            line.release(exit_code)
            await _carry(runs, process.pid, pumps)
            return exit_code
    runs.finish(exit_code, interrupted=signals.have_interrupted)
    return exit_code


def _start(launch: Launch) -> "subprocess.Popen[bytes]":
    try:
        # In its own session, it gets each Ctrl-C once, from us, and no hang-up from the terminal.
        return subprocess.Popen(
            launch.words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=launch.environment | MARK,
            close_fds=False,
            start_new_session=True,
        )
    except OSError as error:
        raise InputError(f"cannot be run: {describe_os_error(error)}", launch.words[0]) from None


class _Signals:
    """Passes those that `record` gets, and our own, to the command's process group."""

    def __init__(self, line: Line, group: int) -> None:
        self._line, self._group = line, group
        self._is_suspended = self.have_interrupted = False
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(line.socket, self._hear)
        for number in PASSED_ON:
            self._loop.add_signal_handler(number, self._send, number)
        self._loop.add_signal_handler(signal.SIGHUP, lambda: None)

    def can_reach(self, runner: RunnerProcess) -> bool:
        with suppress(OSError):
            return os.getpgid(runner.process.pid) == self._group
        return False

    def _hear(self) -> None:
        numbers = self._line.signals()
        for number in numbers:
            self._send(number)
        if not numbers:
            self._loop.remove_reader(self._line.socket)
            if self._is_suspended:  # killed after Ctrl-Z, so nobody else would wake the command
                self._send(signal.SIGCONT)

    def _send(self, number: int) -> None:
        self.have_interrupted |= number in (signal.SIGINT, signal.SIGTERM)
        if number in (signal.SIGSTOP, signal.SIGCONT):
            self._is_suspended = number == signal.SIGSTOP
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, number)


async def _wait_for_runners(runs: WrappedRuns, signals: _Signals, command_pid: int) -> None:
    """For those in the background. After Ctrl-C, not for one that it could not reach."""

    def is_awaited(runner: RunnerProcess) -> bool:
        return runner.is_alive and (not signals.have_interrupted or signals.can_reach(runner))

    while started_by(command_pid):
        was_running = any(map(is_awaited, runs.runners()))
        await asyncio.sleep(_GRACE_SECONDS)
        if not was_running and not any(map(is_awaited, runs.runners())):
            return


def _has_left_something(command_pid: int, pumps: Sequence[Pump]) -> bool:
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


async def _carry(runs: WrappedRuns, command_pid: int, pumps: Sequence[Pump]) -> None:
    """Until nothing is left, or we are told to stop. No exit code speaks for these runs."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    while not stop.is_set() and await asyncio.to_thread(_has_left_something, command_pid, pumps):
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _LOOK_SECONDS)
    for run in list(runs.runs):
        runs.close(run)
