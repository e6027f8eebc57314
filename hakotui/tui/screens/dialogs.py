"""Small screens over the current one: a long text, and a one-line question."""

from collections.abc import Callable, Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.tui.styled import Paragraph, toned
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.text_view import Note, TextView


class TextScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph], *, wide: bool = True) -> None:
        super().__init__()
        self._text = TextView(*paragraphs, classes="dialog -full" if wide else "dialog")
        self._text.border_title = Content(one_line(title))
        self._text.border_subtitle = "j/k scroll · esc close"

    def compose(self) -> ComposeResult:
        yield self._text


class AskScreen(ModalScreen[None]):
    """Stays open, with what was typed, if `accept` raises `InputError`."""

    BINDINGS = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, value: str, hint: str, accept: Callable[[str], None]) -> None:
        super().__init__()
        self._question, self._value, self._accept = title, value, accept
        self._hint = Note(toned(hint, "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(one_line(self._question))
            yield TextInput(one_line(self._value), select_on_focus=False)
            yield self._hint

    def on_input_submitted(self, message: Input.Submitted) -> None:
        try:
            self._accept(message.value.strip())
        except InputError as error:
            self._hint.show([toned(str(error), "fail")])
        else:
            self.dismiss()
