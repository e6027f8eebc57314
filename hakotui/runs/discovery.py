"""Finding runs and dialogue logs in results folders, and saying why an entry is neither."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hakotui.base.errors import InputError, out_of_reach
from hakotui.base.messages import Words, msg
from hakotui.recording.runner import RUN_PREFIX
from hakotui.runs.formats.location import ARTIFACTS, RESULTS, RunLocation
from hakotui.runs.formats.registry import (
    RUN_FILES,
    location_of_file,
    location_of_folder,
    lone_log,
    reports_in,
    unreadable_files,
    visible_names,
    why_passed_over,
)
from hakotui.runs.names import told_apart

_MAX_DEPTH = 12
_TOO_DEEP = msg(
    "not searched: more than {limit} folders deep; name a folder nearer to it", limit=_MAX_DEPTH
)
_LONE_FILES = {
    ".json": msg("a JSON file with no conversation in it"),
    ".md": msg("a Markdown file outside any run or dialogue log; name it to open it"),
}


class PassedOver(NamedTuple):
    path: Path
    why: Words


@dataclass
class Discovery:
    runs: list[RunLocation] = field(default_factory=list)
    dialogue_logs: list[RunLocation] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)  # a whole folder is one entry
    folders: list[Path] = field(default_factory=list)  # where a new run could appear
    problems: list[InputError] = field(default_factory=list)
    # Files that may be logs but do not read, and folders too deep to search. They decide no gate.
    unread: list[InputError] = field(default_factory=list)
    lone_files: bool = True  # whether they were looked into

    def add(self, location: RunLocation) -> None:
        (self.runs if location.has_gates else self.dialogue_logs).append(location)


def absolute(path: Path) -> Path:
    """Raises `InputError` for a relative path if the working directory has been deleted."""
    try:
        return Path(os.path.abspath(path))
    except FileNotFoundError:
        raise InputError(
            msg("the working directory is gone; change to one that exists"), path
        ) from None


def discover(paths: Iterable[Path], *, lone_files: bool = True) -> Discovery:
    """All that is at or under `paths`. What cannot be searched is listed, not raised.

    Without `lone_files`, it finds every run, but opens no file just to see whether it is a log.
    """
    found, seen = Discovery(lone_files=lone_files), set[tuple[int, int]]()
    for given in paths:
        path = absolute(given)
        if os.path.isdir(path):
            _walk(path, found, seen, 0)
        elif not os.path.exists(path):
            found.problems.append(
                InputError(msg("no such folder; give a results folder or run"), given)
            )
        elif path.name == RESULTS and isinstance(log := lone_log(path), RunLocation):
            found.add(log)
        elif path.name in RUN_FILES:
            _walk(path.parent, found, seen, 0, RunLocation(path.parent))
        else:
            try:
                found.add(location_of_file(path))
            except InputError as error:
                found.problems.append(error)
    found.runs = list(dict.fromkeys(found.runs))
    found.dialogue_logs = told_apart(list(dict.fromkeys(found.dialogue_logs)))
    return found


def enclosing_run(path: Path) -> Path | None:
    """The run's or dialogue log's directory that `path` is, or whose artifacts it is among."""
    resolved = Path(os.path.realpath(path))
    for folder in (resolved, *resolved.parents):
        is_near = folder == resolved or folder.name.startswith(RUN_PREFIX)
        is_near = is_near or resolved.is_relative_to(folder / ARTIFACTS)
        is_there = is_near and os.path.isdir(folder)
        if is_there and location_of_folder(folder, visible_names(folder)):
            return folder
    return None


def _walk(
    folder: Path,
    found: Discovery,
    seen: set[tuple[int, int]],
    depth: int,
    location: RunLocation | None = None,
) -> None:
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:  # a symlink loop, or a path given twice
            return
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as listing:
            is_folder = {e.name: _is_folder(e) for e in listing if not e.name.startswith(".")}
    except OSError as error:
        if depth == 0 or not isinstance(error, FileNotFoundError):
            found.problems.append(out_of_reach(error, folder))
        return
    held_before, passed_before = _held(found), len(found.passed_over)
    location = location or location_of_folder(folder, is_folder)
    if location:
        found.add(location)
    unreadable = [] if location else unreadable_files(folder, is_folder)
    found.unread += unreadable
    is_run = location is not None and location.has_gates
    if not is_run:
        found.folders.append(folder)
    for name in sorted(is_folder):
        # A stray log at the top of a results folder must not hide the runs below it.
        if is_folder[name] and (name.startswith(RUN_PREFIX) or not is_run):
            if depth < _MAX_DEPTH:
                _walk(folder / name, found, seen, depth + 1)
            else:
                found.unread.append(InputError(_TOO_DEEP, folder / name))
        elif is_run or not found.lone_files:
            continue
        elif isinstance(lone := lone_log(folder / name), RunLocation):
            found.add(lone)
        elif lone and not any(error.path == lone.path for error in unreadable):
            found.unread.append(lone)
        elif location is None and not unreadable:
            found.passed_over.append(PassedOver(folder / name, _why_not_searched(name)))
    if found.lone_files and held_before == _held(found):
        reports = reports_in(folder, [name for name in is_folder if not is_folder[name]])
        found.dialogue_logs += reports
        listed = {report.path for report in reports}
        others = found.passed_over[passed_before:]
        found.passed_over[passed_before:] = [each for each in others if each.path not in listed]
    if depth and held_before == _held(found):
        why = why_passed_over(folder, is_folder)
        found.passed_over[passed_before:] = [PassedOver(folder, why)]


def _held(found: Discovery) -> int:
    return len(found.runs) + len(found.dialogue_logs) + len(found.unread)


def _why_not_searched(name: str) -> Words:
    suffix = os.path.splitext(name)[1].lower()
    return _LONE_FILES.get(suffix, msg("a file outside any run or dialogue log"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
