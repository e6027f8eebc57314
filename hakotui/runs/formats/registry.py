"""Every format that holds turns, and telling by them what a folder or a file is.

A new format is one module and one entry in `FORMATS`.
"""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.files import SAMPLE_BYTES, Stamp, Utf8File, stamp_of
from hakotui.base.messages import Words, listed, msg
from hakotui.recording.runner import RUN_PREFIX
from hakotui.runs.formats.csv_index import CsvIndex
from hakotui.runs.formats.decoder import tells_of_a_turn
from hakotui.runs.formats.dialogue_log import DialogueLog
from hakotui.runs.formats.json_array import JsonArrayLog
from hakotui.runs.formats.json_lines import JsonLinesLog
from hakotui.runs.formats.location import ARTIFACTS, REPORT, RunLocation
from hakotui.runs.formats.recording import Recording
from hakotui.runs.formats.report_text import ReportText
from hakotui.runs.formats.results import ResultsFile
from hakotui.runs.formats.source import OtherFormatError, TurnSource

Format = type[TurnSource[Any]]

# Fullest first: the first that reads whole says which turns there are, and those after it fill in
# what it lacks. A file under another name is offered to them in reverse, the most particular first.
FORMATS: tuple[Format, ...] = (
    JsonArrayLog,
    JsonLinesLog,
    CsvIndex,
    Recording,
    ResultsFile,
    DialogueLog,
)
# A report is read only as a file of its own: beside a log, it would say everything again.
EVERY_FORMAT: tuple[Format, ...] = (*FORMATS, ReportText)
RUN_FILES = tuple(each.file_name for each in FORMATS if each.has_gates)
GROWING_FILES = frozenset(each.file_name for each in FORMATS if each.grows)
_FOLDER_ITSELF = "."
_EXPORTED_TURNS = "turns.csv"  # of `hakotui report`
_REPORTS = (REPORT, "CONVERSATION_REPORT.md")
_REPORT_TITLE = re.compile(r"#\s*GM[ -]2\s*(x|×)\s*2".encode())
_REPORT_NAME = re.compile(r"(?is).*(report|レポート|報告).*\.md")
_KEY = re.compile(rb'[{,]\s*"([^"\\]{1,100})"\s*:')
_EVENT = re.compile(rb'[{,]\s*"event(?:_type)?"\s*:\s*"([^"\\]*)"')
_FOREIGN_LOG = msg(
    "not a run: its records are another program's events, not turns; a turn log has one record "
    "for each turn, with fields such as parsed_speech or allowed"
)


def file_stamps(location: RunLocation) -> dict[str, Stamp]:
    """Of the run's files that exist, by their usual names.

    With none, the runner's reports or the folder itself tell when the run last changed.
    """
    folder = location.path
    if location.read_as:
        stamp = stamp_of(folder)
        return {location.read_as: stamp} if stamp else {}
    names = (each.file_name for each in FORMATS if each.has_gates == location.has_gates)
    stamps = _stamps_in(folder, names) or _stamps_in(folder, _REPORTS)
    return stamps | _stamps_in(folder, [ARTIFACTS]) or _stamps_in(folder, [_FOLDER_ITSELF])


def visible_names(folder: Path) -> tuple[str, ...]:
    with suppress(OSError):
        return tuple(sorted(name for name in os.listdir(folder) if not name.startswith(".")))
    return ()


def location_of_folder(folder: Path, names: Collection[str]) -> RunLocation | None:
    """What the folder is, given the visible names in it; `None` if it has no turns of its own."""
    present = [each for each in FORMATS if each.file_name in names]
    for kind in present:
        if _refusal_of(kind, folder / kind.file_name) is None:
            return RunLocation(folder, has_gates=kind.has_gates)
    if any(kind.has_gates for kind in present) or _EXPORTED_TURNS in names:
        return None
    # Not started yet, or half copied; unless it is only a folder in which runs are kept.
    report = folder / _REPORTS[0]
    is_named_as_run = folder.name.startswith(RUN_PREFIX)
    if is_named_as_run or (report.name in names and _is_runners_report(report, stamp_of(report))):
        has_subfolder = any(os.path.isdir(folder / name) for name in names if name != ARTIFACTS)
        return None if has_subfolder else RunLocation(folder)
    return None


