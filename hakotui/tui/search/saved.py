"""Saving a search by name, and choosing a saved one."""

import asyncio
from collections.abc import Callable

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.review.saved_searches import SavedSearches
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.text_view import Note

_CANCEL = Binding("escape", "dismiss", "Cancel", id="back")


class SaveDialog(ModalScreen[None]):
    BINDINGS = [_CANCEL]

    def __init__(self, query: str) -> None:
        super().__init__()
        self._text = query
        self._may_replace: str | None = None  # the name that the user was warned about
        self._hint = Note(styled("Enter saves. Afterwards saved:NAME stands for it.", "dim"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(one_line(f"A name for: {self._text or 'every turn'}"))
            yield TextInput()
            yield self._hint

    @on(Input.Submitted)
    def _submitted(self, message: Input.Submitted) -> None:
        self._save(message.value.strip())

    @work(exclusive=True)
    async def _save(self, name: str) -> None:
        try:
            saved = await asyncio.to_thread(SavedSearches)
            earlier = saved.query_of(name)
            if earlier not in (None, self._text) and name != self._may_replace:
                self._may_replace = name
                self._hint.show([styled(f"{name} is “{earlier}”. Enter replaces it.", "warn")])
                return
            await asyncio.to_thread(saved.save, name, self._text)
        except InputError as error:
            self._hint.show([styled(str(error), "fail")])
        else:
            self.notify(f"Saved as {name}.", timeout=3)
            self.dismiss()


class SavedPicker(ModalScreen[str]):
    """Dismissed with the chosen query."""

    BINDINGS = [_CANCEL, Binding("x,delete", "remove", "Remove", id="search.forget")]

    def __init__(self) -> None:
        super().__init__()
        columns = (Column("Name", 20), Column("Query"))
        self._list = RowList[tuple[str, str]](columns, list).add_class("dialog")
        self._list.border_title = "Saved searches"
        self._list.border_subtitle = "enter search · x remove · esc close"

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._load()

    def action_remove(self) -> None:
        if chosen := self._list.current:
            self._load(lambda saved: saved.remove(chosen[0]))
            self.notify(f"Removed {chosen[0]}, which was: {chosen[1]}")

    @work
    async def _load(self, change: Callable[[SavedSearches], None] = lambda _: None) -> None:
        try:
            saved = await asyncio.to_thread(SavedSearches)
            await asyncio.to_thread(change, saved)
        except InputError as error:
            self.notify(str(error), severity="error")
            return
        for damage in saved.damage[:1]:
            self.notify(str(damage), severity="warning")
        self._list.empty = "None yet. After a search, s saves it."
        self._list.show(list(saved.queries.items()))

    @on(RowList.Selected)
    def _chosen(self, message: RowList.Selected) -> None:
        self.dismiss(message.item[1])
