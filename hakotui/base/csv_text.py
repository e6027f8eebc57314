"""CSV as spreadsheets save it: any common delimiter, a title above the header, blank rows."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import NOT_TEXT, Utf8File
from hakotui.base.limits import MAX_RECORD_BYTES, RECORD_TOO_LARGE
from hakotui.base.messages import Words, msg, plural
from hakotui.base.values import field_name

_DELIMITERS = ",\t;"
_HEADER_SEARCH_LINES = 50

csv.field_size_limit(MAX_RECORD_BYTES)


class CutHeaderError(InputError):
    """The file stops before its header does, as one that is being written may."""


@dataclass(slots=True)
class TableRow:
    line: int
    line_count: int
    offset: int
    end: int
    cells: list[str]
    problem: Words | None
    has_wrong_width: bool  # that is its only problem
    ends_file_early: bool  # the file stops inside this row, or before its line end


class Table:
    """`is_header` recognises the header by its normalised names; `wanted` describes it."""

    def __init__(self, path: Path, is_header: Callable[[set[str]], bool], wanted: Words) -> None:
        self.source = Utf8File(path)
        self._position = self.source.start
        self._problem: Words | None = None
        self._at_open_end = False
        line = ""
        for number, line in enumerate(islice(self._lines(), _HEADER_SEARCH_LINES), 1):
            for delimiter in _DELIMITERS:
                names = [field_name(cell) for cell in _split(line, delimiter)]
                if is_header(set(names)):
                    self.delimiter, self.columns = delimiter, names
                    self._first_line, self._first_offset = number + 1, self._position
                    self._check_header(number)
                    return
        cut = self._position - self.source.start == len(line.encode()) and "\n" not in line
        problem = msg("found no header row with {columns}", columns=wanted)
        raise (CutHeaderError if cut else InputError)(problem, path)

    def _check_header(self, line: int) -> None:
        while not self.columns[-1]:
            self.columns.pop()
        for name in self.columns:
            if name and self.columns.count(name) > 1:
                problem = msg("column {name} appears twice; remove one", name=name)
                raise InputError(problem, self.source.path, line)

    def _lines(self) -> Iterator[str]:
        self._at_open_end = False
        for data, end in self.source.lines(self._position):
            if data is None:
                self._position, self._problem = end, RECORD_TOO_LARGE
                yield "?\n"
                continue
            # Excel on a Mac ends rows with a bare CR, and lines within a cell with LF.
            for line in data.splitlines(keepends=True):
                self._position += len(line)
                self._at_open_end = not line.endswith((b"\n", b"\r"))
                try:
                    text = line.decode()
                except UnicodeDecodeError:
                    self._problem, text = NOT_TEXT, line.decode(errors="replace")
                yield text
        self._at_open_end = True

    def rows(self) -> Iterator[TableRow]:
        self._position = self._first_offset
        reader = csv.reader(self._lines(), delimiter=self.delimiter, skipinitialspace=True)
        width = len(self.columns)
        while True:
            offset, lines_before, self._problem = self._position, reader.line_num, None
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cause = str(error).split(" - ")[0]  # the rest is advice to a programmer
                cells, self._problem = ["?"], msg("not valid CSV ({cause})", cause=cause)
            if not any(map(str.strip, cells)):
                continue
            fits = len(cells) >= width and not any(map(str.strip, cells[width:]))
            if has_wrong_width := not (self._problem or fits):
                self._problem = plural(
                    "row has {count} cell, the header has {width}",
                    "row has {count} cells, the header has {width}",
                    len(cells),
                    width=width,
                )
            yield TableRow(
                self._first_line + lines_before,
                reader.line_num - lines_before,
                offset,
                self._position,
                cells,
                self._problem,
                has_wrong_width,
                self._at_open_end,
            )

    def named(self, cells: list[str]) -> dict[str, str]:
        return {name: cell for name, cell in zip(self.columns, cells, strict=False) if name}

    def cells_at(self, offset: int, length: int) -> list[str]:
        return _split(self.source.read(offset, length).decode(errors="replace"), self.delimiter)


def _split(text: str, delimiter: str) -> list[str]:
    try:
        lines = io.StringIO(text, newline="\n")
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
