"""Running a command behind the proxy, with its output, signals and exit code passed through."""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import AsyncExitStack, suppress

from hakotui.errors import InputError, describe_os_error
from hakotui.recording.capture.launch import Launch
from hakotui.recording.capture.open_run import Destination
from hakotui.recording.capture.open_runs import keep_polling
from hakotui.recording.capture.output_pumps import start_pumps
from hakotui.recording.capture.processes import started_by
from hakotui.recording.capture.tap import Tap
from hakotui.recording.capture.wrapped_runs import WrappedRuns
from hakotui.recording.events import Log

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)


async def run_wrapped(launch: Launch, destination: Destination, *, records_llm: bool) -> int:
    """Returns the command's exit code, once it and any runner that it left behind have ended."""
    loop = asyncio.get_running_loop()
    runs = WrappedRuns(destination, launch.command, launch.mend)

    def log(line: str) -> None:
        with suppress(RuntimeError):  # a grandchild may still write after the loop has closed
            loop.call_soon_threadsafe(runs.log, Log(line, at=time.time()))

    async with AsyncExitStack() as ports:
        await launch.open_ports(
            ports, Tap(runs.sink_for, destination.warn, records_llm=records_llm)
        )
        process = _start(launch)
        runs.command_pid = process.pid
        passed_on = _pass_signals(loop, process.pid)
        assert process.stdout and process.stderr
        pumps = start_pumps(process.stdout, process.stderr, log)
        polling = asyncio.create_task(keep_polling(runs))
        status = await asyncio.to_thread(process.wait)
        if started_by(process.pid):  # a runner in the background still needs the proxy
            await asyncio.sleep(0.3)
            while any(runner.is_alive for runner in runs.runners()):
                await asyncio.sleep(0.3)
        polling.cancel()
        for pump in pumps:
            await asyncio.to_thread(pump.join, 5)
    exit_code = 128 - status if status < 0 else status
    runs.finish(exit_code, interrupted=not passed_on.isdisjoint((signal.SIGINT, signal.SIGTERM)))
    return exit_code


def _start(launch: Launch) -> "subprocess.Popen[bytes]":
    try:
        # In its own session, it gets each Ctrl-C once, from us, and no hang-up from the terminal.
        return subprocess.Popen(
            launch.words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=launch.environment,
            start_new_session=True,
        )
    except OSError as error:
        raise InputError(f"cannot be run: {describe_os_error(error)}", launch.words[0]) from None


def _pass_signals(loop: asyncio.AbstractEventLoop, group: int) -> set[int]:
    """Returns a set that collects the signals as they are passed on."""
    passed_on: set[int] = set()

    def send(number: int) -> None:
        passed_on.add(number)
        with suppress(ProcessLookupError):
            os.killpg(group, number)

    def suspend() -> None:
        """Together, or the runner would time out on a proxy that is stopped."""
        send(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        send(signal.SIGCONT)

    for number in _FORWARDED:
        loop.add_signal_handler(number, send, number)
    loop.add_signal_handler(signal.SIGTSTP, suspend)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # losing SSH must not end the experiment
    return passed_on
