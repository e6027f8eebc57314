"""Finding runners among the processes, and the process or user behind a connection.

A runner's process tells where it writes and when it has ended. An LLM call names no run, and any
program may make one, so its socket tells whose it is.
"""

import os
import secrets
import socket
import struct
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import psutil

from hakotui.recording.capture.command_line import DEFAULT_OUTPUT_DIR, is_launcher, option_of

# In the command's environment, by which we know a descendant that has detached itself.
CARRIER_MARK = {"HAKOTUI_CARRIER": secrets.token_hex(8)}

_Address = tuple[str, int]

_SOCK_DIAG, _BY_FAMILY, _REQUEST, _ANY = 4, 20, 1, 0xFFFFFFFF  # from linux/sock_diag.h
_UID_OFFSET = 80  # in the reply: a netlink header, then `struct inet_diag_msg`

SocketEnds = tuple[Any, Any]  # the client's address and ours, as the socket gives them

_recent_pids: deque[int] = deque(maxlen=16)  # tried first, to spare a search of every process


@dataclass(frozen=True)
class RunnerProcess:
    process: psutil.Process
    experiment: str
    output_dir: Path

    @property
    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False


def started_by(command_pid: int) -> list[psutil.Process]:
    """The command's descendants, and what it left in the background, in its session or not."""
    found = []
    with suppress(psutil.Error):
        if (command := psutil.Process(command_pid)).ppid() == os.getpid():  # or the id is reused
            found += command.children(recursive=True)
    began = psutil.Process().create_time()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            process = psutil.Process(pid)
            is_ours = os.getsid(pid) == command_pid or (
                process.create_time() >= began - 1
                and CARRIER_MARK.items() <= process.environ().items()
            )
            if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return list(dict.fromkeys(found))


def runners_among(processes: Iterable[psutil.Process] | None = None) -> list[RunnerProcess]:
    """Those given an `--experiment_id`, newest first; by default, of the whole machine.

    One that only passes its options on to a child, as `uv run` does, is left out.
    """
    runners, parents = [], {os.getpid()}
    for process in psutil.process_iter() if processes is None else processes:
        with suppress(psutil.Error, OSError):
            words = process.cmdline()
            experiment = option_of(words, "--experiment_id")
            if experiment and not is_launcher(words):
                output_dir = Path(
                    process.cwd(), option_of(words, "--output_dir") or DEFAULT_OUTPUT_DIR
                )
                runners.append(
                    (process.create_time(), RunnerProcess(process, experiment, output_dir))
                )
                with suppress(psutil.Error):
                    if (parent := process.parent()) and parent.cmdline() != words:  # not a fork
                        parents.add(parent.pid)
                    else:
                        runners.pop()
    runners.sort(key=lambda pair: pair[0], reverse=True)
    return [runner for _, runner in runners if runner.process.pid not in parents]


def is_another_users(peer: _Address, ours: _Address) -> bool:
    """Guards a port that a command line names, where `ps` would show a password.

    `False` where the system does not tell, as on macOS.
    """
    found = _uid_and_inode(peer, ours)
    return found is not None and found[0] not in (os.geteuid(), 0)


def runner_at(ends: SocketEnds) -> RunnerProcess | None:
    """`None` for any other program, and for one on another machine or of another user."""
    if None in ends:
        return None
    if sys.platform == "linux":
        inode = _socket_inode(*ends)
        return _runner_holding(f"socket:[{inode}]") if inode else None
    return _runner_connected(ends)


def _socket_inode(peer: _Address, ours: _Address) -> int | None:
    """Of the peer's socket. `None` if it is not on this machine, or the system does not tell."""
    found = _uid_and_inode(peer, ours)
    return found[1] if found else None


def _uid_and_inode(peer: _Address, ours: _Address) -> tuple[int, ...] | None:
    """Asks Linux about the one socket: listing them all, as psutil does, takes 10 ms or more."""
    family = socket.AF_INET6 if ":" in peer[0] else socket.AF_INET
    try:
        hosts = socket.inet_pton(family, peer[0]), socket.inet_pton(family, ours[0])
        query = struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY)
        query += struct.pack("!HH16s16sIII", peer[1], ours[1], *hosts, 0, _ANY, _ANY)
        header = struct.pack("=IHHII", 16 + len(query), _BY_FAMILY, _REQUEST, 0, 0)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG) as kernel:
            kernel.send(header + query)
            reply = kernel.recv(4096, socket.MSG_DONTWAIT)
    except (AttributeError, OSError):
        return None
    if struct.unpack_from("=H", reply, 4)[0] != _BY_FAMILY:
        return None
    return struct.unpack_from("=II", reply, _UID_OFFSET)


@lru_cache(maxsize=256)
def _runner_holding(link: str) -> RunnerProcess | None:
    pid = next((pid for pid in _recent_pids if _holds(pid, link)), None)
    if pid is None:
        pid = next((pid for pid in reversed(psutil.pids()) if _holds(pid, link)), None)
        if pid is None:
            return None
        _recent_pids.appendleft(pid)
    try:
        return _as_runner(psutil.Process(pid))
    except psutil.Error:
        return None


def _holds(pid: int, link: str) -> bool:
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(FileNotFoundError):
                if os.readlink(f"/proc/{pid}/fd/{name}") == link:
                    return True
    return False


def _runner_connected(ends: SocketEnds) -> RunnerProcess | None:
    """Where sockets are listed by process, as on macOS."""
    wanted = tuple(tuple(end[:2]) for end in ends)
    for pid in chain(list(_recent_pids), reversed(psutil.pids())):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if any((each.laddr, each.raddr) == wanted for each in process.net_connections("tcp")):
                if pid not in _recent_pids:
                    _recent_pids.appendleft(pid)
                return _as_runner(process)
    return None


@lru_cache(maxsize=256)
def _as_runner(process: psutil.Process) -> RunnerProcess | None:
    with suppress(psutil.Error):
        while (parent := process.parent()) and parent.cmdline() == process.cmdline():
            process = parent  # a fork works for the runner that made it
    return next(iter(runners_among([process])), None)
