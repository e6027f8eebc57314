"""Telling what a folder or a file is: a run, a dialogue log, or neither and why."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from hakotui.errors import InputError
from hakotui.files.reading import Stamp, Utf8File, stamp_of
from hakotui.runner import RUN_PREFIX
from hakotui.runs.formats.registry import FORMATS, RUN_FILES, Format
from hakotui.runs.location import ARTIFACTS, RunLocation
from hakotui.runs.turn_source import OtherFormatError

_REPORTS = ("REPORT.md", "CONVERSATION_REPORT.md")
_REPORT_TITLE = re.compile(r"#\s*GM[ -]2\s*(x|×)\s*2".encode())


def file_stamps(location: RunLocation) -> dict[str, Stamp]:
    """Of the run's files that exist, by their usual names; with none, of the runner's reports."""
    if location.read_as:
        stamp = stamp_of(location.path)
        return {location.read_as: stamp} if stamp else {}
    names = (each.file_name for each in FORMATS if each.has_gates == location.has_gates)
    return _stamps_in(location.path, names) or _stamps_in(location.path, _REPORTS)


def _stamps_in(folder: Path, names: Iterable[str]) -> dict[str, Stamp]:
    return {name: stamp for name in names if (stamp := stamp_of(f"{folder}/{name}"))}


def visible_names(folder: Path) -> tuple[str, ...]:
    with suppress(OSError):
        return tuple(sorted(name for name in os.listdir(folder) if not name.startswith(".")))
    return ()


def location_of_folder(folder: Path, names: Collection[str]) -> RunLocation | None:
    """What the folder is, given the visible names in it; `None` if it has no turns of its own."""
    present = [each for each in FORMATS if each.file_name in names]
    for kind in present:
        if why_not(kind, folder / kind.file_name) is None:
            return RunLocation(folder, has_gates=kind.has_gates)
    if any(kind.has_gates for kind in present) or "turns.csv" in names:  # of `hakotui report`
        return None
    # Not started yet, or half copied; unless it is only a folder in which runs are kept.
    report = folder / _REPORTS[0]
    is_named_as_run = folder.name.startswith(RUN_PREFIX)
    if is_named_as_run or (report.name in names and _is_runners_report(report, stamp_of(report))):
        has_subfolder = any(os.path.isdir(folder / name) for name in names if name != ARTIFACTS)
        return None if has_subfolder else RunLocation(folder)
    return None


def location_of_file(path: Path) -> RunLocation:
    """For a file under another name than the usual. Raises `InputError` if it is of no format."""
    head = _head_of(path)
    for kind in reversed(FORMATS):
        if kind.recognises(path, head):
            return RunLocation(path, kind.file_name, kind.has_gates)
    raise InputError(f"not a run; give a run directory or one of {', '.join(RUN_FILES)}", path)


def why_passed_over(folder: Path, names: Collection[str]) -> str:
    """For a folder in which nothing was found, at any depth."""
    for kind in FORMATS:
        if kind.file_name in names and (error := why_not(kind, folder / kind.file_name)):
            return f"its {kind.file_name}: {error.problem}"
    return "a folder with no run or dialogue log in it" if names else "an empty folder"


def unreadable_files(folder: Path, names: Collection[str]) -> list[InputError]:
    """For a folder that is neither run nor log: the files that might have made it one."""
    errors = (why_not(each, folder / each.file_name) for each in FORMATS if each.file_name in names)
    return [error for error in errors if error and not isinstance(error, OtherFormatError)]


def why_not(kind: Format, path: Path) -> InputError | None:
    return _why_not(kind, path, stamp_of(path))


@lru_cache(maxsize=4096)
def _why_not(kind: Format, path: Path, _stamp: Stamp | None) -> InputError | None:
    return kind.why_not_this_format(path)


@lru_cache(maxsize=4096)
def _is_runners_report(path: Path, _stamp: Stamp | None) -> bool:
    with suppress(InputError):
        return bool(_REPORT_TITLE.match(_head_of(path)))
    return False


def _head_of(path: Path) -> bytes:
    file = Utf8File(path)
    return file.read(file.start, 4096).lstrip()