def location_of_file(path: Path) -> RunLocation:
    """For a file that the user named. Raises `InputError` if it is of no format."""
    for kind in FORMATS:
        if kind.file_name == path.name:
            error = _refusal_of(kind, path)
            if error is None:
                return RunLocation(path.parent, has_gates=kind.has_gates)
            if not isinstance(error, OtherFormatError):
                raise InputError(error.problem, path, error.line)
    head = _head_of(path)
    if ReportText.recognises(path, head):
        return _report_at(path)
    for kind in reversed(FORMATS):
        if kind.recognises(path, head):
            if kind in (JsonArrayLog, JsonLinesLog) and _is_foreign_log(path):
                raise InputError(_FOREIGN_LOG, path)
            return RunLocation(path, kind.file_name, kind.has_gates)
    problem = msg("not a run; give a run directory or one of {files}", files=listed(RUN_FILES))
    raise InputError(problem, path)


def lone_log(path: Path) -> RunLocation | InputError | None:
    """For a file that a search came upon: the log that it is, or why a likely one does not read."""
    if path.suffix.lower() != ".json" or path.name == DialogueLog.file_name:
        return None
    error = _why_not_found(path, stamp_of(path))
    if error is None:
        return RunLocation(path, DialogueLog.file_name, has_gates=False)
    return None if isinstance(error, OtherFormatError) else error


def reports_in(folder: Path, names: Collection[str]) -> list[RunLocation]:
    """For a folder in which no run or log was found: the Markdown files that are called reports."""
    if _EXPORTED_TURNS in names:
        return []
    paths = (folder / name for name in sorted(names) if _REPORT_NAME.fullmatch(name))
    return [_report_at(path) for path in paths if (stamp := stamp_of(path)) and stamp.size]


def why_passed_over(folder: Path, names: Collection[str]) -> Words:
    """For a folder in which nothing was found, at any depth."""
    for kind in FORMATS:
        if kind.file_name in names and (error := _refusal_of(kind, folder / kind.file_name)):
            return msg("its {file}: {problem}", file=kind.file_name, problem=error.problem)
    return msg("a folder with no run or dialogue log in it") if names else msg("an empty folder")


def unreadable_files(folder: Path, names: Collection[str]) -> list[InputError]:
    """For a folder that is neither run nor log: the files that might have made it one."""
    errors = (
        _refusal_of(each, folder / each.file_name) for each in FORMATS if each.file_name in names
    )
    return [error for error in errors if error and not isinstance(error, OtherFormatError)]


def _report_at(path: Path) -> RunLocation:
    return RunLocation(path, REPORT, has_gates=False, folders_in_name=1)


def _stamps_in(folder: Path, names: Iterable[str]) -> dict[str, Stamp]:
    return {name: stamp for name in names if (stamp := stamp_of(f"{folder}/{name}"))}


def _refusal_of(kind: Format, path: Path) -> InputError | None:
    return _cached_refusal(kind, path, stamp_of(path))


@lru_cache(maxsize=4096)
def _cached_refusal(kind: Format, path: Path, _stamp: Stamp | None) -> InputError | None:
    return kind.why_not_this_format(path)


@lru_cache(maxsize=16384)
def _why_not_found(path: Path, _stamp: Stamp | None) -> InputError | None:
    return DialogueLog.why_not_found(path)


def _is_foreign_log(path: Path) -> bool:
    """By its first records: they are events of several kinds, or say nothing of a turn."""
    start = _head_of(path, SAMPLE_BYTES)
    keys = {key.decode(errors="replace") for key in _KEY.findall(start)}
    return len(set(_EVENT.findall(start))) > 1 or not tells_of_a_turn(keys)


@lru_cache(maxsize=4096)
def _is_runners_report(path: Path, _stamp: Stamp | None) -> bool:
    with suppress(InputError):
        return bool(_REPORT_TITLE.match(_head_of(path)))
    return False


def _head_of(path: Path, length: int = 4096) -> bytes:
    file = Utf8File(path)
    return file.read(file.start, length).lstrip()
