"""The title bar, the key bar, and the one-line prompt that filters use."""

from textual.binding import Binding
from textual.message import Message
from textual.widgets import Footer, Input

from hakotui.tui.widgets.styled_text import Text, fit, joined, spans_of, styled, width_of
from hakotui.tui.widgets.styled_view import Line, StyledView


class TitleBar(StyledView, can_focus=False):
    DEFAULT_CSS = "TitleBar { height: 1; background: $panel; padding: 0 1; overflow-y: hidden; }"

    def __init__(self, *trail: str) -> None:
        super().__init__()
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
            width_of(status), max(self.size.width - width_of(title) - 2, self.size.width // 4)
        )
        left = fit(title, max(self.size.width - room - 1, 0))
        return [*left, (" ", ""), *fit(spans_of(status), room)], False


class KeyBar(Footer):
    """Textual rebuilds its footer several times per change of screen or focus; keys then wait."""

    _built_for: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        active = self.screen.active_bindings.values()
        shown = [(each.binding, each.enabled) for each in active if each.binding.show]
        if shown != self._built_for:
            self._built_for = shown
            await super().recompose()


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
