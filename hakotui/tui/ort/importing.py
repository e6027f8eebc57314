"""Starting a trial from a log: reading it, then saying where the off-topic line is."""

import asyncio
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.reading import parse_roles, parse_transcript, read_transcript
from hakotui.ort.trials import posthoc
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.tui.ort import routes
from hakotui.tui.ort.base import FormScreen, go_on
from hakotui.tui.ort.fields import Box, Field
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Text, styled


class ImportScreen(FormScreen):
    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Read")]
    DEFAULT_CSS = "ImportScreen Box, ImportScreen Box:focus { height: 1fr; max-height: 100%; }"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, "import")
        self._path = self.line("file", placeholder="a log, or an export's conversations.json")
        self._roles = self.line("roles", placeholder="if needed: NAME=user, NAME=assistant")
        self._text = Box("pasted", self.unsent.get("pasted"), sends=False)

    def body(self) -> Iterable[Widget]:
        self._text.border_title = "Or leave File empty and paste the conversation here"
        yield from (Field("File", self._path), Field("Roles", self._roles), self._text)

    def on_mount(self) -> None:
        self.guide.show(["Markdown, text, JSON, or a ChatGPT, Claude or Open WebUI export."])

    @on(Input.Submitted)
    def action_go_on(self) -> None:
        self.work(self._read, "read")

    async def _read(self) -> None:
        pairs = filter(str.strip, self._roles.value.replace("、", ",").split(","))
        roles = {**self.workspace.settings.roles, **parse_roles(pairs)}
        name = self._path.value.strip().strip("'\"")  # as a file is dropped on a terminal
        read = partial(parse_transcript, self._text.text, roles, "pasted text")
        if name:
            read = partial(read_transcript, Path(os.path.expanduser(name)), roles)
        self.tell(styled("Reading…", "dim"))
        try:
            found = await asyncio.to_thread(read)
        except InputError as error:
            raise InputError(str(error).replace("--role", "Roles:")) from None
        self.go_to(routes.place_in_log(self.workspace, found))


class PlaceScreen(FormScreen):
    """Lists the conversations if there are several, then the user turns of one."""

    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]

    def __init__(self, workspace: Workspace, found: list[Conversation]) -> None:
        super().__init__(workspace, workspace.store.folder, "import")
        self._found = found
        self._chosen = found[0] if len(found) == 1 else None
        self._turns: dict[int, int] = {}
        self._list = RowList[int | None]([Column("", 6), Column("")], self._cells)

    def body(self) -> Iterable[Widget]:
        yield self._list

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        if self._chosen is None:
            self.guide.show(["Which conversation?"])
            self._list.show(range(len(self._found)), cursor=0)
        else:
            self._turns = posthoc.user_turns(self._chosen.messages)
            self.guide.show(["Which message is the off-topic line? It is scored post hoc."])
            self._list.show([*self._turns, None], cursor=-1)

    def _cells(self, number: int | None) -> list[Text]:
        if number is None:
            return ["", styled("None yet: go on from the end by hand, with a real draw", "italic")]
        if self._chosen:
            return [styled(f"U{number}", "dim"), self._chosen.messages[self._turns[number]].text]
        each = self._found[number]
        return [styled(str(number + 1), "dim"), each.title or each.messages[0].text]

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        number, chosen = self._list.current, self._chosen
        if chosen is None:
            self._chosen = self._found[number or 0]
            self._show()
            return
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
        if self._chosen and len(self._found) > 1:
            self._chosen = None
            self._show()
        else:
            self.go_to(routes.importing(self.workspace, replace=True))
