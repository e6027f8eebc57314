"""`hakotui ort` on its own, without the monitor behind it."""

from hakotui.config.settings import Settings
from hakotui.ort.trials.store import Store
from hakotui.tui.ort.home import OrtHomeScreen, Sample
from hakotui.tui.shell.base_app import BaseApp


class OrtApp(BaseApp):
    def __init__(
        self, settings: Settings, store: Store | None = None, sample: Sample | None = None
    ) -> None:
        super().__init__(settings, demo=sample is not None)
        self._home = OrtHomeScreen(store, sample, alone=True)

    def on_mount(self) -> None:
        self.push_screen(self._home)
