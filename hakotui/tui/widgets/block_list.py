"""A list whose items are several lines tall. Only those in view are laid out."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from textual import events

from hakotui.base.messages import Words
from hakotui.report.styled_text import Span
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Line

Item = TypeVar("Item")
_Position = tuple[int, int]  # an item's index, and a line of its block
_LOOK_AHEAD = 3  # lines kept in view below the cursor's item
_WHEEL_LINES = 3


@dataclass(frozen=True)
class Block:
    body: Sequence[Sequence[Span]]
    heading: Sequence[Sequence[Span]] = ()  # above the body; the cursor does not mark it
    gap: Sequence[Span] = ()  # the line that follows

    @property
    def height(self) -> int:
        return len(self.heading) + len(self.body) + 1


class BlockList(RowList[Item]):
    """The view is a position in an item, so no step depends on how many items there are."""

    DEFAULT_CSS = """
    BlockList { overflow-y: hidden; }
    BlockList > .text--cursor, BlockList:focus > .text--cursor {
        background: $primary 10%;
        text-style: none;
    }
    BlockList:ansi > .text--cursor, BlockList:ansi:focus > .text--cursor {
        background: transparent;
    }
    """

    def __init__(
        self,
        block_at: Callable[[int, int], Block],
        key: Callable[[Item], Hashable],
        *,
        empty: Words = "",
        id: str | None = None,
    ) -> None:
        """`block_at` takes an index in `items` and a width."""
        super().__init__((), lambda _: (), key, empty=empty, id=id)
        self._block_at = block_at
        self._blocks: dict[int, Block] = {}
        self._lines: list[tuple[int, Sequence[Span], bool]] = []  # item, text, is it body
        self._arranged_for = self.size
        self._wanted_top: _Position = (0, 0)
        self._top: _Position = (0, 0)
        self._shows_cursor = True  # false once the user scrolls by lines

    def show(self, items: Sequence[Item], *, cursor: int | None = None) -> None:
        current, before = self.current, self.cursor
        self.items = items
        kept = None if current is None else self.index_of(self._key(current))
        self.cursor = self._clamped(before if kept is None else kept)
        index, line = self._wanted_top
        self._wanted_top = (max(index + self.cursor - before, 0), line)
        if cursor is not None:
            self.jump_to(cursor % max(len(items), 1))
        self.redraw()

    def redraw(self) -> None:
        self._blocks = {}
        self._arrange()

    def move_to(self, index: int) -> None:
        index = self._clamped(index)
        is_in_reach = self._lines and self._lines[0][0] - 1 <= index <= self._lines[-1][0] + 1
        if index == self.cursor and self._lines:
            return
        if is_in_reach:
            self.cursor, self._wanted_top, self._shows_cursor = index, self._top, True
            self._arrange()
        else:
            self.jump_to(index, context=1)

    def jump_to(self, index: int, context: int = 0) -> None:
        """Put the item at the top, under `context` earlier ones unless it has a heading."""
        self.cursor, self._shows_cursor = self._clamped(index), True
        if self.items and self.size.width and self._block(self.cursor).heading:
            context = 0
        self._wanted_top = (max(self.cursor - context, 0), 0)
        self._arrange()

    def show_cursor(self) -> None:
        """Lay the items out again after a change of height, with the cursor's in view."""
        self._wanted_top, self._shows_cursor = self._top, True
        self.redraw()

    def scroll_lines(self, lines: int) -> None:
        """The cursor comes along once its item leaves the view."""
        if not self._lines:
            return
        self._wanted_top, self._shows_cursor = self._moved(self._top, lines), False
        self._arrange()
        in_view = [index for index, _, is_body in self._lines if is_body] or [self.cursor]
        self.cursor = min(max(self.cursor, in_view[0]), in_view[-1])
        self.repaint_changes()
        self._announce_move()

    def action_move(self, rows: int) -> None:
        """An item that is taller than the view is scrolled through before it is left."""
        if rows == 1 and self._lines and self._is_cursor_cut_off():
            self.scroll_lines(self.size.height // 2)
        else:
            super().action_move(rows)

    def action_page(self, pages: int) -> None:
        before = self._top
        self.scroll_lines(pages * max(self.size.height - _LOOK_AHEAD, 1))
        if self._top == before:
            self.action_edge(-1 if pages > 0 else 0)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def index_at(self, y: int) -> int | None:
        return self._lines[y][0] if y < len(self._lines) else None

    def on_resize(self, event: events.Resize) -> None:  # type: ignore[override]
        event.prevent_default()
        self.redraw()

    def line_at(self, y: int) -> Line:
        if not self.items:
            return super().line_at(y)
        if self._arranged_for != self.size:  # Textual paints at a new size before it says so
            self._blocks = {}
            self._fill_view()
        if y >= len(self._lines):
            return (), False
        index, spans, is_body = self._lines[y]
        is_cursor = is_body and index == self.cursor
        return [("▌", "primary") if is_cursor else (" ", ""), *spans], is_cursor

    def _clamped(self, index: int) -> int:
        return max(min(index, len(self.items) - 1), 0)

    def _block(self, index: int) -> Block:
        if index not in self._blocks:
            self._blocks[index] = self._block_at(index, self.size.width - 2)
        return self._blocks[index]

    def _is_cursor_cut_off(self) -> bool:
        last_shown = self._moved(self._top, self.size.height - 1)
        return last_shown < (self.cursor, self._block(self.cursor).height - 2)

    def _moved(self, start: _Position, lines: int) -> _Position:
        """The position that many lines further on, or back, stopping at the ends."""
        index, line = start[0], start[1] + lines
        while line < 0 and index > 0:
            index -= 1
            line += self._block(index).height
        while line >= self._block(index).height and index < len(self.items) - 1:
            line -= self._block(index).height
            index += 1
        return index, max(min(line, self._block(index).height - 1), 0)

    def _arrange(self) -> None:
        self._fill_view()
        self.repaint_changes()

    def _fill_view(self) -> None:
        self._arranged_for, self._lines = self.size, []
        height = self.size.height
        if not (self.items and height and self.size.width):
            return
        top = self._moved((self._clamped(self._wanted_top[0]), 0), self._wanted_top[1])
        if self._shows_cursor:
            end = (self.cursor, self._block(self.cursor).height - 1)
            top = min(max(top, self._moved(end, _LOOK_AHEAD - height)), (self.cursor, 0))
        # Near the end, come back far enough to fill the view.
        self._top = min(top, self._moved(self._moved(top, height), -height))
        index, skipped = self._top
        while len(self._lines) < height + skipped and index < len(self.items):
            block = self._block(index)
            self._lines += [(index, line, False) for line in block.heading]
            self._lines += [(index, line, True) for line in block.body]
            self._lines.append((index, block.gap, False))
            index += 1
        self._lines = self._lines[skipped : skipped + height]
        near = range(self._top[0] - height, index + height)
        self._blocks = {at: block for at, block in self._blocks.items() if at in near}
