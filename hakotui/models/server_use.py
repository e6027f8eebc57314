"""Which servers a recorder is carrying an experiment's requests to, as other processes see it.

A recorder holds a lock on a file named after the server, and touches it as requests pass. The
system frees the lock however the recorder ends.
"""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from hakotui.base.storage import data_folder, make_folder, sha256_of

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
_TOUCH_SECONDS = 10
_MOST_SERVERS = 64  # each costs the recorder a descriptor
_held: dict[tuple[str, int], int] = {}  # descriptors, kept until the process ends
_next_touch: dict[tuple[str, int], float] = {}


def note_use(host: str, port: int) -> None:
    """Cheap enough for every request, and never fails one."""
    server, now = (host, port), time.monotonic()
    is_one_too_many = server not in _next_touch and len(_next_touch) >= _MOST_SERVERS
    if is_one_too_many or now < _next_touch.get(server, 0):
        return
    _next_touch[server] = now + _TOUCH_SECONDS
    with suppress(OSError):
        if server not in _held:
            make_folder((path := _mark_of(host, port)).parent)
            _held[server] = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        os.utime(_held[server])
        fcntl.flock(_held[server], fcntl.LOCK_SH | fcntl.LOCK_NB)


def is_in_use(host: str, port: int, within_seconds: float) -> bool:
    """Whether a recorder that is still running has lately sent the server a request."""
    with suppress(OSError), _mark_of(host, port).open("rb") as mark:
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return time.time() - os.fstat(mark.fileno()).st_mtime < within_seconds + _TOUCH_SECONDS
    return False


def _mark_of(host: str, port: int) -> Path:
    name = "localhost" if host in _THIS_MACHINE else host.lower()
    return data_folder() / "in_use" / sha256_of(f"{name} {port}".encode())[:16]
