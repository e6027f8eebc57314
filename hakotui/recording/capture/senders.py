"""Which runner, if any, is at the other end of a connection.

An LLM call names no run, and any program may make one. Its socket tells whose it is.
"""

import os
import sys
from collections import deque
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

import psutil

from hakotui.recording.capture.peers import socket_inode
from hakotui.recording.capture.processes import RunnerProcess, runners_among

Ends = tuple[Any, Any]  # the client's address and ours, as the socket gives them

_recent_pids: deque[int] = deque(maxlen=16)  # tried first, to spare a search of every process


def runner_at(ends: Ends) -> RunnerProcess | None:
    """`None` for any other program, and for one on another machine or of another user."""
    if None in ends:
        return None
    if sys.platform == "linux":
        inode = socket_inode(*ends)
        return _runner_holding(f"socket:[{inode}]") if inode else None
    return _runner_connected(ends)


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


def _runner_connected(ends: Ends) -> RunnerProcess | None:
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
