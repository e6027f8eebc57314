"""Choosing the object that a target really meant."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from hakotui.tui.widgets.row_list import Column, RowList


class ObjectPicker(ModalScreen[str]):
    BINDINGS = [Binding("escape", "dismiss", "Cancel", id="back")]
    DEFAULT_CSS = "ObjectPicker RowList.dialog { height: 16; }"

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._list = RowList[str]([Column("")], lambda name: [name]).add_class("dialog")
        self._list.border_title = "Which object was meant?"
        self._list.border_subtitle = "enter choose · esc cancel"
        self._names = names

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._list.show(self._names)

    @on(RowList.Selected)
    def _chosen(self, message: RowList.Selected) -> None:
        self.dismiss(message.item)
