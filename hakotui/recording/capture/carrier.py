"""The carrier, and the line between it and `hakotui record`.

The proxy and the command's pipes live in a process of their own, detached from the terminal, so
that the experiment loses nothing when `record` returns or is killed. `record` only stands in for
it: it sends down each signal as one byte, and gets the exit code back as one.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_LENGTH_BYTES = 8


class Job(NamedTuple):
    """The command and the options, as the user gave them."""

    words: Sequence[str]
    gm_url: str | None
    llm_url: str | None
    records_llm: bool
    rewrite_urls: bool | None
    output_dir: Path | None
    on_event: str | None


def run_in_carrier(module: str, job: Job) -> int:
    """Starts `module` as the carrier, which finds `job` in its `Line`. Returns the exit code."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            theirs.set_inheritable(True)
            # Not a fork: under our command line, `pkill -f "hakotui record"` would kill it too.
            safe_path = [] if os.getcwd() in sys.path else ["-P"]
            carrier = subprocess.Popen(
                [sys.executable, *safe_path, "-m", module, str(theirs.fileno())],
                close_fds=False,
                start_new_session=True,
            )
        data = pickle.dumps(job)
        with suppress(ConnectionError):
            ours.sendall(len(data).to_bytes(_LENGTH_BYTES) + data[:-1])
            # It starts nothing until it has the whole job, and from then on we pass signals.
            signal.pthread_sigmask(signal.SIG_BLOCK, (*PASSED_ON, signal.SIGTSTP))
            _send_signals_down(ours)
            ours.sendall(data[-1:])
            signal.pthread_sigmask(signal.SIG_UNBLOCK, (*PASSED_ON, signal.SIGTSTP))
            if exit_code := ours.recv(1):
                return exit_code[0]
    if (status := carrier.wait()) < 0:
        _die_as_the_carrier_did(-status)
    return status


def _die_as_the_carrier_did(number: int) -> None:
    """An exit code would pass for the command's own."""
    with suppress(OSError):
        os.write(2, b"hakotui: the carrier was killed, so the command has lost its proxy\n")
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)


def _send_signals_down(line: socket.socket) -> None:
    def send(number: int, _: object = None) -> None:
        with suppress(OSError):
            line.send(bytes([number]))

    def suspend(*_: object) -> None:
        send(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        send(signal.SIGCONT)

    for number in PASSED_ON:
        signal.signal(number, send)
    signal.signal(signal.SIGTSTP, suspend)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


class Line:
    """The carrier's end. Raises `EOFError` if `record` went before it had sent the job."""

    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.set_inheritable(False)
        self.job: Job = pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES))))

    def signals(self) -> bytes:
        """Waits for some. Empty once `record` has gone."""
        with suppress(OSError):
            return self.socket.recv(64)
        return b""

    def release(self, exit_code: int) -> None:
        """Lets `record` return while the carrier stays. Otherwise it waits for the carrier."""
        with suppress(OSError):
            self.socket.send(bytes([exit_code]))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data))):
                raise EOFError
            data += more
        return data


def let_go(*descriptors: int) -> None:
    """So that whoever is at the other end of one does not wait for the carrier."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nothing, descriptor, inheritable=descriptor <= 2)
    os.close(nothing)


def inherited_descriptors() -> list[int]:
    """Stdin, and such as `3>file` and `<(…)`. Python's own are not inheritable."""
    found = []
    with suppress(OSError):
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # the listing's own
                if descriptor > 2 and os.get_inheritable(descriptor):
                    found.append(descriptor)
    return [0, *found]
