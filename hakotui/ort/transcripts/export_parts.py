"""The files of an account's export, read a conversation at a time so that memory stays flat."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from hakotui.errors import InputError
from hakotui.files.json_items import split_items
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.limits import MEBIBYTE
from hakotui.files.reading import open_regular

MAX_WHOLE_BYTES = 256 * MEBIBYTE  # of one conversation, or of a file that is not a JSON array
_PART_NAME = re.compile(r"conversations(?:[-_]\d+)?\.json", re.IGNORECASE)
_ARRAY_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"conversations"\s*:\s*)?\[(?=\s*\{)')
_NO_PARTS = "holds no conversations.json or conversations-000.json; give the log's own file"


@dataclass(frozen=True)
class Part:
    """One open file. `name` is for messages."""

    name: Path
    size: int
    stream: IO[bytes]


def parts_of(path: Path) -> Iterator[Part]:
    """The file itself, or the conversation files in a folder or zip, in order."""
    if path.is_dir():
        files = sorted(each for each in path.glob("*") if _PART_NAME.fullmatch(each.name))
        if not files:
            raise InputError(_NO_PARTS, path)
        for file in files:
            yield from parts_of(file)
        return
    with open_regular(path) as stream:
        is_zip = stream.read(4) == b"PK\x03\x04"
        size = stream.seek(0, 2)
        stream.seek(0)
        yield from _members(stream, path) if is_zip else [Part(path, size, stream)]


def _members(stream: IO[bytes], path: Path) -> Iterator[Part]:
    try:
        with zipfile.ZipFile(stream) as archive:
            names = [
                name for name in archive.namelist() if _PART_NAME.fullmatch(PurePath(name).name)
            ]
            if not names:
                raise InputError(f"{_NO_PARTS}, unpacked", path)
            for name in sorted(names):
                with archive.open(name) as member:
                    yield Part(path / name, archive.getinfo(name).file_size, member)
    except (
        zipfile.BadZipFile,
        RuntimeError,
    ) as error:  # the second: encrypted, or an unknown method
        raise _damaged(error, path) from None


def _damaged(error: Exception, path: Path) -> InputError:
    return InputError(
        f"cannot be unpacked ({error}); download it again, or unpack it yourself", path
    )


def read_bytes(part: Part, size: int = -1) -> bytes:
    try:
        return part.stream.read(size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise _damaged(error, part.name) from None


def array_items(part: Part, head: bytes) -> Iterator[Any] | None:
    """The items of a file that is one JSON array, whose first bytes `head` were read already."""
    start = _ARRAY_START.match(head)
    return _items(part, head[start.end() :]) if start else None


def _items(part: Part, buffer: bytes) -> Iterator[Any]:
    count = 0
    while True:
        pieces, buffer = split_items(buffer, 0)
        for data, _ in pieces:
            count += 1
            try:
                yield parse_json(data)
            except JsonError as error:
                raise InputError(f"item {count} is {error}; export it again", part.name) from None
        if buffer.startswith(b"]"):
            if (buffer[1:] + read_bytes(part, MEBIBYTE)).lstrip()[:1] not in (b"", b"}", b","):
                raise InputError("has more after its array; give one array a file", part.name)
            return
        if len(buffer) > MAX_WHOLE_BYTES:
            raise InputError(f"item {count + 1} is larger than 256 MiB; split it", part.name)
        # Doubling the buffer keeps the search for a long item's end linear.
        more = read_bytes(part, max(len(buffer), MEBIBYTE))
        if not more:
            raise InputError(f"stops in the middle of item {count + 1}; export it again", part.name)
        buffer += more
