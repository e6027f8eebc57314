"""`hakotui ort` on its own, without the monitor behind it."""

from functools import partial

from hakotui.config.settings import Settings
from hakotui.ort.trials.store import Store
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.ort.home import OrtHomeScreen, Sample


class OrtApp(BaseApp):
    def __init__(
        self, settings: Settings, store: Store | None = None, sample: Sample | None = None
    ) -> None:
        super().__init__(settings, demo=sample is not None)
        home = partial(OrtHomeScreen, settings, store, sample, alone=True)
        self._home = home() if sample else self.reopener.make(home)  # a sample starts only once

    def on_mount(self) -> None:
        self.push_screen(self._home)
