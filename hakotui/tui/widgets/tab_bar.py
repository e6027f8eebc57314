"""Textual's tabs on one line, numbered for their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message
from textual.widget import Widget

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
        self.active = 0

    def on_mount(self) -> None:
        self.call_after_refresh(self._mount_tabs)

    async def _mount_tabs(self) -> None:
        from textual.widgets import Tab, Tabs

        labelled = enumerate(self._names)
        tabs = Tabs(*(Tab(f"{index + 1} {name}", id=f"tab-{index}") for index, name in labelled))
        tabs.can_focus = False  # the screen's keys change tabs wherever the focus is
        await self.mount(tabs)
        self._tabs = tabs
        self.activate(self.active)

    def activate(self, index: int) -> None:
        self.active = index
        if self._tabs:
            self._tabs.active = f"tab-{index}"

    def on_tabs_tab_activated(self, message: "Tabs.TabActivated") -> None:
        message.stop()
        is_current = self._tabs is not None and message.tab is self._tabs.active_tab
        if is_current and _index_of(message.tab) != self.active:
            self.post_message(self.Clicked(_index_of(message.tab)))


def _index_of(tab: "Tab") -> int:
    return int(str(tab.id).removeprefix("tab-"))
