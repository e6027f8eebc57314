"""`hakotui ort` on its own, without the monitor behind it."""

from hakotui.config.settings import Settings
from hakotui.ort.trials.store import Store
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.ort.home import OrtHomeScreen, Sample


class OrtApp(BaseApp):
    def __init__(
        self, settings: Settings, store: Store | None = None, sample: Sample | None = None
    ) -> None:
        super().__init__(settings, demo=sample is not None)
        self._home = self.reopener.make(lambda: OrtHomeScreen(settings, store, sample, alone=True))

    def on_mount(self) -> None:
        self.push_screen(self._home)
