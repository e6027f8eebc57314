"""Writing result files into a folder of the user's, without ever costing them a file."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import open_regular
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, read_records, write_atomically
from hakotui.runs.discovery import enclosing_run

_WRITTEN = ".hakotui-written.jsonl"  # the SHA-256 of each file that hakotui wrote here


def write_outputs(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes all the files, or none if one would replace something that is not hakotui's own."""
    if run := enclosing_run(folder):
        problem = msg("is in the run {run}, which stays untouched; choose another", run=run.name)
        raise InputError(problem, folder)
    ours = {record.get("sha256") for record in read_records(folder / _WRITTEN, 1)}
    for name in files:
        if os.path.lexists(folder / name) and _digest(folder / name) not in ours:
            problem = msg(
                "was not written by hakotui, or was edited since; move it or choose another folder"
            )
            raise InputError(problem, folder / name)
    digests = (hashlib.sha256(data).hexdigest() for data in files.values())
    append_records(folder / _WRITTEN, *({"format": 1, "sha256": digest} for digest in digests))
    for name, data in files.items():
        write_atomically(folder / name, data)


def _digest(path: Path) -> str:
    with suppress(InputError):
        digest = hashlib.sha256()
        with open_regular(path) as stream:
            while chunk := stream.read(MEBIBYTE):
                digest.update(chunk)
        return digest.hexdigest()
    return "unreadable"
