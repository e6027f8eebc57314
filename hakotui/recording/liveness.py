"""Telling a recorder that is quiet from one that has died.

A recorder holds a lock on its file, which the system frees however the process ends.
"""

import fcntl
import os
import zlib
from pathlib import Path


def hold(descriptor: int) -> str | None:
    """Lock an open recording. Returns the lock's name, or `None` where there are no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return _lock_name(descriptor)
    except OSError:
        return None


def is_released(path: Path, lock: str) -> bool:
    """Whether the lock that `hold` named is known to be free.

    A copy of the file, or the file seen from another machine, tells nothing: that gives `False`.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        if _lock_name(descriptor) != lock:
            return False
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    except OSError:
        return False
    finally:
        os.close(descriptor)


def _lock_name(descriptor: int) -> str:
    """A checksum, since recordings get published and a host's name should not be."""
    status = os.fstat(descriptor)
    identity = f"{os.uname().nodename} {status.st_dev} {status.st_ino}"
    return f"{zlib.crc32(os.fsencode(identity)):08x}"
