"""Everything hakotui stores is written atomically or appended, in the user's data folder."""

import fcntl
import hashlib
import mmap
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.files import Utf8File
from hakotui.base.json_text import JsonError, json_bytes, parse_json
from hakotui.base.limits import RECORD_TOO_LARGE
from hakotui.base.messages import Words, msg

_private_folders: set[Path] = set()


def data_folder() -> Path:
    return private_folder(platformdirs.user_data_path("hakotui"))


def private_folder(folder: Path) -> Path:
    """Closes `folder` to other users: now if it exists, or else when a writer here makes it."""
    _private_folders.add(folder)
    with suppress(OSError):  # absent, someone else's, or on a disk that has no permissions
        mode = folder.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:  # a sticky folder, like /tmp, is everyone's
            folder.chmod(mode & 0o700)
    return folder


def make_folder(folder: Path) -> None:
    """With its parents; a private folder among them is never open, even for a moment."""
    for each in (*reversed(folder.parents), folder):
        if each in _private_folders:
            each.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        make_folder(path.parent)
        yield
    except OSError as error:
        problem = msg("cannot be written: {cause}", cause=describe_os_error(error))
        raise InputError(problem, path) from None


def write_atomically(path: Path, data: bytes) -> None:
    """Readers, and the disk after a crash, see the old file or the new one, never a part."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    with _writing(path):
        try:
            with temporary.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            temporary.replace(path)
        finally:
            with suppress(OSError):
                temporary.unlink()


def append_records(path: Path, *records: dict[str, Any]) -> None:
    """Append JSON lines. Safe beside another instance, and after a line that a crash cut."""
    data = b"".join(json_bytes(record) for record in records)
    with _writing(path), path.open("a+b") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        _end_last_line(stream, path)
        stream.write(data)
        stream.flush()


def _end_last_line(stream: BinaryIO, path: Path) -> None:
    """A cut last line moves to `NAME.cut`: left in place, it would become a damaged line."""
    size = os.fstat(stream.fileno()).st_size
    if not size or os.pread(stream.fileno(), 1, size - 1) == b"\n":
        return
    with mmap.mmap(stream.fileno(), size, access=mmap.ACCESS_READ) as content:
        start = content.rfind(b"\n") + 1
        last_line = content[start:]
    if _was_cut(last_line):
        with path.with_name(f"{path.name}.cut").open("ab") as kept:
            kept.write(last_line + b"\n")
        stream.truncate(start)
    else:
        stream.write(b"\n")


def _was_cut(line: bytes) -> bool:
    """Whether the line is the start of a record. A power cut can leave zeros after it."""
    try:
        parse_json(line.rstrip(b"\0"))
    except JsonError as error:
        return error.cut and line[:1] in (b"{", b"\0") and not line.endswith(b"\n")
    return False


class DamagedLine(InputError):
    """`was_cut`: it is the start of a record, as version 0.1 left one behind after a crash."""

    was_cut = False


def read_records(
    path: Path, newest_format: int, on_damage: Callable[[DamagedLine], None] | None = None
) -> Iterator[dict[str, Any]]:
    """What `append_records` stored. Only a last line that a crash cut is passed over unremarked.

    Any other line that is no record raises `InputError`; with `on_damage`, the error goes there
    and the reading goes on.
    """
    if not path.exists():
        return
    source = Utf8File(path)
    for number, (line, _) in enumerate(source.lines(source.start), 1):
        if line is not None and not line.strip():
            continue
        try:
            record = _record_of(line)
        except JsonError as error:
            if line and _was_cut(line):
                return
            problem = msg("{problem}; restore this line, or delete it", problem=error.message)
            damage = DamagedLine(problem, path, number)
            damage.was_cut = line is not None and _was_cut(line.rstrip(b"\r\n"))
            if on_damage is None:
                raise damage from None
            on_damage(damage)
        else:
            check_format(record, newest_format, path)
            yield record


def noting_cut_lines(remarks: list[Words]) -> Callable[[DamagedLine], None]:
    """An `on_damage` that adds a remark for a line that a crash cut, and raises for any other."""

    def note(damage: DamagedLine) -> None:
        if not damage.was_cut:
            raise damage
        remarks.append(damage.message)

    return note


def _record_of(line: bytes | None) -> dict[str, Any]:
    if line is None:
        raise JsonError(RECORD_TOO_LARGE)
    record = parse_json(line)
    if not isinstance(record, dict):
        raise JsonError(msg("not a JSON object"))
    return record


def check_format(record: dict[str, Any], newest_format: int, path: Path) -> None:
    version = record.get("format", 1)
    if not isinstance(version, int) or version > newest_format:
        problem = msg("has format {version}, which needs a newer hakotui; upgrade", version=version)
        raise InputError(problem, path)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
