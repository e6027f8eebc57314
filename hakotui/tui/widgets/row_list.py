"""A table with a cursor that draws only the rows in view, however many there are."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from hakotui.base.messages import Words
from hakotui.report.styled_text import Span, Text, fit, styled, width_of, wrap
from hakotui.tui.widgets.text_view import Line, StyledView

Item = TypeVar("Item")


@dataclass(frozen=True)
class Column:
    title: Words
    width: int = 0  # 0 shares out the room that is left
    right: bool = False
    needs: int = 0  # hidden in a list narrower than this
    until: int = 10_000  # hidden in a list this wide or wider
    widest: int = 10_000  # for a share of the room, so that figures stay near their names
    shorten: Callable[[Text, int], Text] | None = None  # without it, a long text loses its end

    @property
    def fixed_width(self) -> int:
        """`width`, or more where the title needs it in the user's language."""
        return self.width and max(self.width, width_of(self.title))


class RowList(StyledView, Generic[Item], can_focus=True, inherit_bindings=False):
    """`cells` gives one text per column, or a single text that spans them all."""

    BINDINGS = [
        Binding("j,down", "move(1)", "Next row", show=False, id="down"),
        Binding("k,up", "move(-1)", "Previous row", show=False, id="up"),
        Binding("ctrl+d,pagedown", "page(1)", "Page down", show=False, id="page_down"),
        Binding("ctrl+u,pageup", "page(-1)", "Page up", show=False, id="page_up"),
        Binding("g,home", "edge(0)", "First row", show=False, id="first"),
        Binding("G,end", "edge(-1)", "Last row", show=False, id="last"),
        Binding("enter", "select", "Open", id="open"),
    ]
    DEFAULT_CSS = """
    RowList { height: 1fr; }
    RowList > .text--cursor { background: $foreground 7%; }
    RowList:focus > .text--cursor { background: $primary 28%; text-style: bold; }
    RowList:ansi > .text--cursor, RowList:ansi:focus > .text--cursor { background: transparent; }
    """

    @dataclass
    class RowMessage(Message):
        row_list: "RowList[Any]"
        item: Any

        @property
        def control(self) -> "RowList[Any]":
            return self.row_list

    class Highlighted(RowMessage):
        """The user moved the cursor. `show` and `move_to` send nothing."""

    class Selected(RowMessage):
        """The user pressed Enter on a row, or clicked it twice."""

    def __init__(
        self,
        columns: Sequence[Column],
        cells: Callable[[Item], Sequence[Text]],
        key: Callable[[Item], Hashable] = lambda item: item,
        *,
        empty: Words = "",
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self.columns, self.empty = columns, empty
        self.items: Sequence[Item] = ()
        self.cursor = 0
        # In place of `Highlighted`, which arrives only after the list has been painted alone.
        self.when_moved: Callable[[], None] | None = None
        self._cells, self._key = cells, key
        self._drawn: dict[tuple[int, int], list[Span]] = {}  # by row and width

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.cursor < len(self.items) else None

    @property
    def _header_height(self) -> int:
        return int(any(column.title for column in self.columns))

    @property
    def _page(self) -> int:
        return max(self.size.height - self._header_height, 1)

    def show(self, items: Sequence[Item], *, cursor: int | None = None) -> None:
        """Replace the rows. Unless told where to go, the cursor stays on its row and line."""
        current, before = self.current, self.cursor
        self.items, self._drawn = items, {}
        self.resize_canvas(len(items) + self._header_height)
        if cursor is None:
            kept = None if current is None else self.index_of(self._key(current))
            self.cursor = max(min(before if kept is None else kept, len(items) - 1), 0)
            if self.cursor != before and self.scroll_offset.y:
                self.scroll_at_once(self.scroll_offset.y + self.cursor - before)
            if self.cursor != before:
                self._reveal()
        else:
            self.move_to(cursor % len(items) if items else 0)
        self.repaint_changes()

    def redraw(self) -> None:
        """Ask for the cells of the rows in view again."""
        self._drawn = {}
        self.repaint_changes()

    def redraw_where(self, has_changed: Callable[[Item], bool]) -> None:
        """Ask again only for the cells of the items that have changed."""
        drawn = self._drawn.items()
        self._drawn = {
            place: spans for place, spans in drawn if not has_changed(self.items[place[0]])
        }
        self.repaint_changes()

    def index_of(self, key: Hashable) -> int | None:
        """Looks near the cursor first, where the row nearly always is."""
        items, start = self.items, max(min(self.cursor - 20, len(self.items)), 0)
        order = chain(range(self.cursor, len(items))[:1], range(start, len(items)), range(start))
        return next((index for index in order if self._key(items[index]) == key), None)

    def move_to(self, index: int) -> None:
        self.cursor = max(min(index, len(self.items) - 1), 0)
        self._reveal()
        self.repaint_changes()

    def _reveal(self) -> None:
        if self.size.height:
            top = min(max(self.scroll_offset.y, self.cursor - self._page + 1), self.cursor)
            self.scroll_at_once(min(top, max(len(self.items) - self._page, 0)))

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self._painted:  # the first paint comes before the message about the size
            self._reveal()
        return super().render_lines(crop)

    def on_resize(self) -> None:
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := self.index_at(offset.y)) is not None:
            self.move_to(index)
            self._announce_move()
            if event.chain == 2:
                self.action_select()

    def index_at(self, y: int) -> int | None:
        """The item on the y-th visible line."""
        index = y - self._header_height + self.scroll_offset.y
        return index if y >= self._header_height and index < len(self.items) else None

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)
        if self.items:
            self._announce_move()

    def _announce_move(self) -> None:
        if self.when_moved:
            self.when_moved()
        else:
            self.post_message(self.Highlighted(self, self.current))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._page)

    def action_edge(self, end: int) -> None:
        self.action_move(len(self.items) if end else -len(self.items))

    def action_select(self) -> None:
        if self.items:
            self.post_message(self.Selected(self, self.current))

    def line_at(self, y: int) -> Line:
        width, header = self.size.width, self._header_height
        if not self.items:
            lines = wrap(styled(self.empty, "dim"), width - 2)
            return [(" ", ""), *lines[y]] if y < len(lines) else (), False
        if y < header:
            titles = [styled(column.title, "dim bold") for column in self.columns]
            return [(" ", ""), *self._lay_out(titles, width)], False
        index = y - header + self.scroll_offset.y
        if index >= len(self.items):
            return (), False
        place = (index, width)
        if place not in self._drawn:
            if len(self._drawn) > 500:
                self._drawn = {}
            self._drawn[place] = self._lay_out(self._cells(self.items[index]), width)
        is_cursor = index == self.cursor
        # The bar shows the cursor where there is no colour.
        return [("▌", "primary") if is_cursor else (" ", ""), *self._drawn[place]], is_cursor

    def _lay_out(self, cells: Sequence[Text], whole_width: int) -> list[Span]:
        width = whole_width - 2  # less the cursor bar and the scrollbar
        if len(cells) == 1:
            return fit(cells[0], width)
        shown = [
            (column, cell, column.fixed_width)
            for column, cell in zip(self.columns, cells, strict=True)
            if column.needs <= whole_width < column.until
        ]
        spare = width + 1 - sum(fixed + 1 for _, _, fixed in shown)
        share = max(spare // max(sum(not fixed for _, _, fixed in shown), 1), 4)
        spans: list[Span] = []
        for column, cell, fixed in shown:
            room = fixed or min(share, column.widest)
            kept = column.shorten(cell, room) if column.shorten else cell
            spans += [*fit(kept, room, right=column.right), (" ", "")]
        return spans
