"""Small screens over the current one: a long text, and a one-line question."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.styled_text import Paragraph, styled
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
    """Stays open if `accept` raises `InputError`. If the app is closed, the text is accepted."""

    BINDINGS = [Binding("escape", "cancel", "Cancel")]

    def __init__(self, title: str, value: str, hint: str, accept: Callable[[str], None]) -> None:
        super().__init__()
        self._question, self._accept = title, accept
        self._input = TextInput(one_line(value), select_on_focus=False)
        self._kept: str | None = self._input.value  # none once there is nothing left to keep
        self._hint = Note(styled(hint, "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(one_line(self._question))
            yield self._input
            yield self._hint

    def on_input_submitted(self, message: Input.Submitted) -> None:
        try:
            self._accept(message.value.strip())
        except InputError as error:
            self._hint.show([styled(str(error), "fail")])
        else:
            self.action_cancel()

    def action_cancel(self) -> None:
        self._kept = None
        self.dismiss()

    def on_unmount(self) -> None:
        if self._kept not in (None, self._input.value) and self._input.value.strip():
            with suppress(InputError):
                self._accept(self._input.value.strip())
