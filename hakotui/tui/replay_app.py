"""The screen of `hakotui replay` on its own, without the monitor behind it."""

from hakotui.config.settings import Settings
from hakotui.replay.result import Replay
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.replay import ReplayScreen


class ReplayApp(BaseApp):
    def __init__(self, settings: Settings, replay: Replay, exit_code: int) -> None:
        super().__init__(settings)
        self._replay, self._exit_code_of_replay = replay, exit_code

    def on_mount(self) -> None:
        screen = self.reopener.make(lambda: ReplayScreen(self._replay))
        self.push_screen(screen, lambda _: self.action_quit())

    async def action_quit(self) -> None:
        self.exit(return_code=self._exit_code_of_replay)
