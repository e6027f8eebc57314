"""Textual's tabs on one line, numbered for their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from hakotui.tui.widgets.first_paint import is_put_off

if TYPE_CHECKING:
    from textual.widgets import Tab, Tabs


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

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = names
        self._tabs: Tabs | None = None
        self._marks: dict[int, str] = {}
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

    def mark(self, index: int, text: str) -> None:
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
