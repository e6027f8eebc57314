"""Tagging a turn: choosing the tag, saving it, and the line that says which digit is which."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import Notes
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Span, Text, fit, styled, width_of
from hakotui.runs.run import Row
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Line, Note, StyledView

_HINT = msg("Type a tag. Tab completes it; Enter tags the turn; Escape cancels.")
_MOST_SHOWN = 9
# One thread, so that keys pressed faster than the disk writes take effect in their order.
_SAVER = ThreadPoolExecutor(1, "tags")


def save_in_turn(owner: Widget, save: Callable[[], object], then: Callable[[], object]) -> None:
    """Runs `save` after those before it, even if the app closes. A toast tells of a failure."""
    app, saving = owner.app, asyncio.wrap_future(_SAVER.submit(save))

    async def wait() -> None:
        try:
            await asyncio.shield(saving)
        except (InputError, OSError) as error:
            app.notify(str(error), title=str(msg("Not tagged")), severity="error")
        if owner.is_attached:
            then()

    app.run_worker(wait())


class TagChange(NamedTuple):
    tag: str
    tagged: bool


class TagChooser(ModalScreen[TagChange]):
    """What is typed heads the list, so Enter never takes a completion that was not chosen."""

    BINDINGS = [
        Binding("escape", "dismiss", "Cancel"),
        Binding("tab", "complete", show=False),
        Binding("down,ctrl+n", "move(1)", show=False),
        Binding("up,ctrl+p,shift+tab", "move(-1)", show=False),
    ]
    DEFAULT_CSS = "TagChooser RowList { background: $surface; }"

    def __init__(self, notes: Notes, row: Row) -> None:
        super().__init__()
        self._tags, self._row, self._on_turn = notes.all_tags, row, notes.tags_of(row)
        self._digits = {tag: digit for digit, tag in self._tags.by_digit.items()}
        self._typed = TextInput(compact=True)
        self._list = RowList((Column("", 1), Column(""), Column("", 22)), self._cells, empty="")
        self._list.can_focus = False
        self._list.styles.height = min(len(self._tags.in_use) + 1, _MOST_SHOWN)
        self._hint = Note(styled(_HINT, "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            row = self._row
            title = msg("Tag {session}, turn {turn}", session=row.session.label, turn=row.number)
            box.border_title = Content(one_line(title))
            yield from (self._typed, self._list, self._hint)

    def on_mount(self) -> None:
        self._narrow()

    def _cells(self, tag: str) -> list[Text]:
        remark: Words = "" if tag in self._tags.in_use else msg("new")
        if tag in self._on_turn:
            remark = msg("Enter removes it")
        return [styled(self._digits.get(tag, ""), "accent bold"), f"#{tag}", styled(remark, "dim")]

    @on(Input.Changed)
    def _narrow(self) -> None:
        typed, hint = self._typed.value, styled(_HINT, "dim")
        try:
            first = [self._tags.spelled(typed)] if typed.strip("#＃ 　") else []
        except InputError as error:
            first, hint = [], styled(error.message, "fail")
        self._list.show([*dict.fromkeys([*first, *self._tags.completions(typed)])], cursor=0)
        self._hint.show([hint])

    @on(Input.Submitted)
    @on(RowList.Selected)
    def _pick(self) -> None:
        if tag := self._list.current:
            self.dismiss(TagChange(tag, tag not in self._on_turn))

    def action_complete(self) -> None:
        """To the earlier tag at the cursor or after it; if that is what is typed, to the next."""
        onwards = self._list.items[self._list.cursor :]
        earlier = (tag for tag in onwards if tag in self._tags.in_use and tag != self._typed.value)
        if tag := next(earlier, None):
            self._typed.value = tag
            self._typed.cursor_position = len(tag)

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)


class DigitBar(StyledView, can_focus=False):
    """Each digit with its tag, lit if the turn has it. Hidden until there is a tag."""

    DEFAULT_CSS = "DigitBar { display: none; height: 1; padding: 0 1; overflow-y: hidden; }"

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Mapping[str, str], Sequence[str]] = ({}, ())

    def show(self, by_digit: Mapping[str, str], on_turn: Sequence[str]) -> None:
        if (by_digit, on_turn) != self._shown:
            self._shown, self.display = (by_digit, on_turn), bool(by_digit)
            self.refresh()

    def line_at(self, y: int) -> Line:
        by_digit, on_turn = self._shown
        widths = [width_of(tag) for tag in by_digit.values()]
        longest = max(widths, default=0)
        while longest > 2 and sum(min(each, longest) + 4 for each in widths) > self.size.width:
            longest -= 1
        spans: list[Span] = []
        for (digit, tag), width in zip(by_digit.items(), widths, strict=True):
            name = styled(f"#{tag}", "accent reverse" if tag in on_turn else "dim")
            spans += [(f"{digit} ", "accent bold"), *fit(name, min(width, longest) + 1), (" ", "")]
        return spans, False
