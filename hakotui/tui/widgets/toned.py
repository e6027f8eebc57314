"""The base of our Line API widgets: turns styled text into strips, in the theme's colours."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hakotui.tui.styled import Span

_COLOURS = {
    "pass": "text-success",
    "warn": "text-warning",
    "fail": "text-error",
    "accent": "text-accent",
    "primary": "text-primary",
    "secondary": "text-secondary",
}
_ATTRIBUTES = ("bold", "italic", "underline", "reverse", "strike")


class TonedView(ScrollView):
    """Tones are the keys of `_COLOURS`, `_ATTRIBUTES`, `dim`, and `unknown` (the same)."""

    DEFAULT_CSS = """
    TonedView { overflow-x: hidden; scrollbar-size-vertical: 1; }
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._tone_styles: dict[tuple[str, Style], Style] = {}

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tone_styles = {}

    def resize_canvas(self, height: int) -> None:
        if height != self.virtual_size.height:
            self.virtual_size = Size(0, height)

    def scroll_at_once(self, y: int) -> None:
        if y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def strip_of(self, spans: Iterable[Span], base: Style | None = None) -> Strip:
        base = base or self.rich_style
        segments = [Segment(text, self._style(tone, base)) for text, tone in spans if text]
        return Strip(segments).adjust_cell_length(self.size.width, base)

    def _style(self, tones: str, base: Style) -> Style:
        style = self._tone_styles.get((tones, base))
        if style is None:
            style = base
            for tone in tones.split():
                style += self._tone(tone)
            self._tone_styles[tones, base] = style
        return style

    def _tone(self, tone: str) -> Style:
        if tone in _ATTRIBUTES:
            return Style.parse(tone)
        if self.app.current_theme.ansi and tone not in _COLOURS:
            return Style(dim=True)
        colour = Color.parse(self.app.theme_variables[_COLOURS.get(tone, "foreground")])
        if tone == "secondary" and colour.ansi is None:  # themes keep it too close to primary
            colour = colour.blend(Color.parse(self.app.theme_variables["text-error"]), 0.55)
        if tone not in _COLOURS:
            colour = colour.blend(self.background_colors[1], 0.38)
        return Style(color=colour.rich_color)
