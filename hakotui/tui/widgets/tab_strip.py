"""A one-line row of tab names: at 80×24 there is no room for more."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count

from textual import events
from textual.message import Message

from hakotui.tui.widgets.styled_text import width_of
from hakotui.tui.widgets.styled_view import Line, StyledView


class TabStrip(StyledView, can_focus=False):
    DEFAULT_CSS = "TabStrip { height: 1; overflow-y: hidden; background: $panel; }"

    @dataclass
    class Clicked(Message):
        index: int

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._labels = [f" {number} {name} " for number, name in enumerate(names, 1)]
        self.active = 0

    def activate(self, index: int) -> None:
        self.active = index
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        for index, end in enumerate(accumulate(map(width_of, self._labels))):
            if event.x < end:
                self.post_message(self.Clicked(index))
                return

    def line_at(self, y: int) -> Line:
        tones = ("primary bold reverse" if index == self.active else "dim" for index in count())
        return list(zip(self._labels, tones, strict=False)), False
