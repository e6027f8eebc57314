"""CSV in which users' text stays text: for a spreadsheet, or tidy for pandas and R as well."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from hakotui.base.messages import Message, english
from hakotui.language.terminal import visible

_LONGEST_CELL = 32_000  # Excel breaks the row at 32,767
_FORMULA = re.compile(r"\s*[=+\-@].*", re.DOTALL)
_FORMULA_OR_VALUE = re.compile(r"\s*([=+\-@].*|\d[\d\s.,:/%eE+-]*|true|false)", re.DOTALL | re.I)

Rows = Iterable[Iterable[Any]]


def spreadsheet_csv(header: Sequence[str], rows: Rows) -> bytes:
    """Text that Excel would run, or turn into a number, date or truth value, gets a leading `'`."""
    return _csv(header, rows, _FORMULA_OR_VALUE)


def tidy_csv(header: Sequence[str], rows: Rows) -> bytes:
    """`None` is an empty cell. Only text that is a formula gets a leading `'`."""
    return _csv(header, rows, _FORMULA)


def _csv(header: Sequence[str], rows: Rows, misread: re.Pattern[str]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([_cell(value, misread) for value in row] for row in rows)
    # Without the byte-order mark Excel assumes Shift_JIS.
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any, misread: re.Pattern[str]) -> Any:
    if isinstance(value, list):
        value = " | ".join(map(english, value))
    elif isinstance(value, Message):
        value = english(value)
    if not isinstance(value, str):
        return value
    text = visible(value)
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]}… ({len(text) - _LONGEST_CELL} more characters)"
    return "'" + text if misread.fullmatch(unicodedata.normalize("NFKC", text)) else text
