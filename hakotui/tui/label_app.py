"""`hakotui label` on its own, without the monitor behind it."""

from hakotui.analysis.label_task import LabelTask
from hakotui.config.settings import Settings
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.label_flag import labelling_of
from hakotui.tui.screens.labelling import LabellingScreen


class LabelApp(BaseApp):
    def __init__(self, settings: Settings, task: LabelTask, size: int | None, rater: str) -> None:
        super().__init__(settings)
        self._first = LabellingScreen(lambda: labelling_of(task, size), rater)

    def on_mount(self) -> None:
        self.push_screen(self._first, lambda _: self.exit())
