"""A long text in a small screen over the current one."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen

from hakotui.language.terminal import one_line
from hakotui.tui.widgets.styled_text import Paragraph
from hakotui.tui.widgets.text_view import TextView


class TextScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph], *, wide: bool = True) -> None:
        super().__init__()
        self._text = TextView(*paragraphs, classes="dialog -full" if wide else "dialog")
        self._text.border_title = Content(one_line(title))
        self._text.border_subtitle = "j/k scroll · esc close"

    def compose(self) -> ComposeResult:
        yield self._text
