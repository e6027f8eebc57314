"""The base of our Line API widgets: turns styled text into strips, in the theme's colours."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from hakotui.tui.widgets.styled_text import Span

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
