"""Starting a trial from a log: reading it, then saying where the off-topic line is."""

import asyncio
import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.reading import iter_transcript, parse_transcript
from hakotui.ort.transcripts.roles import UnknownSpeakers, parse_roles
from hakotui.ort.trials import posthoc
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.tui.ort import routes
from hakotui.tui.ort.base import FormScreen, go_on
from hakotui.tui.ort.fields import Box, Field
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Text, styled

_KINDS = (
    "Markdown, a copied chat page, JSON, or an export of ChatGPT, Claude, Open WebUI, AI Studio "
    "or SillyTavern."
)
_TITLE_CHARACTERS = 200


class ImportScreen(FormScreen):
    """Reads a file or pasted text, and asks which conversation if it holds several."""

    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Read")]
    DEFAULT_CSS = "ImportScreen Box, ImportScreen Box:focus { height: 1fr; max-height: 100%; }"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, "import")
        self._path = self.line("file", placeholder="a log, or an export's zip, folder or JSON")
        self._roles = self.line("roles", placeholder="if needed: NAME=user, NAME=assistant")
        self._text = Box("pasted", self.unsent.get("pasted"), sends=False)
        # Only the titles are kept: an account's export is read again for the one that is chosen.
        self._titles: list[str] = []
        self._list = RowList[int]([Column("", 6), Column("")], self._cells)
        self._read_all: Callable[[], Iterable[Conversation]] = tuple

    def body(self) -> Iterable[Widget]:
        self._text.border_title = "Or leave File empty and paste the conversation here"
        yield from (Field("File", self._path), Field("Roles", self._roles), self._text, self._list)

    def on_mount(self) -> None:
        self._show_titles([])

    def take(self, conversation: Conversation) -> None:
        self.go_to(routes.place_in_log(self.workspace, conversation))

    def _show_titles(self, titles: list[str]) -> None:
        self._titles = titles
        self._list.display, self._text.display = bool(titles), not titles
        self._list.show(range(len(titles)), cursor=0)
        self.guide.show(["Which conversation?" if titles else _KINDS])
        self.set_focus(self._list if titles else self._path)

    def _cells(self, index: int) -> list[Text]:
        return [styled(str(index + 1), "dim"), self._titles[index]]

    @on(Input.Submitted)
    @on(RowList.Selected)
    def action_go_on(self) -> None:
        self.tell(styled("Reading…", "dim"))
        self.work(self._read_chosen if self._list.has_focus else self._read_titles, "read")

    async def _read_titles(self) -> None:
        pairs = filter(str.strip, self._roles.value.replace("、", ",").split(","))
        roles = {**self.workspace.settings.roles, **parse_roles(pairs)}
        name = self._path.value.strip().strip("'\"")  # as a file is dropped on a terminal
        remarks: list[str] = []
        self._read_all = partial(parse_transcript, self._text.text, roles, "pasted text")
        if name:
            path = Path(os.path.expanduser(name))
            self._read_all = partial(iter_transcript, path, roles, remarks.append)
        try:
            titles = await asyncio.to_thread(lambda: list(map(_title_of, self._read_all())))
        except UnknownSpeakers as error:
            guessed = (f"{speaker}={role}" for speaker, role in error.roles.items())
            self._roles.value = ", ".join(filter(None, (self._roles.value, *guessed)))
            raise InputError(f"{error.cause}; check who is who under Roles, and go on") from None
        if len(titles) > 1:
            self._show_titles(titles)
            self.tell(styled(" ".join(remarks), "warn") if remarks else "")
        else:
            self._show_titles([])
            await self._read_chosen()

    async def _read_chosen(self) -> None:
        index = self._list.current or 0
        found = await asyncio.to_thread(lambda: list(islice(self._read_all(), index, index + 1)))
        if not found:
            raise InputError("the file has changed; read it again")
        self.take(found[0])

    def action_back(self) -> None:
        if self._titles:
            self._show_titles([])
        else:
            super().action_back()


def _title_of(conversation: Conversation) -> str:
    return (conversation.title or conversation.messages[0].text)[:_TITLE_CHARACTERS]


class PlaceScreen(FormScreen):
    """Lists a conversation's user turns, under what its import left out or guessed."""

    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__(workspace, workspace.store.folder, "import")
        self._conversation = conversation
        self._turns = posthoc.user_turns(conversation.messages)
        self._list = RowList[int | None]([Column("", 6), Column("")], self._cells)

    def body(self) -> Iterable[Widget]:
        yield self._list

    def on_mount(self) -> None:
        self.guide.show(["Which message is the off-topic line? It is scored post hoc."])
        self._list.show([*self._turns, None], cursor=-1)
        if notes := self._conversation.notes:
            self.tell(styled(f"! {' '.join(notes)}", "warn"))

    def _cells(self, number: int | None) -> list[Text]:
        if number is None:
            return ["", styled("None yet: go on from the end by hand, with a real draw", "italic")]
        return [styled(f"U{number}", "dim"), self._conversation.messages[self._turns[number]].text]

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        number, chosen = self._list.current, self._conversation
        with self.reporting():
            parts = (chosen.messages, ()) if number is None else posthoc.split_at(chosen, number)
            chat = {"model": chosen.model} if chosen.model else {}
            started = Started(
                source="imported", chat=chat, title=chosen.title, import_notes=chosen.notes
            )
            log = start_trial(self.workspace.store, started, *parts)
            self.unsent.put("pasted", None)
            self.show_trial(log)

    def action_back(self) -> None:
        self.go_to(routes.importing(self.workspace, replace=True))
