"""Wrapped, styled text: a scrolling pane, and a note as tall as its text."""

from collections.abc import Callable, Iterable, Sequence

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size

from hakotui.language.terminal import one_line
from hakotui.tui.widgets.styled_text import Paragraph, Span, wrap
from hakotui.tui.widgets.styled_view import Line, StyledView

Layout = Callable[[int], Iterable[Paragraph]]


class TextView(StyledView, can_focus=True, inherit_bindings=False):
    BINDINGS = [
        Binding("j,down", "scroll_down", "Scroll down", show=False, id="down"),
        Binding("k,up", "scroll_up", "Scroll up", show=False, id="up"),
        Binding("ctrl+d,pagedown", "page_down", "Page down", show=False, id="page_down"),
        Binding("ctrl+u,pageup", "page_up", "Page up", show=False, id="page_up"),
        Binding("g,home", "scroll_home", "First", show=False, id="first"),
        Binding("G,end", "scroll_end", "Last", show=False, id="last"),
    ]
    # A fixed gutter: a scrollbar that comes and goes would rewrap the text.
    DEFAULT_CSS = "TextView { scrollbar-gutter: stable; }"

    def __init__(
        self, *paragraphs: Paragraph, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._layout_text: Layout = lambda _: paragraphs
        self._lines: list[list[Span]] = []
        self._paragraphs: Sequence[Paragraph] | None = None  # as last shown
        self._title = ""

    @property
    def text(self) -> str:
        """What is shown, as wrapped."""
        return "\n".join("".join(part for part, _ in line) for line in self._lines)

    def show(self, content: Iterable[Paragraph] | Layout, *, from_top: bool = False) -> None:
        """`content` may be a function of the width, for text that is laid out in columns."""
        paragraphs = () if callable(content) else list(content)
        if callable(content) or paragraphs != self._paragraphs:
            self._paragraphs = None if callable(content) else paragraphs
            self._layout_text = content if callable(content) else lambda _: paragraphs
            self._rewrap()
        if from_top:
            self.scroll_at_once(0)

    def set_title(self, title: str) -> None:
        """Users' text is safe here. An unchanged title repaints nothing."""
        if title != self._title:
            self._title, self.border_title = title, Content(one_line(title))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._wrapped(width))

    def on_resize(self) -> None:
        self._rewrap()
        self.resize_canvas(self._canvas_height())

    def _wrapped(self, width: int) -> list[list[Span]]:
        return [line for paragraph in self._layout_text(width) for line in wrap(paragraph, width)]

    def _rewrap(self) -> None:
        lines = self._wrapped(self.scrollable_content_region.width or 80)
        if lines != self._lines:
            self._lines = lines
            self.resize_canvas(self._canvas_height())
            self.repaint_changes()

    def _canvas_height(self) -> int:
        """The same for all text that fits, since a new height lays the whole screen out again."""
        return len(self._lines) if len(self._lines) > self.size.height else 0

    def line_at(self, y: int) -> Line:
        index = y + self.scroll_offset.y
        return self._lines[index] if index < len(self._lines) else (), False


class Note(TextView, can_focus=False):
    DEFAULT_CSS = "Note { height: auto; overflow-y: hidden; scrollbar-gutter: auto; }"

    def _canvas_height(self) -> int:
        return len(self._lines)
