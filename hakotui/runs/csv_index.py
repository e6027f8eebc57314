"""Reading `examples_index.csv`, in all its layouts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.table import Table
from hakotui.runs.records import field_for, turn_fields, turn_from
from hakotui.runs.turn import Turn
from hakotui.runs.turn_file import Batch, TurnFile

PREVIEW_LENGTH = 50

# The runner leaves out rows with no denial, violation, stall or retry; this is such a row.
_QUIET_ROW = {
    **dict.fromkeys(("retry_steps", "repair_steps", "stall_score"), 0),
    **dict.fromkeys(("format_break_type", "repair_method"), "NONE"),
    **dict.fromkeys(("addressing_violation_raw", "addressing_violation_final"), False),
    **dict.fromkeys(("give_up", "silent_correction", "suggest_retry", "hard_deny"), False),
    **dict.fromkeys(("preflight_retry_suggested", "preflight_retry_executed"), False),
    "preflight_triggered": False,
    "repaired": False,
    "allowed": True,
    "total_generation_calls": 1,
}


class CsvIndex(TurnFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._table = Table(path, _is_header, "turn_number, and session_id or condition")
        self._lost_lines = 0

    @property
    def lost_at_most(self) -> int:
        return self._lost_lines  # one stray quote swallows the rows after it

    def quiet_fields(self) -> dict[str, Any]:
        """What is known of a turn that has no row, for the columns that this layout has."""
        logged = {field_for(column)[0] for column in self._table.columns}
        return turn_fields({name: value for name, value in _QUIET_ROW.items() if name in logged})

    def batches(self) -> Iterator[Batch]:
        size = max(self._table.source.size(), 1)
        columns = [(i, name) for i, name in enumerate(self._table.columns) if field_for(name)[0]]
        rows = self._table.rows()
        while some := list(islice(rows, 64)):
            batch: Batch = []
            for row in some:
                try:
                    if row.problem:
                        raise ValueError(row.problem)
                    turn = _turn_of({name: row.cells[index] for index, name in columns})
                    batch.append((turn, row.offset, row.end - row.offset))
                except ValueError as error:
                    if row.ends_file_early:
                        self.unfinished = True
                    else:
                        self.damage.add(InputError(str(error), self.path, row.line))
                        self._lost_lines += row.line_count
            self.progress = some[-1].end / size
            yield batch

    def record(self, offset: int, length: int) -> dict[str, Any]:
        return self._table.read_row(offset, length)

    def turn(self, offset: int, length: int) -> Turn:
        return _turn_of(self.record(offset, length))


def _is_header(names: set[str]) -> bool:
    return bool(names & {"turn", "turn_number"} and names & {"session_id", "condition"})


def _turn_of(cells: dict[str, str]) -> Turn:
    turn = turn_from(cells)
    if "allowed" in cells and turn.allowed is None:
        raise ValueError("allowed is blank")
    if "move_validity" in cells:
        turn.move_validity = turn.move_validity or "no move"
    texts = (turn.parsed_speech, turn.parsed_thought, turn.raw_speech)
    turn.text_cut = any(
        text and PREVIEW_LENGTH - 1 <= len(text) <= PREVIEW_LENGTH for text in texts
    )
    return turn
