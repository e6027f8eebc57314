"""The one-line widgets: the title bar, the tabs, the key bar and the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.messages import Words, msg, translated
from hakotui.report.styled_text import Text, fit, joined, spans_of, styled, width_of
from hakotui.tui.terminal.overrides import TranslatedFooter
from hakotui.tui.widgets.first_paint import is_put_off
from hakotui.tui.widgets.text_view import Line, StyledView

if TYPE_CHECKING:
    from textual.widgets import Tab, Tabs

_PALETTE_WIDTH = 12
_DEMO = msg("DEMO: simulated")


def meaning_of(binding: Binding) -> Words:
    """What a key does, at length: for the help and the palette."""
    return translated(binding.tooltip or binding.description)


class TitleBar(StyledView, can_focus=False):
    DEFAULT_CSS = "TitleBar { height: 1; background: $panel; padding: 0 1; overflow-y: hidden; }"

    def __init__(self, *trail: Words, status_share: float = 0.4) -> None:
        """The status may take `status_share` of the width even if the title must be cut."""
        super().__init__()
        self._status_share = status_share
        self._shown: tuple[tuple[Words, ...], Text] = (trail, "")

    def show(self, *trail: Words, status: Text = "") -> None:
        if (trail, status) != self._shown:
            self._shown = (trail, status)
            self.refresh()

    def line_at(self, y: int) -> Line:
        trail, status = self._shown
        name = styled("hakotui", "bold primary")
        if getattr(self.app, "demo", False):
            name += [(" ", ""), (f" {_DEMO} ", "warn bold reverse")]
        if badge := getattr(self.app, "title_badge", ""):
            name += [(" ", ""), (f" {badge} ", "accent bold reverse")]
        title = joined([name, *(styled(part, "bold") for part in trail)], " › ")
        room = min(
            width_of(status),
            max(self.size.width - width_of(title) - 2, round(self.size.width * self._status_share)),
        )
        left = fit(title, max(self.size.width - room - 1, 0))
        return [*left, (" ", ""), *fit(spans_of(status), room)], False


class KeyBar(TranslatedFooter):
    """Textual's footer, kept within the screen's width, with Help and Quit always in it.

    Keys that do not fit are left to the help: first the screen's `SPARE_KEYS` (binding ids), in
    that order, then from the right.
    """

    DEFAULT_CSS = "KeyBar.-compact { padding-left: 1; }"

    _built_for: object = None

    def on_resize(self) -> None:
        self.call_later(self.recompose)

    async def recompose(self) -> None:
        """Textual asks for this several times per change of screen or focus, and keys wait."""
        if not self.is_attached or is_put_off(self, self.recompose):
            return
        active = [each for each in self.screen.active_bindings.values() if each.binding.show]
        self._fit([each.binding for each in active])
        shown = (
            [(each.binding, each.enabled, self._label(each.binding)) for each in active],
            self.left_out,
        )
        if shown != self._built_for:
            self._built_for = shown
            await super().recompose()

    def _label(self, binding: Binding) -> str:
        return f"{self.app.get_key_display(binding)} {translated(binding.description)}"

    def _fit(self, bindings: list[Binding]) -> None:
        keys = {binding.action: binding for binding in reversed(bindings)}  # an action's first key
        room = self.app.size.width
        if self.screen.has_class("-wide"):
            room -= _PALETTE_WIDTH

        def width(gap: int) -> int:
            return sum(width_of(self._label(binding)) + gap for binding in keys.values())

        self.compact = width(2) > room
        spare = getattr(self.screen, "SPARE_KEYS", ())
        order = [binding for name in spare for binding in keys.values() if binding.id == name]
        order += [binding for binding in keys.values() if binding.id not in ("help", "quit")]
        for binding in order:
            if width(1) > room:
                keys.pop(binding.action, None)
        self.left_out = frozenset(binding.action for binding in bindings) - keys.keys()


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

    def __init__(self, placeholder: Words) -> None:
        super().__init__(placeholder=str(placeholder), compact=True, select_on_focus=False)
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


class TabBar(Widget):
    """The screen says which tab is active. The tabs are mounted after its first paint, since
    importing and building them would add a fifth to the start-up."""

    DEFAULT_CSS = """
    TabBar {
        height: 1;
        background: $panel;
        Tabs { height: 1; }
        Underline { display: none; }
        Tab.-active { color: $text-primary; text-style: bold reverse; }
        Tab:ansi.-active { text-style: not dim bold reverse; }
    }
    """

    @dataclass
    class Clicked(Message):
        index: int

    def __init__(self, names: Sequence[Words]) -> None:
        super().__init__()
        self._names = names
        self._tabs: Tabs | None = None
        self._marks: dict[int, Words] = {}
        self.active = 0

    def render(self) -> str:
        return ""

    def on_mount(self) -> None:
        if not is_put_off(self, self._mount_tabs):
            self.call_after_refresh(self._mount_tabs)

    async def _mount_tabs(self) -> None:
        from textual.widgets import Tab, Tabs

        if not self.is_attached:  # the screen was closed before its first paint
            return
        tabs = Tabs(*(Tab(self._label(at), id=f"tab-{at}") for at in range(len(self._names))))
        tabs.can_focus = False  # the screen's keys change tabs wherever the focus is
        await self.mount(tabs)
        self._tabs = tabs
        self.activate(self.active)
        self._relabel()

    def _label(self, index: int) -> Content:
        label = Content(f"{index + 1} {self._names[index]}")
        mark = self._marks.get(index)
        return Content.assemble(label, (f" {mark}", "bold $text-warning")) if mark else label

    def mark(self, index: int, text: Words) -> None:
        """A few characters after a tab's name, to call attention to it."""
        if text != self._marks.get(index, ""):
            self._marks[index] = text
            self._relabel()

    def _relabel(self) -> None:
        for index in self._marks:
            if self._tabs and (tab := self._tabs.get_tab(f"tab-{index}")):
                tab.label = self._label(index)

    def activate(self, index: int) -> None:
        self.active = index
        if self._tabs and self._tabs.get_tab(f"tab-{index}"):  # a closing screen mounts none
            self._tabs.active = f"tab-{index}"

    def on_tabs_tab_activated(self, message: "Tabs.TabActivated") -> None:
        message.stop()
        is_current = self._tabs is not None and message.tab is self._tabs.active_tab
        if is_current and _index_of(message.tab) != self.active:
            self.post_message(self.Clicked(_index_of(message.tab)))


def _index_of(tab: "Tab") -> int:
    return int(str(tab.id).removeprefix("tab-"))
