"""Queries that users bring: lines on standard input, and labelled files in JSON lines or CSV."""

import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hakotui.base.csv_text import Table
from hakotui.base.errors import InputError
from hakotui.base.files import NOT_TEXT, decode_text, detect_encoding, read_text
from hakotui.base.json_records import LINES_SUFFIXES, is_json, json_lines, json_records
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES, RECORD_TOO_LARGE
from hakotui.base.messages import msg
from hakotui.base.values import field_name
from hakotui.matcher.labels import Case, Label, Truth
from hakotui.matcher.result import Objects
from hakotui.matcher.samples import Sample
from hakotui.matcher.terms import clean
from hakotui.runs.formats.world_files import world_from

_STDIN = msg("standard input")
_ONE_A_LINE = msg("write one {shape} a line", shape='{"query": "…", "world": ["…"]}')
_NO_OBJECT = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "na", "-"})
_Records = Iterator[tuple[int | None, Any]]  # each with its line, if it has one of its own


def read_queries(stream: io.BufferedReader, world: Objects | None) -> Iterator[tuple[str, Objects]]:
    """Each query with its objects, as it arrives, so that a script can wait for each answer."""
    source = str(_STDIN)
    for line, value in json_lines(_stream_lines(stream, source), source, _ONE_A_LINE):
        try:
            record = _as_record(value)
            yield _query_of(record), _objects_of(record, world)
        except (InputError, JsonError) as error:
            raise InputError(error.message, source, line) from None


def read_labelled(path: Path, world: Objects | None) -> list[Case]:
    """`world` serves the cases that list none. Raises `InputError` at the first bad case."""
    cases = []
    for number, (line, value) in enumerate(_file_records(path), 1):
        try:
            cases.append(_case_of(_as_record(value), world))
        except (InputError, JsonError) as error:
            in_array = msg("item {number}: {problem}", number=number, problem=error)
            raise InputError(error.message if line else in_array, path, line) from None
    return cases


def _stream_lines(stream: io.BufferedReader, source: str) -> Iterator[str]:
    if detect_encoding(stream.peek()).startswith(("utf_16", "utf_32")):
        yield from decode_text(stream.read(MAX_DOCUMENT_BYTES), source).split("\n")
        return
    for number, data in enumerate(iter(lambda: stream.readline(MAX_RECORD_BYTES + 1), b""), 1):
        if len(data) > MAX_RECORD_BYTES:
            raise InputError(RECORD_TOO_LARGE, source, number)
        try:
            text = decode_text(data, source)
        except InputError:
            raise InputError(NOT_TEXT, source, number) from None
        yield from text.rstrip("\r\n").split("\n")


def _as_record(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(msg("not a JSON object; {mend}", mend=_ONE_A_LINE))
    return {field_name(key): item for key, item in value.items()} | value


def _file_records(path: Path) -> _Records:
    text = read_text(path)
    if is_json(text) or not text.strip() or path.suffix.lower() in (".json", *LINES_SUFFIXES):
        yield from json_records(text, path)
    else:
        table = Table(path, {"query", "expected"}.issubset, msg("the columns query and expected"))
        for row in table.rows():
            # Spreadsheets leave out a last empty cell, and here that is a common one.
            is_short = len(row.cells) == len(table.columns) - 1 and not row.ends_file_early
            if row.problem and not (is_short and row.has_wrong_width):
                raise InputError(
                    msg("{problem}; mend the row", problem=row.problem), path, row.line
                )
            cells = table.named([*row.cells, ""])
            if field_name(cells["query"]) != "query" or field_name(cells["expected"]) != "expected":
                yield row.line, {name: cell.strip() for name, cell in cells.items()}


def _query_of(record: dict[str, Any]) -> str:
    query = record.get("query")
    if not isinstance(query, str):
        raise InputError(msg('"query" is missing or not text; give the phrase to match'))
    return query


def _objects_of(record: dict[str, Any], given: Objects | None) -> Objects:
    listed = record.get("world")
    if listed in (None, ""):
        if given is None:
            raise InputError(msg('has no "world"; list the objects there, or give --world FILE'))
        return given
    if isinstance(listed, str):
        listed = _names_in(listed)
    if (world := world_from(listed)) is None:
        raise InputError(msg('"world" is not a list of names; write it as ["…", "…"]'))
    return Objects.of(world)


def _names_in(cell: str) -> Any:
    """A JSON list, or names joined by `|` as the runner's CSV joins lists."""
    if cell.startswith("["):
        return parse_json(cell)
    if "|" not in cell and re.search("[,、;\n]", cell):
        raise InputError(msg('"world" has no | between its names; write it as a|b|c'))
    return [name for part in cell.split("|") if (name := part.strip())]


def _case_of(record: dict[str, Any], world: Objects | None) -> Case:
    query, objects = _query_of(record), _objects_of(record, world)
    if not query.strip():
        raise InputError(msg('"query" is empty; give the phrase to match'))
    if "expected" not in record or not isinstance(expected := record["expected"], str | None):
        raise InputError(msg('"expected" is missing or not text; give an object, or null for none'))
    label = Label(is_absent=True)
    if expected is not None:
        same = [name for name in objects.names if clean(name) == clean(expected)]
        if same:
            label = Label(expected if expected in same else same[0])
        elif expected.strip().lower() not in _NO_OBJECT:
            raise InputError(
                msg('"expected" is {name}, which is not in its world; mend one', name=expected[:40])
            )
    kind = unicodedata.normalize("NFKC", str(record.get("kind") or "")).strip().casefold()
    sample = Sample(query, objects, "labelled file")
    return Case(sample, Truth(label, "labelled file"), kind or None)
