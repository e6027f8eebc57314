"""How a run's files have changed since they were read: not at all, by an append, or otherwise.

Sizes and times show nearly every change. They miss an edit that comes with an append, and the
second of two quick writes on a disk with a coarse clock. So a file that can grow, or was only just
written, is also checksummed as it is read, and verified a little later.
"""

import time
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, open_regular
from hakotui.base.limits import MEBIBYTE
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.formats.registry import GROWING_FILES, file_stamps

_CLOCK_STEP_SECONDS = 2.0  # on the coarsest filesystems, writes this close get the same time
_VERIFYING_CPU_SHARE = 0.002


class FileChanges:
    """The state of one run's files at their last reading. Files go by their usual names."""

    def __init__(self, location: RunLocation) -> None:
        self._location = location
        self.stamps: dict[str, Stamp] = {}
        self.verify_at: float | None = None  # the monotonic time at which verifying is due
        self._earlier_stamps: dict[str, Stamp] = {}
        self._checksums: dict[str, _Checksum] = {}
        self._pause = _CLOCK_STEP_SECONDS
        self._last_write = 0.0

    @property
    def changed_at(self) -> float:
        """The time of the last write, in seconds since the epoch."""
        return max((stamp.mtime_ns for stamp in self.stamps.values()), default=0) / 1e9

    @property
    def growing_sizes(self) -> dict[str, int]:
        """The size of each file that a writer appends to, by path."""
        growing = GROWING_FILES & self.stamps.keys()
        return {str(self._location.file(name)): self.stamps[name].size for name in growing}

    def are_pending(self) -> bool:
        return file_stamps(self._location) != self.stamps

    def take(self) -> set[str]:
        """The files that were written, made or deleted since the last call."""
        before, now = self.stamps, file_stamps(self._location)
        self._earlier_stamps, self.stamps = before, now
        return {name for name in before | now if before.get(name) != now.get(name)}

    def was_appended_to(self, name: str) -> bool:
        """Whether the change just taken looks like an append.

        This checks all of an ordinary log, but only the ends of a huge one, so verifying falls due.
        """
        before, now = self._earlier_stamps.get(name), self.stamps.get(name)
        checksum = self._checksums.get(name)
        if not (before and now and checksum and now.inode == before.inode):
            return False
        self._plan_verifying()
        return now.size > before.size and all(map(checksum.is_intact, checksum.end_blocks))

    def restart_checksums(self) -> None:
        """Call before the files are read from the start."""
        since = (time.time() - _CLOCK_STEP_SECONDS) * 1e9
        recent = {name for name, stamp in self.stamps.items() if stamp.ctime_ns > since}
        summed = recent | (GROWING_FILES & self.stamps.keys())
        self._checksums = {name: _Checksum(self._location.file(name)) for name in summed}
        self._pause, self.verify_at = _CLOCK_STEP_SECONDS, None
        if recent:
            self._plan_verifying()

    def checksummed(self, reading: Iterator[float]) -> Iterator[float]:
        """The steps of `reading`, with the checksums kept ahead so that they cover all it reads."""
        while True:
            for checksum in self._checksums.values():
                checksum.extend()
            if (progress := next(reading, None)) is None:
                return
            yield progress

    def verify_if_due(self) -> Generator[None, None, bool]:
        """Whether all that was read is still in the files. Yields after each mebibyte."""
        if self.verify_at is None or time.monotonic() < self.verify_at:
            return True
        began, self.verify_at = time.thread_time(), None
        if time.monotonic() < self._last_write + _CLOCK_STEP_SECONDS:
            self.verify_at = time.monotonic() + self._pause  # another write could still hide
        for checksum in self._checksums.values():
            for block in checksum.sums:
                if not checksum.is_intact(block):
                    return False
                yield
        self._pause = max(_CLOCK_STEP_SECONDS, (time.thread_time() - began) / _VERIFYING_CPU_SHARE)
        return True

    def _plan_verifying(self) -> None:
        self._last_write = time.monotonic()
        self.verify_at = self.verify_at or self._last_write + self._pause


class _Checksum:
    """Of the start of one file, in blocks of a mebibyte."""

    def __init__(self, path: Path) -> None:
        self._path, self._length = path, 0
        self.sums: dict[int, int] = {}  # by block number

    @property
    def end_blocks(self) -> set[int]:
        count = len(self.sums)
        return {0, count - 2, count - 1} & self.sums.keys()

    def extend(self) -> None:
        """Take in up to a mebibyte more."""
        data = self._read(self._length, MEBIBYTE)
        while data:
            block, used = divmod(self._length, MEBIBYTE)
            part, data = data[: MEBIBYTE - used], data[MEBIBYTE - used :]
            self.sums[block] = zlib.crc32(part, self.sums.get(block, 0))
            self._length += len(part)

    def is_intact(self, block: int) -> bool:
        offset = block * MEBIBYTE
        data = self._read(offset, min(MEBIBYTE, self._length - offset))
        return zlib.crc32(data) == self.sums[block]

    def _read(self, offset: int, length: int) -> bytes:
        try:
            with open_regular(self._path) as stream:
                stream.seek(offset)
                return stream.read(length)
        except InputError:  # the reading itself reports this
            return b""
