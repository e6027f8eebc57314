"""Starting a live trial: the server, the model and its settings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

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
    from hakotui.ort.chat import Server


class LiveSetupScreen(FormScreen):
    AUTO_FOCUS = "Line"
    BINDINGS = [go_on("Go on")]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.store.folder, "new live trial")
        settings = workspace.settings
        # Not kept as it is typed: an address with a key in it must not reach the disk.
        self._url = Line(None, self.unsent.get(f"url for {settings.url}", settings.url))
        self._seed = Line(None, str(settings.seed))
        self._temperature = Line(None, str(settings.temperature))
        empty = "Enter asks the server for its models."
        self._models = RowList[str]([Column("")], lambda name: [name], empty=empty)
        self._server: Server | None = None

    def body(self) -> Iterable[Widget]:
        self._models.add_class("pane").border_title = "Model"
        yield from (Field("Server", self._url), Field("Seed", self._seed))
        yield from (Field("Temperature", self._temperature), self._models)

    def on_mount(self) -> None:
        key = f"An API key is read from ${self.workspace.settings.api_key_env} and never stored."
        self.guide.show(["Ollama, or any OpenAI-compatible server.", styled(key, "dim")])

    @on(Input.Changed)
    def _forget_server(self, event: Input.Changed) -> None:
        if event.input is self._url:
            self.workers.cancel_group(self, "connect")
            self._server = None
            self._models.show([])

    @on(Input.Submitted)
    def _submitted(self) -> None:
        self.work(self._connect, "connect")

    async def _connect(self) -> None:
        from hakotui.ort.chat import find_server

        self.tell(styled("Connecting…", "dim"))
        server = self._server = await find_server(self._url.value, self.workspace.settings)
        self.keep(f"url for {self.workspace.settings.url}", server.url)
        self._models.show(server.models)
        self.set_focus(self._models)
        kind = f"Ollama {server.version}" if server.api == "ollama" else "OpenAI-compatible"
        self.tell(styled(f"✓ {kind}. Pick a model with Enter.", "pass"))

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        server = self._server
        if server is None:
            self._submitted()
            return
        with self.reporting():
            chat = {"url": server.url, "api": server.api, "version": server.version}
            given = {"model": self._models.current, **self._sampling()}
            started = Started(source="live", chat=chat | given)
            self.show_trial(start_trial(self.workspace.store, started))

    def _sampling(self) -> dict[str, float]:
        try:
            seed, temperature = as_integer(self._seed.value), as_number(self._temperature.value)
        except ValueError as error:
            raise InputError(str(error)) from None
        if seed is None or not 0 <= seed < 2**31:
            raise InputError("the seed must be a whole number from 0 to 2147483647")
        if temperature is None or not 0 <= temperature <= 2:
            raise InputError("the temperature must be between 0 and 2")
        return {"seed": seed, "temperature": temperature}
