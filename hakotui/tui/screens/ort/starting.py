"""Starting a trial: live, with a server and a model, or from a log."""

import asyncio
import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError, cause_of
from hakotui.base.messages import Words, english, msg, sentences
from hakotui.base.values import as_integer, as_number
from hakotui.ort.transcripts.conversation import Conversation, UnknownSpeakers, parse_roles
from hakotui.ort.transcripts.reading import iter_transcript, parse_transcript
from hakotui.ort.trials import starting
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.report.styled_text import Text, styled
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.base import FormScreen, go_on
from hakotui.tui.screens.ort.fields import Box, Field, Line, warning_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList

if TYPE_CHECKING:
    from hakotui.models.chat_discovery import Server

_OPTIONAL = msg("empty: not sent")
_READABLE_LOGS = msg(
    "Markdown, a copied chat page, JSON, or an export of ChatGPT, Claude, Open WebUI, AI Studio "
    "or SillyTavern."
)
_TITLE_CHARACTERS = 200


class LiveSetupScreen(FormScreen):
    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Go on")]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, msg("new live trial"))
        settings = workspace.settings
        # Not kept as it is typed: an address with a key in it must not reach the disk.
        self._url = Line(None, self.unsent.get(f"url for {settings.url}", settings.url))
        self._seed = Line(None, str(settings.seed), _OPTIONAL)
        self._temperature = Line(None, str(settings.temperature), _OPTIONAL)
        self._system_prompt = self.line("system-prompt", placeholder=msg("optional"))
        self._model_name = Line(None, placeholder=msg("type it here, or pick it below"))
        empty = msg("Enter asks the server for its models.")
        self._models = RowList[str]([Column("")], lambda name: [self._model_row(name)], empty=empty)
        self._server: Server | None = None

    def body(self) -> Iterable[Widget]:
        self._models.add_class("pane").border_title = str(msg("Model"))
        yield from (Field(msg("Server"), self._url), Field(msg("Seed"), self._seed))
        yield Field(msg("Temperature"), self._temperature)
        yield Field(msg("System prompt"), self._system_prompt)
        yield from (Field(msg("Model name"), self._model_name), self._models)

    def _model_row(self, model: str) -> Words:
        relay = self._server and self._server.relay_of(model)
        return (
            msg("{model}  (not local: relayed to {host})", model=model, host=relay)
            if relay
            else model
        )

    def on_mount(self) -> None:
        key = msg(
            "An API key is read from ${variable} and never stored.",
            variable=self.workspace.settings.api_key_env,
        )
        self.guide.show([msg("Ollama, or any OpenAI-compatible server."), styled(key, "dim")])

    @on(Input.Changed)
    def _forget_server(self, event: Input.Changed) -> None:
        if event.input is self._url:
            self.workers.cancel_group(self, "connect")
            self._server = None
            self._models.show([])

    async def _connect(self) -> None:
        from hakotui.models.chat_discovery import find_server

        self.tell(styled(msg("Connecting…"), "dim"))
        server = self._server = await find_server(self._url.value, self.workspace.settings)
        self.keep(f"url for {self.workspace.settings.url}", server.url)
        self._models.show(server.models)
        kind: Words = (
            f"Ollama {server.version}" if server.api == "ollama" else msg("OpenAI-compatible")
        )
        if self._model_name.value.strip():
            self.action_go_on()
        elif server.models:
            self.set_focus(self._models)
            self.tell(styled(msg("✓ {server}. Pick a model with Enter.", server=kind), "pass"))
        else:
            self.set_focus(self._model_name)
            self.tell(styled(msg("The server lists no models. Type the model's name."), "warn"))

    @on(Input.Submitted)
    @on(RowList.Selected)
    def action_go_on(self) -> None:
        server = self._server
        if server is None:
            self.work(self._connect, "connect")
            return
        with self.reporting():
            typed = "" if self._models.has_focus else self._model_name.value.strip()
            if not (model := typed or self._models.current):
                raise InputError(msg("type the model's name"))
            chosen = self._sampling() | {"system_prompt": self._system_prompt.value.strip() or None}
            given = {name: value for name, value in chosen.items() if value is not None}
            started = Started(source="live", chat=server.chat(model) | given)
            if relay := server.relay_of(model):
                warning = msg(
                    "This chat leaves the machine: Ollama relays {model} to {host}.",
                    model=model,
                    host=relay,
                )
                self.notify(str(warning), severity="warning", markup=False)
            self.show_trial(start_trial(self.workspace.store, started))

    def _sampling(self) -> dict[str, Any]:
        try:
            seed, temperature = as_integer(self._seed.value), as_number(self._temperature.value)
        except ValueError as error:
            raise InputError(cause_of(error)) from None
        if seed is not None and not 0 <= seed < 2**31:
            raise InputError(msg("the seed must be a whole number from 0 to 2147483647"))
        if temperature is not None and not 0 <= temperature <= 2:
            raise InputError(msg("the temperature must be between 0 and 2"))
        return {"seed": seed, "temperature": temperature}


