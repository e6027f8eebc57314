"""A list of turns. Their text is read off the screen's thread, and shows when it arrives."""

from collections.abc import Callable, Sequence
from functools import partial

from hakotui.errors import InputError
from hakotui.runs.run import Row, Run
from hakotui.tui.widgets import turn_cells
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.styled_text import Span, Text, styled

_READ_AHEAD = 3  # rows on either side of a painted one, so that scrolling shows no blanks


class TurnList(RowList[Row]):
    def __init__(self, *, id: str, has_note: Callable[[Row], object] = lambda _: False) -> None:
        super().__init__(
            turn_cells.COLUMNS, self._cells_of, lambda row: row.key, empty="No turns.", id=id
        )
        self._run: Run | None = None
        self._has_note = has_note
        self._previews = Loader[list[Span]](self, self._previews_loaded)
        self._drawn_waiting: set[Row] = set()  # drawn before their own preview had come

    def _previews_loaded(self) -> None:
        waiting, self._drawn_waiting = self._drawn_waiting, set()
        if waiting:
            self.redraw_where(waiting.__contains__)

    def show_turns(self, run: Run, rows: Sequence[Row], *, cursor: int | None = None) -> None:
        self._run = run
        self.show(rows, cursor=cursor)

    def move_to(self, index: int) -> None:
        super().move_to(index)
        for row in self.items[max(self.cursor - _READ_AHEAD, 0) : self.cursor + _READ_AHEAD + 1]:
            self._preview_of(row)

    def _cells_of(self, row: Row) -> list[Text]:
        assert self._run is not None
        has_note = bool(self._has_note(row))
        if not self._previews.is_current(row.key, row):
            self._drawn_waiting.add(row)
        return turn_cells.cells(self._run, row, self._preview_of(row), has_note=has_note)

    def _preview_of(self, row: Row) -> Text:
        assert self._run is not None
        load = partial(turn_cells.read_preview, self._run, row)
        preview = self._previews.get(row.key, load, version=row)
        if isinstance(preview, InputError):
            return styled(f"({preview.problem})", "dim")
        return preview or styled("…", "dim")
