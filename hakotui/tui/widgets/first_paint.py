"""Holding back what the app's first paint can do without."""

from collections.abc import Callable

from textual.widget import Widget


class FirstPaint:
    """An app that has one as `first_paint` calls `finish` when its first screen shows."""

    def __init__(self) -> None:
        self.is_done = False
        self.waiting: dict[Widget, Callable[[], object]] = {}

    def finish(self) -> None:
        self.is_done = True
        for widget, work in self.waiting.items():
            widget.call_later(work)
        self.waiting = {}


def is_put_off(widget: Widget, work: Callable[[], object]) -> bool:
    """True before the app's first paint; `work` is then called after it."""
    first_paint: FirstPaint | None = getattr(widget.app, "first_paint", None)
    if first_paint is None or first_paint.is_done:
        return False
    first_paint.waiting[widget] = work
    return True
