"""Running the runner behind the proxy, with its output, signals and exit code passed through."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

from yarl import URL

from hakotui.errors import InputError, describe_os_error
from hakotui.recording.appender import Warn
from hakotui.recording.capture.command_line import with_option
from hakotui.recording.capture.destinations import OneRun
from hakotui.recording.capture.proxy import proxy
from hakotui.recording.capture.tap import Tap
from hakotui.recording.events import End, Log
from hakotui.recording.redaction import redact_text

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_LONGEST_LINE = 2000
_ROUTINE = re.compile(r'HTTP Request: .* "HTTP/[\d.]+ 2\d\d')  # the traffic already says it


async def run_wrapped(command: Sequence[str], gm: URL, run: OneRun, warn: Warn) -> int:
    loop = asyncio.get_running_loop()

    def log(line: str) -> None:
        if line.strip() and not _ROUTINE.search(line):
            with suppress(RuntimeError):  # a grandchild may still write after the loop has closed
                loop.call_soon_threadsafe(run.write, Log(at=time.time(), line=redact_text(line)))

    async with proxy(gm, "127.0.0.1", 0, Tap(run.sink_for, warn)) as port:
        address = f"127.0.0.1:{port}"
        runner = _start(with_option(command, "--gm_url", f"http://{address}"), address)
        passed_on = _pass_signals(loop, runner.pid)
        pumps = [
            threading.Thread(target=_pump, args=pipe, daemon=True)
            for pipe in ((runner.stdout, 1, None), (runner.stderr, 2, log))
        ]
        for pump in pumps:
            pump.start()
        status = await asyncio.to_thread(runner.wait)
        for pump in pumps:
            await asyncio.to_thread(pump.join, 5)
    exit_code = 128 - status if status < 0 else status
    interrupted = not passed_on.isdisjoint((signal.SIGINT, signal.SIGTERM))
    run.write(End(at=time.time(), exit_code=exit_code, interrupted=interrupted))
    return exit_code


def _start(command: Sequence[str], proxy_address: str) -> "subprocess.Popen[bytes]":
    environment = dict(os.environ)
    if sys.stdout.isatty():  # through our pipe, Python would hold its output back
        environment.setdefault("PYTHONUNBUFFERED", "1")
    if any(name.lower() in ("http_proxy", "all_proxy") for name in environment):
        exempt = environment.get("no_proxy") or environment.get("NO_PROXY")
        if exempt != "*":
            exempt = ",".join(filter(None, (exempt, proxy_address)))
            environment |= {"no_proxy": exempt, "NO_PROXY": exempt}
    try:
        # In its own session, it gets each Ctrl-C once, from us, and no hang-up from the terminal.
        return subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        raise InputError(f"cannot be run: {describe_os_error(error)}", command[0]) from None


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


def _pump(pipe: IO[bytes], descriptor: int, on_line: Callable[[str], None] | None) -> None:
    rest = b""
    while chunk := os.read(pipe.fileno(), 1 << 16):
        if on_line:
            *lines, rest = (rest + chunk).split(b"\n")
            rest = rest[:_LONGEST_LINE]
            for line in lines:
                on_line(line[:_LONGEST_LINE].decode(errors="replace").rstrip())
        with suppress(OSError):  # the terminal has gone; keep draining so the runner goes on
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
    if on_line:
        on_line(rest.decode(errors="replace"))
