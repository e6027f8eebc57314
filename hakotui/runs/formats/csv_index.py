"""Reading `examples_index.csv`, in all its layouts."""

from collections.abc import Collection, Iterator
from itertools import islice
from operator import getitem, itemgetter
from pathlib import Path
from typing import Any

import msgspec

from hakotui.base.csv_text import Table
from hakotui.base.errors import BadValueError, InputError, cause_of
from hakotui.base.messages import msg
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import (
    PROSE_FIELDS,
    coerce,
    keys_by_field,
    normalise,
    tells_of_a_turn,
    turn_from,
)
from hakotui.runs.formats.location import CSV
from hakotui.runs.formats.source import Batch, Span, TurnSource, offset_and_length, span_of
from hakotui.runs.turn import PREVIEW_LENGTH, Turn

_PREVIEWED = ("parsed_speech", "final_speech", "parsed_thought", "raw_speech")
# The runner fills these two columns for every turn that spoke, so an empty cell there is silence.
_UNKNOWN_IF_EMPTY = PROSE_FIELDS - {"parsed_speech", "final_speech"}
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 2000, 100

# The runner leaves out rows with no denial, violation, stall or retry; this is such a row.
_QUIET_ROW = {
    **dict.fromkeys(("retry_steps", "repair_steps"), 0),
    **dict.fromkeys(("format_break_type", "repair_method"), "NONE"),
    **dict.fromkeys(("addressing_violation_raw", "addressing_violation_final"), False),
    **dict.fromkeys(("give_up", "silent_correction", "suggest_retry", "hard_deny"), False),
    **dict.fromkeys(("preflight_retry_suggested", "preflight_retry_executed"), False),
    "preflight_triggered": False,
    "stall_score": 0.0,
    "repaired": False,
    "allowed": True,
    "total_generation_calls": 1,
}


class CsvIndex(TurnSource[Span]):
    file_name = CSV
    lists_every_turn = False

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self._table = Table(path, _is_header, msg("turn_number, and session_id or condition"))
        if not tells_of_a_turn(list(filter(None, self._table.columns))):
            problem = msg(
                "not a run: no column says what a turn said or what the GM answered, "
                "as parsed_speech or allowed do"
            )
            raise InputError(problem, path)
        self._lost_lines = 0
        self._whole_row = self._batch_row = _RowReader(self._table.columns)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() in (".csv", ".tsv", ".txt")

    def read_only(self, fields: Collection[str]) -> None:
        self._batch_row = _RowReader(self._table.columns, fields)

    @property
    def lost_at_most(self) -> int:
        return self._lost_lines  # one stray quote swallows the rows after it

    def quiet_fields(self) -> dict[str, Any]:
        """What is known of a turn that has no row, for the columns that this layout has."""
        return {name: value for name, value in _QUIET_ROW.items() if name in self._whole_row.fields}

    def batches(self) -> Iterator[Batch[Span]]:
        size = max(self._table.source.size(), 1)
        rows = self._table.rows()
        while some := list(islice(rows, 64)):
            batch: list[tuple[Turn, Span]] = []
            for row in some:
                try:
                    if row.problem:
                        raise BadValueError(row.problem)
                    turn = self._batch_row.turn(row.cells)
                    batch.append((turn, span_of(row.offset, row.end - row.offset)))
                    if turn.bad_values:
                        self.note_bad_values(turn, row.line)
                except ValueError as error:
                    if row.ends_file_early:
                        self.unfinished = True
                    else:
                        self.damage.add(InputError(cause_of(error), self.path, row.line))
                        self._lost_lines += row.line_count
            self.progress = some[-1].end / size
            yield batch

    def record(self, reference: Span) -> dict[str, Any]:
        return self._table.named(self._table.cells_at(*offset_and_length(reference)))

    def turn(self, reference: Span) -> Turn:
        cells = self._table.cells_at(*offset_and_length(reference))
        if len(cells) < len(self._table.columns):
            raise BadValueError(msg("the row is no longer there"))
        return self._whole_row.turn(cells)


class _RowReader:
    def __init__(self, columns: list[str], only: Collection[str] | None = None) -> None:
        found = keys_by_field(tuple(columns)).items()
        self.fields = {name: column for name, column in found if only is None or name in only}
        # Two at least, a turn's number and its session, so this gives a tuple.
        self._wanted = itemgetter(*map(columns.index, self.fields.values()))
        self._texts = [name for name in _PREVIEWED if name in self.fields]
        self._readers = [_Column(name) for name in self.fields]

    def turn(self, cells: list[str]) -> Turn:
        wanted = self._wanted(cells)
        try:
            values = dict(zip(self.fields, map(getitem, self._readers, wanted), strict=True))
            turn = normalise(msgspec.convert(values, Turn), values)
        except (ValueError, msgspec.ValidationError):  # field by field, to find which
            texts = map(_cell_text, self.fields, wanted)
            turn = turn_from(dict(zip(self.fields.values(), texts, strict=True)))
        if turn.allowed is None and "allowed" in self.fields:
            raise BadValueError(msg("allowed is blank"))
        if "move_validity" in self.fields and not turn.move_validity:
            is_bad = any(bad.field == "move_validity" for bad in turn.bad_values)
            turn.move_validity = None if is_bad else "no move"
        for name in self._texts:
            # One short of the limit too: a line end or a space in it may have been dropped.
            if PREVIEW_LENGTH - 1 <= len(getattr(turn, name) or "") <= PREVIEW_LENGTH:
                turn.text_cut = True
        return turn


class _Column(dict[str, Any]):
    """Cell text to value. Most columns hold a few values over and over, so it remembers them."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __missing__(self, cell: str) -> Any:
        value = coerce(self._name, _cell_text(self._name, cell))
        if len(self) >= _MOST_REMEMBERED:
            self.clear()  # ids and seeds move on
        if len(cell) <= _LONGEST_REMEMBERED:
            self[cell] = value
        return value


def _cell_text(field: str, cell: str) -> str | None:
    """A CSV has no null, and its line ends are those of the program that last saved it."""
    return cell.replace("\r\n", "\n") if cell or field not in _UNKNOWN_IF_EMPTY else None


def _is_header(names: set[str]) -> bool:
    return bool(names & {"turn", "turn_number"} and names & {"session_id", "condition"})
