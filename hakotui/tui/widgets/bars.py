"""The title bar, the key bar, and the one-line prompt that filters use."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.widgets import Footer, Input

from hakotui.tui.widgets.first_paint import is_put_off
from hakotui.tui.widgets.styled_text import Text, fit, joined, spans_of, styled, width_of
from hakotui.tui.widgets.styled_view import Line, StyledView

_PALETTE_WIDTH = 12


class TitleBar(StyledView, can_focus=False):
    DEFAULT_CSS = "TitleBar { height: 1; background: $panel; padding: 0 1; overflow-y: hidden; }"

    def __init__(self, *trail: str, status_share: float = 0.4) -> None:
        """The status may take `status_share` of the width even if the title must be cut."""
        super().__init__()
        self._status_share = status_share
        self._shown: tuple[tuple[str, ...], Text] = (trail, "")

    def show(self, *trail: str, status: Text = "") -> None:
        if (trail, status) != self._shown:
            self._shown = (trail, status)
            self.refresh()

    def line_at(self, y: int) -> Line:
        trail, status = self._shown
        name = styled("hakotui", "bold primary")
        if getattr(self.app, "demo", False):
            name += [(" ", ""), (" DEMO: simulated ", "warn bold reverse")]
        if badge := getattr(self.app, "title_badge", ""):
            name += [(" ", ""), (f" {badge} ", "accent bold reverse")]
        title = joined([name, *(styled(part, "bold") for part in trail)], " › ")
        room = min(
            width_of(status),
            max(self.size.width - width_of(title) - 2, round(self.size.width * self._status_share)),
        )
        left = fit(title, max(self.size.width - room - 1, 0))
        return [*left, (" ", ""), *fit(spans_of(status), room)], False


class KeyBar(Footer):
    """Textual's footer, kept within the screen's width, with Help and Quit always in it.

    Keys that do not fit are left to the help: first the screen's `SPARE_KEYS` (binding ids), in
    that order, then from the right.
    """

    DEFAULT_CSS = "KeyBar.-compact { padding-left: 1; }"

    _built_for: object = None
    _left_out: frozenset[str] = frozenset()  # actions

    def compose(self) -> ComposeResult:
        for widget in super().compose():
            if getattr(widget, "action", None) not in self._left_out:
                yield widget

    def on_resize(self) -> None:
        self.call_later(self.recompose)

    async def recompose(self) -> None:
        """Textual asks for this several times per change of screen or focus, and keys wait."""
        if not self.is_attached or is_put_off(self, self.recompose):
            return
        active = [each for each in self.screen.active_bindings.values() if each.binding.show]
        self._fit([each.binding for each in active])
        shown = ([(each.binding, each.enabled) for each in active], self._left_out)
        if shown != self._built_for:
            self._built_for = shown
            await super().recompose()

    def _fit(self, bindings: list[Binding]) -> None:
        keys = {binding.action: binding for binding in reversed(bindings)}  # an action's first key
        room = self.app.size.width
        if self.screen.has_class("-wide"):
            room -= _PALETTE_WIDTH

        def width(gap: int) -> int:
            texts = (f"{self.app.get_key_display(b)} {b.description}" for b in keys.values())
            return sum(width_of(text) + gap for text in texts)

        self.compact = width(2) > room
        spare = getattr(self.screen, "SPARE_KEYS", ())
        order = [binding for name in spare for binding in keys.values() if binding.id == name]
        order += [binding for binding in keys.values() if binding.id not in ("help", "quit")]
        for binding in order:
            if width(1) > room:
                keys.pop(binding.action, None)
        self._left_out = frozenset(binding.action for binding in bindings) - keys.keys()


class TextInput(Input):
    """Textual's stock input, which handles IMEs and pastes, without the blinking cursor."""

    def on_mount(self) -> None:
        self.cursor_blink = False  # each blink is a repaint, for ever


class Prompt(TextInput):
    """Hidden until opened. Enter keeps its text; Escape clears it."""

    BINDINGS = [Binding("escape", "cancel", "Clear")]
    DEFAULT_CSS = "Prompt { display: none; background: $panel; padding: 0 1; }"

    class Closed(Message):
        """The prompt is done with the keyboard."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self.can_focus = False

    def preset(self, text: str) -> None:
        """Show `text` as if it had been typed and entered."""
        self.value = text
        self.display = bool(text) or self.can_focus

    def open(self) -> None:
        self.display = self.can_focus = True
        self.screen.set_focus(self)

    def action_cancel(self) -> None:
        self.value = ""
        self._close()

    def on_input_submitted(self) -> None:
        self._close()

    def _close(self) -> None:
        self.display, self.can_focus = bool(self.value), False
        self.post_message(self.Closed())
