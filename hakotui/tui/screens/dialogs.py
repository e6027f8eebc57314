"""Small screens over the current one: a long text, or a list to choose from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.base.messages import Words, msg
from hakotui.language.folding import fold
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Paragraph, Text, styled, width_of
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import TextView


class TextScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, title: Words, paragraphs: Iterable[Paragraph], *, wide: bool = True) -> None:
        super().__init__()
        self._text = TextView(*paragraphs, classes="dialog -full" if wide else "dialog")
        self._text.border_title = Content(one_line(title))
        self._text.border_subtitle = str(msg("j/k scroll · esc close"))

    def compose(self) -> ComposeResult:
        yield self._text


class Choice(NamedTuple):
    key: str
    title: Words
    about: Words


class Chooser(ModalScreen[list[str]]):
    """Its result is the chosen keys, in the order in which they were ticked."""

    BINDINGS = [
        Binding("escape", "close", "Close"),
        Binding("down,ctrl+n", "move(1)", show=False),
        Binding("up,ctrl+p", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]
    DEFAULT_CSS = """
    Chooser {
        .dialog { width: 100; }
        RowList { background: $surface; max-height: 80vh; }
    }
    """

    def __init__(
        self,
        title: Words,
        choices: Sequence[Choice],
        chosen: Iterable[str],
        *,
        several: bool = False,
    ) -> None:
        super().__init__()
        self._title, self._choices, self._several = title, choices, several
        self._chosen = list(chosen)
        widest = max(width_of(choice.title) for choice in choices)
        columns = (Column("", 3), Column("", widest + 1), Column(""))
        self._list = RowList(columns, self._cells, empty=msg("Nothing matches."))
        self._list.can_focus = False
        self._list.styles.height = len(choices)
        self._typed = TextInput(placeholder=str(msg("Type to narrow the list")), compact=True)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(one_line(self._title))
            dialog.border_subtitle = str(
                msg("↑↓ move · enter tick · esc done")
                if self._several
                else msg("↑↓ move · enter choose · esc cancel")
            )
            yield from (self._typed, self._list)

    def on_mount(self) -> None:
        chosen = (at for at, choice in enumerate(self._choices) if choice.key in self._chosen)
        self._list.show(self._choices, cursor=0 if self._several else next(chosen, 0))

    def _cells(self, choice: Choice) -> list[Text]:
        unticked, ticked = ("[ ]", "[x]") if self._several else ("", " ●")
        mark = styled(ticked, "accent") if choice.key in self._chosen else styled(unticked, "dim")
        return [mark, choice.title, styled(choice.about, "dim")]

    @on(Input.Changed)
    def _narrow(self, event: Input.Changed) -> None:
        words = fold(event.value).split()

        def holds_words(text: Words) -> bool:
            return all(word in fold(str(text)) for word in words)

        matching = [each for each in self._choices if holds_words(" ".join(map(str, each)))]
        matching.sort(key=lambda each: not holds_words(each.title))
        self._list.show(matching, cursor=0 if words else None)

    @on(Input.Submitted)
    @on(RowList.Selected)
    def _pick(self) -> None:
        choice = self._list.current
        if choice is None:
            return
        if not self._several:
            self.dismiss([choice.key])
            return
        if choice.key in self._chosen:
            self._chosen.remove(choice.key)
        else:
            self._chosen.append(choice.key)
        self._list.show(self._list.items)
        self._typed.select_all()  # so that typing goes on to the next entry

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)

    def action_close(self) -> None:
        self.dismiss(self._chosen)
