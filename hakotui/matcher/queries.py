"""Queries that users bring: lines on standard input, and labelled files in JSON lines or CSV."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hakotui.base.csv_text import Table
from hakotui.base.errors import InputError
from hakotui.base.files import NOT_TEXT, decode_text, detect_encoding, read_text
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES, RECORD_TOO_LARGE
from hakotui.base.values import field_name
from hakotui.matcher.labels import Case, Label, Truth
from hakotui.matcher.result import Objects
from hakotui.matcher.samples import Sample
from hakotui.matcher.terms import clean
from hakotui.runs.formats.world_files import world_from

STDIN = "standard input"
_SHAPE = '{"query": "…", "world": ["…"]}'
_NO_OBJECT = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "na", "-"})
_Records = Iterator[tuple[int | None, dict[str, Any]]]


def read_queries(stream: io.BufferedReader, world: Objects | None) -> Iterator[tuple[str, Objects]]:
    """As they arrive, so that a script can wait for each answer."""
    for line, record in _json_lines(_stream_lines(stream), STDIN):
        try:
            yield _query_of(record), _objects_of(record, world)
        except ValueError as error:
            raise InputError(str(error), STDIN, line) from None


def read_labelled(path: Path, world: Objects | None) -> list[Case]:
    cases = []
    for number, (line, record) in enumerate(_file_records(path), 1):
        try:
            cases.append(_case_of(record, world))
        except ValueError as error:
            raise InputError(f"{'' if line else f'item {number}: '}{error}", path, line) from None
    return cases


def _stream_lines(stream: io.BufferedReader) -> Iterator[str]:
    if detect_encoding(stream.peek()).startswith(("utf_16", "utf_32")):
        yield from decode_text(stream.read(MAX_DOCUMENT_BYTES), STDIN).split("\n")
        return
    for number, data in enumerate(iter(lambda: stream.readline(MAX_RECORD_BYTES + 1), b""), 1):
        if len(data) > MAX_RECORD_BYTES:
            raise InputError(RECORD_TOO_LARGE, STDIN, number)
        try:
            text = decode_text(data, STDIN)
        except InputError:
            raise InputError(NOT_TEXT, STDIN, number) from None
        yield from text.rstrip("\r\n").split("\n")


def _json_lines(lines: Iterable[str], place: Path | str) -> _Records:
    for number, line in enumerate(lines, 1):
        if text := line.strip().removeprefix("\ufeff").strip("\x1a"):
            try:
                yield number, _as_record(parse_json(text))
            except ValueError as error:
                raise InputError(f"{error}; write one {_SHAPE} a line", place, number) from None


def _as_record(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return {field_name(key): item for key, item in value.items()} | value


def _file_records(path: Path) -> _Records:
    text = read_text(path)
    start = text.lstrip()[:1]
    if start == "[":
        try:
            items = parse_json(text)
        except JsonError as error:
            raise InputError(str(error), path, error.line) from None
        yield from ((None, _as_record(item) if isinstance(item, dict) else {}) for item in items)
    elif start in ("{", "") or path.suffix.lower() in (".jsonl", ".ndjson"):
        yield from _json_lines(text.split("\n"), path)
    else:
        table = Table(path, {"query", "expected"}.issubset, "the columns query and expected")
        for row in table.rows():
            # Spreadsheets leave out a last empty cell, and here that is a common one.
            is_short = len(row.cells) == len(table.columns) - 1 and not row.ends_file_early
            if row.problem and not (is_short and row.has_wrong_width):
                raise InputError(f"{row.problem}; mend the row", path, row.line)
            cells = table.named([*row.cells, ""])
            if field_name(cells["query"]) != "query" or field_name(cells["expected"]) != "expected":
                yield row.line, {name: cell.strip() for name, cell in cells.items()}


def _query_of(record: dict[str, Any]) -> str:
    query = record.get("query")
    if not isinstance(query, str):
        raise ValueError('"query" is missing or not text; give the phrase to match')
    return query


def _objects_of(record: dict[str, Any], given: Objects | None) -> Objects:
    listed = record.get("world")
    if listed in (None, ""):
        if given is None:
            raise ValueError('has no "world"; list the objects there, or give --world FILE')
        return given
    if isinstance(listed, str):
        listed = _names_in(listed)
    if (world := world_from(listed)) is None:
        raise ValueError('"world" is not a list of names; write it as ["…", "…"]')
    return Objects.of(world)


def _names_in(cell: str) -> Any:
    """A JSON list, or names joined by `|` as the runner's CSV joins lists."""
    if cell.startswith("["):
        return parse_json(cell)
    if "|" not in cell and re.search("[,、;\n]", cell):
        raise ValueError('"world" has no | between its names; write it as a|b|c')
    return [name for part in cell.split("|") if (name := part.strip())]


def _case_of(record: dict[str, Any], world: Objects | None) -> Case:
    query, objects = _query_of(record), _objects_of(record, world)
    if not query.strip():
        raise ValueError('"query" is empty; give the phrase to match')
    if "expected" not in record or not isinstance(expected := record["expected"], str | None):
        raise ValueError('"expected" is missing or not text; give an object, or null for none')
    label = Label(is_absent=True)
    if expected is not None:
        same = [name for name in objects.names if clean(name) == clean(expected)]
        if same:
            label = Label(expected if expected in same else same[0])
        elif expected.strip().lower() not in _NO_OBJECT:
            raise ValueError(f'"expected" is {expected[:40]}, which is not in its world; mend one')
    kind = unicodedata.normalize("NFKC", str(record.get("kind") or "")).strip().casefold()
    sample = Sample(query, objects, "labelled file")
    return Case(sample, Truth(label, "labelled file"), kind or None)
