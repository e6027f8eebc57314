"""Everything hakotui stores is written atomically or appended, under the XDG folders."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
import platformdirs

from hakotui.errors import InputError, describe_os_error
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.source import Source


def config_folder() -> Path:
    return platformdirs.user_config_path("hakotui")


def data_folder() -> Path:
    return platformdirs.user_data_path("hakotui")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {describe_os_error(error)}", path) from None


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
    data = b"".join(orjson.dumps(record) + b"\n" for record in records)
    with _writing(path), path.open("a+b") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        size = os.fstat(stream.fileno()).st_size
        if size and os.pread(stream.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        stream.write(data)
        stream.flush()


def read_records(path: Path, newest_format: int) -> Iterator[dict[str, Any]]:
    """What `append_records` stored, passing over lines that a crash cut."""
    if not path.exists():
        return
    source = Source(path)
    for batch in source.line_batches(source.start):
        for _, _, line in batch:
            with suppress(JsonError):
                record = parse_json(line or b"")
                if isinstance(record, dict):
                    check_format(record, newest_format, path)
                    yield record


def check_format(record: dict[str, Any], newest_format: int, path: Path) -> None:
    version = record.get("format", 1)
    if not isinstance(version, int) or version > newest_format:
        raise InputError(f"has format {version}, which needs a newer hakotui; upgrade", path)
