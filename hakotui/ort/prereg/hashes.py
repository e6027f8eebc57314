"""Remembering preregistrations' hashes, so that a later change shows."""

import os
import re
from pathlib import Path

from hakotui.errors import InputError
from hakotui.files.limits import MEBIBYTE
from hakotui.files.reading import read_bytes, read_text
from hakotui.files.storage import append_records, noting_cut_lines, read_records, write_atomically
from hakotui.ort.stamps import now, sha256_of

SHA256 = re.compile(r"\b[0-9a-fA-F]{64}\b")
_FORMAT = 1
_REGISTER = "preregistrations.jsonl"


def read_prereg_bytes(path: Path) -> bytes:
    return read_bytes(path, MEBIBYTE)


def register(path: Path, data: bytes, folder: Path) -> str:
    """Beside the file, for `sha256sum -c` and for committing; and in a register away from it."""
    digest = sha256_of(data)
    entry = {"format": _FORMAT, "at": now(), "path": path_key(path), "sha256": digest}
    append_records(folder / _REGISTER, entry)
    write_atomically(_sidecar(path), os.fsencode(f"{digest}  {path.name}\n"))
    return digest


def registered_hashes(path: Path, digest: str, folder: Path, remarks: list[str]) -> set[str]:
    """Every hash on record for this file. It is intact if that is just its own.

    Entries that cannot be read are added to `remarks`.
    """
    entries = list(read_records(folder / _REGISTER, _FORMAT, noting_cut_lines(remarks)))
    latest = {str(entry.get("path")): entry.get("sha256", "") for entry in entries}.get(
        path_key(path)
    )
    hashes = set() if latest is None else {latest}
    if os.path.lexists(sidecar := _sidecar(path)):
        if not (hit := SHA256.search(read_text(sidecar, MEBIBYTE))):
            raise InputError("holds no SHA-256; restore it or remove it", sidecar)
        hashes.add(hit.group().lower())
    was_moved = not hashes and any(entry.get("sha256") == digest for entry in entries)
    return {digest} if was_moved else hashes


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def path_key(path: Path) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="replace")
