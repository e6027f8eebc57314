"""A line with one coloured cell per turn, around the cursor."""

from collections.abc import Sequence
from itertools import groupby

from hakotui.runs.run import Row
from hakotui.tui.widgets.shown_turn import FLAG
from hakotui.tui.widgets.styled_text import Span
from hakotui.tui.widgets.styled_view import Line, StyledView
from hakotui.tui.widgets.turn_cells import outcome_mark


class Timeline(StyledView, can_focus=False):
    DEFAULT_CSS = "Timeline { height: 1; padding: 0 1; overflow-y: hidden; }"

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[Row] = ()
        self._cursor = 0
        self._drawn: dict[int, list[Span]] = {}  # by width

    def show(self, rows: Sequence[Row], cursor: int) -> None:
        self._rows, self._cursor, self._drawn = rows, cursor, {}
        self.repaint_changes()

    def line_at(self, y: int) -> Line:
        width = self.size.width
        if width not in self._drawn:
            stretches = groupby(self._cells(width), lambda cell: cell[1])
            self._drawn[width] = [("".join(s for s, _ in same), tone) for tone, same in stretches]
        return self._drawn[width], False

    def _cells(self, width: int) -> list[Span]:
        rows = self._rows
        cells: list[Span] = []
        at = 0
        # Half a line on either side of the cursor, or more on one side near an end.
        first = max(min(self._cursor - width // 2, len(rows) - width) - 1, 0)
        for index in range(first, min(first + width + 2, len(rows))):
            if cells and rows[index].session != rows[index - 1].session:
                cells.append((" ", ""))
            symbol, word, tone = outcome_mark(rows[index].outcome)
            if not word and rows[index].outcome.flags:
                symbol, tone = FLAG, "fail"
            if index == self._cursor:
                at, tone = len(cells), f"{tone} reverse bold"
            cells.append((symbol, tone))
        start = max(min(at - width // 2, len(cells) - width), 0)
        return cells[start : start + width]