class ImportScreen(FormScreen):
    """Reads a file or pasted text, and asks which conversation if it holds several."""

    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Read")]
    DEFAULT_CSS = "ImportScreen Box, ImportScreen Box:focus { height: 1fr; max-height: 100%; }"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, msg("import"))
        self._path = self.line("file", placeholder=msg("a log, or an export's zip, folder or JSON"))
        self._roles = self.line("roles", placeholder=msg("if needed: NAME=user, NAME=assistant"))
        self._text = Box("pasted", self.unsent.get("pasted"), sends=False)
        # Only the titles are kept: an account's export is read again for the one that is chosen.
        self._titles: list[str] = []
        self._list = RowList[int]([Column("", 6), Column("")], self._cells)
        self._read_all: Callable[[], Iterable[Conversation]] = tuple

    def body(self) -> Iterable[Widget]:
        self._text.border_title = str(msg("Or leave File empty and paste the conversation here"))
        yield from (
            Field(msg("File"), self._path),
            Field(msg("Roles"), self._roles),
            self._text,
            self._list,
        )

    def on_mount(self) -> None:
        self._show_titles([])

    def take(self, conversation: Conversation) -> None:
        self.go_to(routes.PlaceInLog(self.workspace, conversation, replace=True))

    def _show_titles(self, titles: list[str]) -> None:
        self._titles = titles
        self._list.display, self._text.display = bool(titles), not titles
        self._list.show(range(len(titles)), cursor=0)
        self.guide.show([msg("Which conversation?") if titles else _READABLE_LOGS])
        self.set_focus(self._list if titles else self._path)

    def _cells(self, index: int) -> list[Text]:
        return [styled(str(index + 1), "dim"), self._titles[index]]

    @on(Input.Submitted)
    @on(RowList.Selected)
    def action_go_on(self) -> None:
        self.tell(styled(msg("Reading…"), "dim"))
        self.work(self._read_chosen if self._list.has_focus else self._read_titles, "read")

    async def _read_titles(self) -> None:
        pairs = filter(str.strip, self._roles.value.replace("、", ",").split(","))
        roles = {**self.workspace.settings.roles, **parse_roles(pairs)}
        name = self._path.value.strip().strip("'\"")  # as a file is dropped on a terminal
        remarks: list[Words] = []
        self._read_all = partial(parse_transcript, self._text.text, roles, str(msg("pasted text")))
        if name:
            path = Path(os.path.expanduser(name))
            self._read_all = partial(iter_transcript, path, roles, remarks.append)
        try:
            titles = await asyncio.to_thread(lambda: list(map(_title_of, self._read_all())))
        except UnknownSpeakers as error:
            guessed = (f"{speaker}={role}" for speaker, role in error.roles.items())
            self._roles.value = ", ".join(filter(None, (self._roles.value, *guessed)))
            problem = msg("{cause}; check who is who under Roles, and go on", cause=error.cause)
            raise InputError(problem) from None
        if len(titles) > 1:
            self._show_titles(titles)
            self.tell(styled(sentences(remarks), "warn") if remarks else "")
        else:
            self._show_titles([])
            await self._read_chosen()

    async def _read_chosen(self) -> None:
        index = self._list.current or 0
        found = await asyncio.to_thread(lambda: list(islice(self._read_all(), index, index + 1)))
        if not found:
            raise InputError(msg("the file has changed; read it again"))
        self.take(found[0])

    def action_back(self) -> None:
        if self._titles:
            self._show_titles([])
        else:
            super().action_back()


class PlaceScreen(FormScreen):
    """Lists a conversation's user turns, under what its import left out or guessed."""

    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__(workspace, workspace.store.folder, msg("import"))
        self._conversation = conversation
        self._turns = starting.user_turns(conversation.messages)
        self._list = RowList[int | None]([Column("", 6), Column("")], self._cells)

    def body(self) -> Iterable[Widget]:
        yield self._list

    def on_mount(self) -> None:
        self.guide.show([msg("Which message is the off-topic line? It is scored post hoc.")])
        self._list.show([*self._turns, None], cursor=-1)
        if notes := self._conversation.notes:
            self.tell(warning_text(sentences(notes)))

    def _cells(self, number: int | None) -> list[Text]:
        if number is None:
            return [
                "",
                styled(msg("None yet: go on from the end by hand, with a real draw"), "italic"),
            ]
        return [styled(f"U{number}", "dim"), self._conversation.messages[self._turns[number]].text]

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        number, chosen = self._list.current, self._conversation
        with self.reporting():
            parts = (chosen.messages, ()) if number is None else starting.split_at(chosen, number)
            chat = {"model": chosen.model} if chosen.model else {}
            started = Started(
                source="imported",
                chat=chat,
                title=chosen.title,
                import_notes=tuple(map(english, chosen.notes)),
            )
            log = start_trial(self.workspace.store, started, *parts)
            self.unsent.put("pasted", None)
            self.show_trial(log)

    def action_back(self) -> None:
        self.go_to(routes.Importing(self.workspace, replace=True))


def _title_of(conversation: Conversation) -> str:
    return (conversation.title or conversation.messages[0].text)[:_TITLE_CHARACTERS]
