"""Opening users' files: regular files only, seen as UTF-8 whatever they were saved in."""

import codecs
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, NamedTuple

from hakotui.base.errors import InputError, out_of_reach
from hakotui.base.limits import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES, MEBIBYTE
from hakotui.base.messages import msg

SAMPLE_BYTES = 256 * 1024
NOT_TEXT = msg("not UTF-8, UTF-16 or Shift_JIS text; save it as UTF-8")
_UTF8 = "utf_8"
_DOCUMENTED = [_UTF8, "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932"]
_CHUNK_BYTES = 64 * 1024  # so that a chunk and all that is decoded from it stay in the CPU's cache


class Stamp(NamedTuple):
    """Differs whenever a file was written or replaced."""

    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int


class LineBatch(NamedTuple):
    lines: list[bytes] | None  # `None` for a single line that is over the record limit
    bounds: list[int]  # the offset of each line, then that of the last one's end


def stamp_of(path: Path | str) -> Stamp | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    except OSError as error:  # there, but out of reach: reading it will say why
        return None if isinstance(error, NotADirectoryError) else Stamp(0, 0, 0, 0)
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


@contextmanager
def open_regular(path: Path) -> Iterator[IO[bytes]]:
    """Open for reading. Any failure, now or while reading, becomes an `InputError`."""
    try:
        with open(_open_descriptor(path), "rb", buffering=1 << 16) as stream:
            yield stream
    except OSError as error:
        raise out_of_reach(error, path) from None


def detect_encoding(data: bytes) -> str:
    """The codec for a file's bytes. What fits none is UTF-8 whose reader names the damage."""
    # UTF-8 is never put to the guess: charset-normalizer reads an odd line, such as お茶é, as
    # Shift_JIS. The last character may be cut, as it is in a file that is being written.
    with suppress(UnicodeDecodeError):
        if "\0" not in codecs.getincrementaldecoder(_UTF8)().decode(data):
            return _UTF8
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_DOCUMENTED, preemptive_behaviour=False).best()
    return best.encoding if best else _UTF8


def decode_text(data: bytes, path: Path | str) -> str:
    """Whole-file text with `\\n` line ends and no byte-order mark."""
    try:
        text = data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(NOT_TEXT, path, data.count(b"\n", 0, error.start) + 1) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    with open_regular(path) as stream:
        _check_size(os.fstat(stream.fileno()).st_size, limit, path)
        return stream.read()


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


class Utf8File:
    """A large file, read by byte offsets into its UTF-8 form.

    It holds no descriptor between reads, so hundreds of runs can be open at once.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_regular(path) as stream:
            sample = stream.read(SAMPLE_BYTES)
            encoding = detect_encoding(_whole_characters(sample))
            is_plain = encoding == _UTF8 and (b"\n" in sample or b"\r" not in sample[:-1])
            self._converted = None if is_plain else self._convert(stream, encoding)
        self.start = len(codecs.BOM_UTF8) if sample.startswith(codecs.BOM_UTF8) else 0

    @property
    def is_converted(self) -> bool:
        """If so, this is a copy that later writes to the file do not reach."""
        return self._converted is not None

    def _convert(self, stream: IO[bytes], encoding: str) -> IO[bytes]:
        import tempfile

        stream.seek(0)
        # Old Macs, and Excel there, end lines with a bare CR.
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the Utf8File
        try:
            while chunk := stream.read(MEBIBYTE):
                copy.write(decoder.decode(chunk).encode())
        except UnicodeDecodeError:
            problem = msg(
                "starts as {encoding} but is not UTF-8, UTF-16 or Shift_JIS text; save it as UTF-8",
                encoding=encoding,
            )
            raise InputError(problem, self.path) from None
        copy.flush()
        return copy

    def size(self) -> int:
        if self._converted:
            return os.fstat(self._converted.fileno()).st_size
        stamp = stamp_of(self.path)
        return stamp.size if stamp else 0

    def read(self, offset: int, length: int) -> bytes:
        if self._converted:
            return os.pread(self._converted.fileno(), length, offset)
        try:
            descriptor = _open_descriptor(self.path)
            try:
                return os.pread(descriptor, length, offset)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise out_of_reach(error, self.path) from None

    def read_all(self) -> bytes:
        """Unlike `read_text`, it lets the file stop inside a character, as a cut one may."""
        _check_size(size := self.size(), MAX_DOCUMENT_BYTES, self.path)
        return self.read(self.start, size)

    def read_many(self, places: Iterable[tuple[int, int]]) -> list[bytes]:
        """As `read` for each (offset, length), opening the file once."""
        if self._converted:
            return [self.read(*place) for place in places]
        with open_regular(self.path) as stream:
            return [os.pread(stream.fileno(), length, offset) for offset, length in places]

    def chunks(self, offset: int) -> Iterator[bytes]:
        while chunk := self.read(offset, _CHUNK_BYTES):
            yield chunk
            offset += len(chunk)

    def line_batches(self, offset: int) -> Iterator[LineBatch]:
        """Lines with their `\\n`, which only the last of the file can lack."""
        rest, skipped = b"", 0
        for chunk in self.chunks(offset):
            # readlines searches with memchr, several times faster than bytes.split.
            lines = io.BytesIO(chunk).readlines()
            lines[0] = rest + lines[0]
            rest = b"" if chunk.endswith(b"\n") else lines.pop()
            if lines and skipped + len(lines[0]) > MAX_RECORD_BYTES:  # no later line can be
                skipped += len(lines.pop(0))
                yield LineBatch(None, [offset, offset + skipped])
                offset, skipped = offset + skipped, 0
            bounds = list(accumulate(map(len, lines), initial=offset))
            offset = bounds[-1]
            if skipped or len(rest) > MAX_RECORD_BYTES:
                rest, skipped = b"", skipped + len(rest)
            yield LineBatch(lines, bounds)
        if rest or skipped:
            yield LineBatch(None if skipped else [rest], [offset, offset + skipped + len(rest)])

    def lines(self, offset: int) -> Iterator[tuple[bytes | None, int]]:
        """Each line, or `None` for one over the record limit, and where it ends."""
        for lines, bounds in self.line_batches(offset):
            yield from zip([None] if lines is None else lines, bounds[1:], strict=True)


def _open_descriptor(path: Path) -> int:
    # Non-blocking, or opening a FIFO would wait for a writer for ever.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise InputError(msg("not a regular file; give a saved file"), path)
    return descriptor


def _check_size(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise InputError(msg("larger than the limit of {size:g} MiB", size=limit / MEBIBYTE), path)


def _whole_characters(data: bytes) -> bytes:
    """The start of a long file, cut between two characters whichever its encoding is."""
    if len(data) < SAMPLE_BYTES:
        return data
    # In these encodings no character goes on past a byte below "0" at a multiple of four.
    ends = (end for end in range(SAMPLE_BYTES, 0, -4) if data[end - 1] < ord("0"))
    return data[: next(ends, SAMPLE_BYTES)]
