"""The command palette in the user's language."""

from rich.align import Align
from rich.text import Text
from textual.command import CommandList, CommandPalette
from textual.widgets.option_list import Option

from hakotui.base.messages import msg

# Textual's own, which the palette and the footer show through `translated`.
TEXTUAL_WORDS = (
    "palette",
    "Open the command palette",
    "Theme",
    "Change the current theme",
    "Quit",
    "Quit the application as soon as possible",
    "Maximize",
    "Maximize the focused widget",
    "Minimize",
    "Minimize the widget and restore to normal size",
    "Screenshot",
    "Save an SVG 'screenshot' of the current screen",
)


class Palette(CommandPalette):
    def _start_no_matches_countdown(self, search_value: str) -> None:
        """As Textual's, which has its English built in."""

        def show() -> None:
            if search_value:
                words = Align.center(Text(str(msg("No matches found")), style="not bold"))
                option = Option(words, disabled=True, id=self._NO_MATCHES)
                self.query_one(CommandList).add_option(option)
            self._list_visible = bool(search_value)

        self._stop_no_matches_countdown()
        self._no_matches_timer = self.set_timer(self._NO_MATCHES_COUNTDOWN, show)
