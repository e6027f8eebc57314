"""A sample as a CSV sheet for someone to fill in, and that sheet read back."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from hakotui.base.csv_text import Table, TableRow
from hakotui.base.errors import InputError
from hakotui.base.files import NOT_TEXT
from hakotui.base.messages import listed, msg
from hakotui.base.storage import write_atomically
from hakotui.labelling.sample import Card
from hakotui.labelling.store import NO, UNSURE, YES
from hakotui.language.csv_table import spreadsheet_csv

# Each answer, and the other ways in which people and spreadsheets write it.
SPELLINGS: Mapping[str, Collection[str]] = {
    YES: ("yes", "true", "はい", "○", "〇", "◯"),
    NO: ("no", "false", "いいえ", "×", "ん"),  # an IME turns a typed n into ん
    UNSURE: ("unsure", "不明", "わからない", "△"),
}
_ID_START = "t"  # or a spreadsheet would take an id such as 12e4 for a number


def sheet_csv(cards: Iterable[Card], context: str = "context") -> bytes:
    """`context` heads the column between the id and the text."""
    rows = ([_ID_START + card.id, card.context, card.text, ""] for card in cards)
    return spreadsheet_csv(["id", context, "text", "answer"], rows)


def write_sheet(path: Path, cards: Iterable[Card], context: str = "context") -> None:
    """Never over a different file."""
    data = sheet_csv(cards, context)
    if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data):
        raise InputError(msg("exists, and may hold labels; move it or choose another name"), path)
    write_atomically(path, data)


def read_sheet(
    path: Path, drawn: Collection[str], spellings: Mapping[str, Collection[str]] = SPELLINGS
) -> dict[str, str]:
    """The answers by id, without the rows left empty. Any fault refuses the whole sheet."""
    table = Table(path, {"id", "answer"}.issubset, msg("id and answer"))
    meanings = {each: answer for answer, others in spellings.items() for each in (answer, *others)}
    answers: dict[str, str] = {}
    for row in table.rows():
        cells = table.named(row.cells)
        if row.problem and not _is_harmless(row, len(table.columns), cells.get("answer", "")):
            raise InputError(row.problem, path, row.line)
        if not (written := _plain(cells.get("answer", ""))):
            continue
        if written not in meanings:
            problem = msg(
                'the answer "{answer}" is none of {answers}; correct it, or leave it empty',
                answer=cells["answer"][:40],
                answers=listed(spellings),
            )
            raise InputError(problem, path, row.line)
        shown = _plain(cells.get("id", "")).removeprefix(_ID_START)
        if shown not in drawn:
            problem = msg(
                'the id "{id}" was not drawn for this question; '
                "is the sheet of another one, or has its wording changed?",
                id=cells.get("id", "")[:40],
            )
            raise InputError(problem, path, row.line)
        if answers.setdefault(shown, meanings[written]) != meanings[written]:
            problem = msg("this id has another answer further up; keep one")
            raise InputError(problem, path, row.line)
    if not answers:
        problem = msg(
            "has no answer yet; write one of {answers} in the answer column",
            answers=listed(spellings),
        )
        raise InputError(problem, path)
    return answers


def _is_harmless(row: TableRow, width: int, answer: str) -> bool:
    if row.problem is NOT_TEXT:  # the texts are not read back, so a spreadsheet may garble them
        return len(row.cells) == width and "\ufffd" not in answer
    # Some programs leave out a row's last cell when it is empty.
    return row.has_wrong_width and len(row.cells) < width and not row.ends_file_early


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().removeprefix("'").lower()
