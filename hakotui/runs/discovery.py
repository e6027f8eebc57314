"""Finding runs in results folders."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from hakotui.errors import InputError, describe_os_error
from hakotui.files.source import Source, Stamp, stamp_of
from hakotui.runs.formats.results import UnfinishedError, read_results

RESULTS, CSV = "results.json", "examples_index.csv"
JSON_LOG, JSONL_LOG = "turns_log.json", "turns_log.jsonl"
RECORDING = "recording.jsonl"
RUN_FILES = (RESULTS, CSV, JSON_LOG, JSONL_LOG, RECORDING)
_REPORTS = ("REPORT.md", "CONVERSATION_REPORT.md")
_REPORT_TITLE = re.compile(r"#\s*GM[ -]2\s*(x|×)\s*2".encode())
RUN_PREFIX = "gm_2x2_"
_RUN_NAME = re.compile(rf"(?:{RUN_PREFIX})?(.*)_(\d{{8}}_\d{{6}})", re.DOTALL)
_MAX_DEPTH = 12


@dataclass(frozen=True)
class RunLocation:
    """A run's directory, or one file under another name that is read as `role`."""

    path: Path
    role: str | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent if self.role else self.path

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")

    @property
    def experiment(self) -> str | None:
        named = _RUN_NAME.fullmatch(self.name)
        return named.group(1) if named else None

    @property
    def started(self) -> datetime | None:
        if named := _RUN_NAME.fullmatch(self.name):
            digits = named.group(2)
            with suppress(ValueError):
                return datetime.fromisoformat(digits.replace("_", "T"))
        return None

    def file(self, role: str) -> Path:
        return self.path if role == self.role else self.path / role

    def stamps(self) -> dict[str, Stamp]:
        """Of the run's files that exist, by role."""
        if self.role:
            stamp = stamp_of(self.path)
            return {self.role: stamp} if stamp else {}
        return self._stamps_of(RUN_FILES) or self._stamps_of(_REPORTS)

    def _stamps_of(self, names: Iterable[str]) -> dict[str, Stamp]:
        return {name: stamp for name in names if (stamp := stamp_of(f"{self.path}/{name}"))}

    def entries(self) -> tuple[str, ...]:
        """The visible names in the run's directory."""
        with suppress(OSError):
            return tuple(sorted(n for n in os.listdir(self.path) if not n.startswith(".")))
        return ()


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
                found.runs.append(RunLocation(path, _role_of(path)))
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
            is_near = is_near or resolved.is_relative_to(folder / "artifacts")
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
    if names.intersection(RUN_FILES) - {RESULTS}:
        return True
    is_named_as_run = folder.name.startswith(RUN_PREFIX)
    if RESULTS in names:
        return is_named_as_run or _is_runners(folder / RESULTS, stamp_of(folder / RESULTS))
    if "turns.csv" in names:  # written by `hakotui report`
        return False
    # Not started yet, or half copied; unless it is only a folder in which runs are kept.
    report = folder / _REPORTS[0]
    if is_named_as_run or (report.name in names and _is_runners_report(report, stamp_of(report))):
        return not any(os.path.isdir(folder / name) for name in names - {"artifacts"})
    return False


@lru_cache(maxsize=4096)
def _is_runners_report(path: Path, _stamp: Stamp | None) -> bool:
    with suppress(InputError):
        source = Source(path)
        return bool(_REPORT_TITLE.match(source.read(source.start, 100)))
    return False


@lru_cache(maxsize=4096)
def _is_runners(path: Path, _stamp: Stamp | None) -> bool:
    try:
        read_results(path)
    except (InputError, UnfinishedError):
        return False
    return True


def _role_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return CSV
    if suffix in (".json", ".jsonl", ".ndjson"):
        source = Source(path)
        head = source.read(source.start, 4096).lstrip()
        if suffix == ".json":
            return JSON_LOG if head.startswith(b"[") else RESULTS
        return RECORDING if re.search(rb'"type":\s*"start"', head) else JSONL_LOG
    raise InputError(f"not a run; give a run directory or one of {', '.join(RUN_FILES)}", path)
