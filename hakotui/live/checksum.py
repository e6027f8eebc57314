"""Noticing a rewrite that a file's size and times do not show."""

import zlib
from collections.abc import Generator
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import open_regular
from hakotui.base.limits import MEBIBYTE


class Checksum:
    """Of the start of one file. Kept ahead of the reading, it covers every byte that was read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._length = self._crc = 0

    def extend(self) -> None:
        """Take in up to a mebibyte more."""
        data = self._read(self._length, MEBIBYTE)
        self._length += len(data)
        self._crc = zlib.crc32(data, self._crc)

    def verify(self) -> Generator[None, None, bool]:
        """Whether the file still starts with the same bytes. Yields after each mebibyte."""
        crc = 0
        for offset in range(0, self._length, MEBIBYTE):
            crc = zlib.crc32(self._read(offset, min(MEBIBYTE, self._length - offset)), crc)
            yield
        return crc == self._crc

    def _read(self, offset: int, length: int) -> bytes:
        try:
            with open_regular(self._path) as stream:
                stream.seek(offset)
                return stream.read(length)
        except InputError:  # the reading itself reports this
            return b""
