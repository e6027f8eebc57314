"""Finding runs in results folders."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from hakotui.errors import InputError, describe_os_error
from hakotui.files.reading import Stamp, Utf8File, stamp_of
from hakotui.runner import RUN_PREFIX
from hakotui.runs.formats.registry import FORMATS, RUN_FILES, Format
from hakotui.runs.location import ARTIFACTS, RunLocation

_REPORTS = ("REPORT.md", "CONVERSATION_REPORT.md")
_REPORT_TITLE = re.compile(r"#\s*GM[ -]2\s*(x|×)\s*2".encode())
_MAX_DEPTH = 12


@dataclass
class Discovery:
    runs: list[RunLocation] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # where a new run could appear
    problems: list[InputError] = field(default_factory=list)


def absolute(path: Path) -> Path:
    """Raises `InputError` for a relative path if the working directory has been deleted."""
    try:
        return Path(os.path.abspath(path))
    except FileNotFoundError:
        raise InputError("the working directory is gone; change to one that exists", path) from None


def file_stamps(location: RunLocation) -> dict[str, Stamp]:
    """Of the run's files that exist, by their usual names; with none, of the runner's reports."""
    if location.read_as:
        stamp = stamp_of(location.path)
        return {location.read_as: stamp} if stamp else {}
    return _stamps_in(location.path, RUN_FILES) or _stamps_in(location.path, _REPORTS)


def _stamps_in(folder: Path, names: Iterable[str]) -> dict[str, Stamp]:
    return {name: stamp for name in names if (stamp := stamp_of(f"{folder}/{name}"))}


def visible_names(folder: Path) -> tuple[str, ...]:
    with suppress(OSError):
        return tuple(sorted(name for name in os.listdir(folder) if not name.startswith(".")))
    return ()


def discover(paths: Iterable[Path]) -> Discovery:
    found, seen = Discovery(), set[tuple[int, int]]()
    for given in paths:
        path = absolute(given)
        if os.path.isdir(path):
            _walk(path, found, seen, 0)
        elif not os.path.exists(path):
            found.problems.append(InputError("no such folder; give a results folder or run", given))
        elif path.name in RUN_FILES:
            _walk(path.parent, found, seen, 0, is_run=True)
        else:
            try:
                found.runs.append(RunLocation(path, _format_of(path).file_name))
            except InputError as error:
                found.problems.append(error)
    found.runs = list(dict.fromkeys(found.runs))
    return found


def enclosing_run(path: Path) -> Path | None:
    """The run directory that `path` is, or whose artifacts it is among."""
    resolved = Path(os.path.realpath(path))
    for folder in (resolved, *resolved.parents):
        with suppress(OSError):
            is_near = folder == resolved or folder.name.startswith(RUN_PREFIX)
            is_near = is_near or resolved.is_relative_to(folder / ARTIFACTS)
            if is_near and _is_run(folder, set(os.listdir(folder))):
                return folder
    return None


def _walk(
    folder: Path, found: Discovery, seen: set[tuple[int, int]], depth: int, is_run: bool = False
) -> None:
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:  # a symlink loop, or a path given twice
            return
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except OSError as error:
        if depth == 0 or not isinstance(error, FileNotFoundError):
            found.problems.append(InputError(f"cannot be read: {describe_os_error(error)}", folder))
        return
    is_run = is_run or _is_run(folder, {entry.name for entry in entries})
    if is_run:
        found.runs.append(RunLocation(folder))
    else:
        found.folders.append(folder)
    children = sorted(entry.name for entry in entries if _is_folder(entry))
    for name in children if depth < _MAX_DEPTH else ():
        # A stray log at the top of a results folder must not hide the runs below it.
        if name.startswith(RUN_PREFIX) or not is_run:
            _walk(folder / name, found, seen, depth + 1)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _is_run(folder: Path, names: set[str]) -> bool:
    if present := [each for each in FORMATS if each.file_name in names]:
        paths = ((each, folder / each.file_name) for each in present)
        return any(_marks_a_run(each, path, stamp_of(path)) for each, path in paths)
    if "turns.csv" in names:  # written by `hakotui report`
        return False
    # Not started yet, or half copied; unless it is only a folder in which runs are kept.
    report = folder / _REPORTS[0]
    is_named_as_run = folder.name.startswith(RUN_PREFIX)
    if is_named_as_run or (report.name in names and _is_runners_report(report, stamp_of(report))):
        return not any(os.path.isdir(folder / name) for name in names - {ARTIFACTS})
    return False


@lru_cache(maxsize=4096)
def _marks_a_run(kind: Format, path: Path, _stamp: Stamp | None) -> bool:
    return kind.marks_a_run(path)


@lru_cache(maxsize=4096)
def _is_runners_report(path: Path, _stamp: Stamp | None) -> bool:
    with suppress(InputError):
        return bool(_REPORT_TITLE.match(_head_of(path)))
    return False


def _format_of(path: Path) -> Format:
    head = _head_of(path)
    for kind in reversed(FORMATS):
        if kind.recognises(path, head):
            return kind
    raise InputError(f"not a run; give a run directory or one of {', '.join(RUN_FILES)}", path)


def _head_of(path: Path) -> bytes:
    source = Utf8File(path)
    return source.read(source.start, 4096).lstrip()
