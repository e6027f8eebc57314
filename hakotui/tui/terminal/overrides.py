"""Changes to Textual's app, footer and painting that only its private names allow."""

from collections.abc import Container
from typing import Any

from textual._compositor import ChopsUpdate, Compositor
from textual._context import active_message_pump
from textual.app import App, ComposeResult
from textual.await_complete import AwaitComplete
from textual.geometry import Region
from textual.notifications import Notification
from textual.screen import Screen
from textual.widgets import Footer
from textual.widgets._footer import FooterKey

from hakotui.base.messages import translated

_render_partial_update = Compositor.render_partial_update


class TerminalApp(App[None]):
    """An app whose screens survive keys that come faster than they open, and that can write to
    the terminal itself."""

    def pop_screen(self) -> AwaitComplete:
        """A screen that asks twice, as after two quick keys, does not close the one under it."""
        asker = active_message_pump.get(None)
        is_closed = isinstance(asker, Screen) and asker not in self.screen_stack
        if is_closed or len(self.screen_stack) <= 1:
            return AwaitComplete()
        return super().pop_screen()

    async def _replace_screen(self, screen: Screen[Any]) -> Screen[Any]:
        """Textual would remove a half-built screen, whose widgets then start without children."""
        await screen._mounted_event.wait()
        return await super()._replace_screen(screen)

    def stand_in_for_top_screen(self, screen: Screen[Any]) -> None:
        """As `switch_screen`, but for the first screen too, and whoever awaits a result gets it."""
        waiting = list(self.screen._result_callbacks)
        self.screen._push_result_callback(self, None)  # for `switch_screen` to drop
        screen._id = None  # the two exist together for a moment
        self.switch_screen(screen)
        screen._result_callbacks[:] = waiting

    def _unnotify(self, notification: Notification, refresh: bool = True) -> None:
        """Textual would leave the empty rack of an expired toast on screen, taking up a line."""
        super()._unnotify(notification, refresh=True)

    def send_to_terminal(self, sequence: str) -> None:
        """An escape sequence that draws nothing."""
        if self._driver and not self.is_headless:
            self._driver.write(sequence)


class TranslatedFooter(Footer):
    """Shows its keys in the user's language, but for the actions in `left_out`."""

    left_out: Container[str] = frozenset()

    def compose(self) -> ComposeResult:
        for widget in super().compose():
            if isinstance(widget, FooterKey):
                if widget.action in self.left_out:
                    continue
                widget.description = str(translated(widget.description))
                if isinstance(widget.tooltip, str):
                    widget.tooltip = str(translated(widget.tooltip))
            yield widget


def repaint_whole_lines() -> None:
    """Textual repaints the rectangle that a widget left or moved from. An edge that falls inside
    a double-width character blanks that character, and the hole stays."""
    Compositor.render_partial_update = _render_whole_lines  # type: ignore[method-assign]


def _render_whole_lines(self: Compositor) -> ChopsUpdate | None:
    width = self.size.width
    self._dirty_regions = {Region(0, area.y, width, area.height) for area in self._dirty_regions}
    return _render_partial_update(self)
