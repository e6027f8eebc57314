"""Getting a plan ready to run while a screen shows the wait."""

from collections.abc import Iterable

from textual.widget import Widget

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.ort.studies.demo import ScriptedChat
from hakotui.ort.studies.plan import PlanFile
from hakotui.ort.studies.preparing import prepare
from hakotui.ort.studies.runner import Runner
from hakotui.report.styled_text import styled
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.base import FormScreen
from hakotui.tui.screens.ort.workspace import Workspace

_SCRIPTED_SECONDS = 0.15  # so that the demo's grid is seen to fill


async def prepare_runner(
    screen: FormScreen, file: PlanFile, *, demo: bool = False
) -> tuple[Runner, list[Words]]:
    """The frozen study's runner, and the warnings about its plan."""
    workspace, warnings = screen.workspace, list[Words]()
    screen.tell(styled(msg("Checking the plan and its servers…"), "dim"))
    try:
        runner = await prepare(
            file,
            workspace.store,
            workspace.settings,
            lambda judge: workspace.scorers(judge, screen.tell),
            warnings.append,
            ScriptedChat(_SCRIPTED_SECONDS) if demo else None,
        )
    except InputError as error:
        raise InputError(error.problem) from None  # the path is of a file that the user never saw
    screen.tell("")
    return runner, warnings


class DemoScreen(FormScreen):
    def __init__(self, workspace: Workspace, file: PlanFile) -> None:
        super().__init__(workspace, workspace.store.folder, msg("study"))
        self._file = file

    def body(self) -> Iterable[Widget]:
        return ()

    def on_mount(self) -> None:
        self.guide.show(
            [msg("A study of two scripted models. The replies are made up; the judge is real.")]
        )
        self.work(self._start, "start")

    async def _start(self) -> None:
        runner, _ = await prepare_runner(self, self._file, demo=True)
        self.go_to(routes.RunningStudy(self.workspace, runner, [], parallel=2, replace=True))
