"""The carrier process, and the socket between it and `hakotui record`.

The proxy and the command's pipes live in a process of their own, detached from the terminal, so
that the experiment loses nothing when `record` returns or is killed. `record` only stands in for
it: it sends each signal as one byte, and gets the exit code back as one.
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

from hakotui.base.messages import msg

FORWARDED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_LENGTH_BYTES = 8


class RecordJob(NamedTuple):
    """The command and the options, as the user gave them."""

    words: Sequence[str]
    gm_url: str | None
    llm_url: str | None
    records_llm: bool
    rewrite_urls: bool | None
    output_dir: Path | None
    on_event: str | None


def run_in_carrier(module: str, job: RecordJob) -> int:
    """Starts `module` as the carrier, and sends it `job`. Returns the command's exit code."""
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
            signal.pthread_sigmask(signal.SIG_BLOCK, (*FORWARDED_SIGNALS, signal.SIGTSTP))
            _send_signals_down(ours)
            ours.sendall(data[-1:])
            signal.pthread_sigmask(signal.SIG_UNBLOCK, (*FORWARDED_SIGNALS, signal.SIGTSTP))
            if exit_code := ours.recv(1):
                return exit_code[0]
    if (status := carrier.wait()) < 0:
        _die_as_the_carrier_did(-status)
    return status


def _die_as_the_carrier_did(number: int) -> None:
    """Ends `record` by the same signal, since an exit code would pass for the command's own."""
    problem = msg("the carrier was killed, so the command has lost its proxy")
    with suppress(OSError):
        os.write(2, f"hakotui: {problem}\n".encode())
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)


def _send_signals_down(connection: socket.socket) -> None:
    def send(number: int, _: object = None) -> None:
        with suppress(OSError):
            connection.send(bytes([number]))

    def suspend(*_: object) -> None:
        send(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        send(signal.SIGCONT)

    for number in FORWARDED_SIGNALS:
        signal.signal(number, send)
    signal.signal(signal.SIGTSTP, suspend)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


class RecordConnection:
    """The carrier's end of the socket. Raises `EOFError` if `record` died before sending a job."""

    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.set_inheritable(False)
        self.job: RecordJob = pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES))))

    def signals(self) -> bytes:
        """Waits for the numbers of the signals that `record` got. Empty once it has gone."""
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


def redirect_to_null(*descriptors: int) -> None:
    """Closes what they lead to, so that a pipe's other end does not wait for the carrier."""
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
