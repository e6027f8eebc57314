"""`hakotui label` and `hakotui ort study rate` on their own, with no screen behind them."""

from hakotui.analysis.label_task import LabelTask
from hakotui.config.settings import Settings
from hakotui.ort.studies.study import Study
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.label_flag import labelling_of
from hakotui.tui.screens.labelling import LabellingScreen
from hakotui.tui.screens.studies.rating import RatingScreen


class _OneScreenApp(BaseApp):
    _first: LabellingScreen

    def on_mount(self) -> None:
        self.push_screen(self._first, lambda _: self.exit())


class LabelApp(_OneScreenApp):
    def __init__(self, settings: Settings, task: LabelTask, size: int | None, rater: str) -> None:
        super().__init__(settings)
        self._first = LabellingScreen(lambda: labelling_of(task, size), rater)


class RatingApp(_OneScreenApp):
    def __init__(self, settings: Settings, study: Study, size: int | None, rater: str) -> None:
        super().__init__(settings)
        self._first = RatingScreen(study, size, rater)
