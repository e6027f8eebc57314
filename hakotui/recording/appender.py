"""Writing a recording: finding or making its directory, locking it, and appending to it.

A recorder holds a lock on its file, which the system frees however the process ends.
"""

import fcntl
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from hakotui.base.errors import describe_os_error
from hakotui.base.messages import Words, msg
from hakotui.recording.events import FILE_NAME, AnyEvent, Gap, encode_event
from hakotui.recording.runner import RUN_PREFIX, experiment_of, start_time_of

Warn = Callable[[Words], None]


def is_lock_released(path: Path, lock: str) -> bool:
    """Whether the lock that a recording's start names is known to be free: its recorder died.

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


class Appender:
    """Appends events to a new recording. A failed write becomes a `Gap`, and raises nothing.

    Each line is one unbuffered write, so `kill -9` can cut only the last.
    """

    def __init__(self, folder: Path, warn: Warn) -> None:
        """Raises `FileExistsError` if another recorder has this run."""
        self.folder, self._warn = folder, warn
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL
        self._descriptor = os.open(folder / FILE_NAME, flags, 0o666)
        self.lock = _lock(self._descriptor)
        self._lost = 0
        self._is_mid_line = False

    def write(self, event: AnyEvent) -> None:
        try:
            data = encode_event(event)
        except (ValueError, OverflowError, RecursionError):
            data = encode_event(Gap(at=event.at, lost=1))
        if self._lost:
            gap = encode_event(Gap(at=time.time(), lost=self._lost))
            data = (b"\n" if self._is_mid_line else b"") + gap + data
        try:
            while data:
                written = os.write(self._descriptor, data)
                self._is_mid_line, data = data[written - 1 : written] != b"\n", data[written:]
        except OSError as error:
            if not self._lost:
                self._warn(cannot_record(self.folder / FILE_NAME, error))
            self._lost += 1
        else:
            self._lost = 0

    def close(self) -> None:
        os.close(self._descriptor)


def cannot_record(path: Path, error: OSError) -> Words:
    return msg(
        "{path}: {cause}; still forwarding, unrecorded", path=path, cause=describe_os_error(error)
    )


def run_folders(output_dir: Path) -> set[Path]:
    try:
        return {output_dir / name for name in os.listdir(output_dir) if name.startswith(RUN_PREFIX)}
    except OSError:
        return set()


def claim_folder(
    output_dir: Path, experiment: str | None, is_fresh: Callable[[Path], bool], warn: Warn
) -> Appender | None:
    """An appender in the newest fresh directory of the experiment that no other recorder has."""
    own = [
        (started, folder)
        for folder in run_folders(output_dir)
        if (started := start_time_of(folder.name))
        and experiment in (None, experiment_of(folder.name))
    ]
    for _, folder in sorted(own, reverse=True):
        with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
            if is_fresh(folder):
                return Appender(folder, warn)
    return None


def make_folder(output_dir: Path, experiment: str) -> Path:
    """A new run directory, named as the runner would name it."""
    name = re.sub(r"[/\0-\x1f]", "_", experiment)[:60]
    output_dir.mkdir(parents=True, exist_ok=True)
    started = datetime.now()
    while True:
        folder = output_dir / f"{RUN_PREFIX}{name}_{started:%Y%m%d_%H%M%S}"
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        started += timedelta(seconds=1)


def _lock(descriptor: int) -> str | None:
    """Lock an open recording. Returns the lock's name, or `None` where there are no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return _lock_name(descriptor)
    except OSError:
        return None


def _lock_name(descriptor: int) -> str:
    """A checksum, since recordings get published and a host's name should not be."""
    status = os.fstat(descriptor)
    identity = f"{os.uname().nodename} {status.st_dev} {status.st_ino}"
    return f"{zlib.crc32(os.fsencode(identity)):08x}"
