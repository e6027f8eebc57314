"""Styled text in the theme's colours: the base of our Line API widgets, a pane and a note."""

from collections.abc import Callable, Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.color import Color
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from hakotui.base.messages import Words
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Paragraph, Span, wrap

Line = tuple[Sequence[Span], bool]  # and whether it is the cursor's

_COLOURS = {
    "pass": "text-success",
    "warn": "text-warning",
    "fail": "text-error",
    "accent": "text-accent",
    "primary": "text-primary",
    "secondary": "text-secondary",
}
_ANSI_COLOURS = dict(
    zip(_COLOURS, ("green", "yellow", "red", "magenta", "bright_blue", "cyan"), strict=True)
)
OUTDATED = "-outdated"  # on a screen with this class, nothing is green
_SECONDARY_HUE_TURN = 0.19  # from blue to violet
_ATTRIBUTES = ("bold", "italic", "underline", "reverse", "strike")


class StyledView(ScrollView):
    """Tones are the keys of `_COLOURS`, `_ATTRIBUTES`, `dim`, and `unknown` (the same)."""

    COMPONENT_CLASSES = {"text--cursor"}
    DEFAULT_CSS = """
    StyledView { overflow-x: hidden; scrollbar-size-vertical: 1; }
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._tone_styles: dict[tuple[str, bool], Style] = {}
        self._painted: dict[int, Line] = {}

    def line_at(self, y: int) -> Line:
        """What the widget shows on its y-th visible line."""
        raise NotImplementedError

    def repaint_changes(self) -> None:
        """Painting is the slow part of a key press, and every painted line is bytes over SSH."""
        width, height = self.size
        if changed := [y for y in range(height) if self._painted.get(y) != self.line_at(y)]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        spans, is_cursor = self._painted[y] = self.line_at(y)
        segments = [Segment(text, self._style(tone, is_cursor)) for text, tone in spans if text]
        return Strip(segments).adjust_cell_length(self.size.width, self._style("", is_cursor))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tone_styles = {}

    def resize_canvas(self, height: int) -> None:
        if height == self.virtual_size.height:
            return
        bar_always_shows = self.styles.overflow_y == "scroll" and not self.scroll_y
        if self.show_vertical_scrollbar and (
            bar_always_shows
            or height > min(self.virtual_size.height, self.scroll_y + self.size.height)
        ):
            # Only the scrollbar changes; assigning the size would lay out and paint everything.
            self.set_reactive(ScrollView.virtual_size, Size(0, height))
            self.vertical_scrollbar.window_virtual_size = height
        else:
            self.virtual_size = Size(0, height)

    def scroll_at_once(self, y: int) -> None:
        if y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def _style(self, tones: str, is_cursor: bool) -> Style:
        style = self._tone_styles.get((tones, is_cursor))
        if style is None:
            style = self.get_component_rich_style("text--cursor") if is_cursor else self.rich_style
            style += style_of_tones(self, tones)
            self._tone_styles[tones, is_cursor] = style
        return style


def style_of_tones(widget: Widget, tones: str) -> Style:
    """What `tones`, separated by spaces, add to the widget's own style in the current theme."""
    return sum((_style_of_tone(widget, tone) for tone in tones.split()), Style())


def _style_of_tone(widget: Widget, tone: str) -> Style:
    if tone in _ATTRIBUTES:
        return Style.parse(tone)
    if tone == "pass" and widget.screen.has_class(OUTDATED):
        tone = "dim"
    if widget.app.current_theme.ansi:
        return Style.parse(_ANSI_COLOURS.get(tone, "dim"))
    colour = Color.parse(widget.app.theme_variables[_COLOURS.get(tone, "foreground")])
    if tone == "secondary":  # themes keep it too close to primary
        hue, saturation, _ = Color.parse(widget.app.theme_variables["text-primary"]).hsl
        lightness = 0.74 if widget.app.current_theme.dark else 0.38
        colour = Color.from_hsl((hue + _SECONDARY_HUE_TURN) % 1, saturation, lightness)
    if tone not in _COLOURS:
        colour = colour.blend(widget.background_colors[1], 0.38)
    return Style(color=colour.rich_color)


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

    def set_title(self, title: Words) -> None:
        """Users' text is safe here. An unchanged title repaints nothing."""
        if (worded := one_line(title)) != self._title:
            self._title, self.border_title = worded, Content(worded)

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
