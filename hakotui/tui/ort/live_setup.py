"""Starting a live trial: the server, the model and its settings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.files.values import as_integer, as_number
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.tui.ort.base import FormScreen, go_on
from hakotui.tui.ort.fields import Field, Line
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import styled

if TYPE_CHECKING:
    from hakotui.models.chat_discovery import Server

_OPTIONAL = "empty: not sent"


class LiveSetupScreen(FormScreen):
    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Go on")]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, "new live trial")
        settings = workspace.settings
        # Not kept as it is typed: an address with a key in it must not reach the disk.
        self._url = Line(None, self.unsent.get(f"url for {settings.url}", settings.url))
        self._seed = Line(None, str(settings.seed), _OPTIONAL)
        self._temperature = Line(None, str(settings.temperature), _OPTIONAL)
        self._system_prompt = self.line("system-prompt", placeholder="optional")
        self._model_name = Line(None, placeholder="type it here, or pick it below")
        empty = "Enter asks the server for its models."
        self._models = RowList[str]([Column("")], lambda name: [self._listed(name)], empty=empty)
        self._server: Server | None = None

    def body(self) -> Iterable[Widget]:
        self._models.add_class("pane").border_title = "Model"
        yield from (Field("Server", self._url), Field("Seed", self._seed))
        yield Field("Temperature", self._temperature)
        yield Field("System prompt", self._system_prompt)
        yield from (Field("Model name", self._model_name), self._models)

    def _listed(self, model: str) -> str:
        relay = self._server and self._server.relay_of(model)
        return f"{model}  (not local: relayed to {relay})" if relay else model

    def on_mount(self) -> None:
        key = f"An API key is read from ${self.workspace.settings.api_key_env} and never stored."
        self.guide.show(["Ollama, or any OpenAI-compatible server.", styled(key, "dim")])

    @on(Input.Changed)
    def _forget_server(self, event: Input.Changed) -> None:
        if event.input is self._url:
            self.workers.cancel_group(self, "connect")
            self._server = None
            self._models.show([])

    async def _connect(self) -> None:
        from hakotui.models.chat_discovery import find_server

        self.tell(styled("Connecting…", "dim"))
        server = self._server = await find_server(self._url.value, self.workspace.settings)
        self.keep(f"url for {self.workspace.settings.url}", server.url)
        self._models.show(server.models)
        kind = f"Ollama {server.version}" if server.api == "ollama" else "OpenAI-compatible"
        if self._model_name.value.strip():
            self.action_go_on()
        elif server.models:
            self.set_focus(self._models)
            self.tell(styled(f"✓ {kind}. Pick a model with Enter.", "pass"))
        else:
            self.set_focus(self._model_name)
            self.tell(styled("The server lists no models. Type the model's name.", "warn"))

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
                raise InputError("type the model's name")
            chosen = self._sampling() | {"system_prompt": self._system_prompt.value.strip() or None}
            given = {name: value for name, value in chosen.items() if value is not None}
            started = Started(source="live", chat=server.chat(model) | given)
            if relay := server.relay_of(model):
                warning = f"This chat leaves the machine: Ollama relays {model} to {relay}."
                self.notify(warning, severity="warning", markup=False)
            self.show_trial(start_trial(self.workspace.store, started))

    def _sampling(self) -> dict[str, Any]:
        try:
            seed, temperature = as_integer(self._seed.value), as_number(self._temperature.value)
        except ValueError as error:
            raise InputError(str(error)) from None
        if seed is not None and not 0 <= seed < 2**31:
            raise InputError("the seed must be a whole number from 0 to 2147483647")
        if temperature is not None and not 0 <= temperature <= 2:
            raise InputError("the temperature must be between 0 and 2")
        return {"seed": seed, "temperature": temperature}
