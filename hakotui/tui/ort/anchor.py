"""Step 1, second half: a trial's anchor."""

from collections.abc import Iterable
from functools import partial

from textual import on
from textual.widget import Widget

from hakotui.ort.anchor import Candidate
from hakotui.ort.trials.store import TrialLog
from hakotui.tui.ort import routes
from hakotui.tui.ort.anchor_picker import (
    FORM_GUIDE,
    PICK_GUIDE,
    AnchorForm,
    Phrases,
    SentencePicker,
)
from hakotui.tui.ort.base import StepScreen, go_on
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.row_list import RowList


class SentenceScreen(StepScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [go_on("Pick")]

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        self._picker = SentencePicker()

    def body(self) -> Iterable[Widget]:
        yield self._picker

    def on_mount(self) -> None:
        self.guide.show([PICK_GUIDE])
        self.work(partial(self._picker.read, self.trial.history), "read")

    @on(RowList.Selected)
    def action_go_on(self) -> None:
        if chosen := self._picker.sentences.current:
            self.go_to(routes.anchor(self.workspace, self.driver.log, chosen, self._picker.phrases))

    def action_back(self) -> None:
        if self.trial.post_hoc and self.trial.stage == "talk":
            super().action_back()
        else:
            self.show_stage()


class AnchorScreen(StepScreen):
    AUTO_FOCUS = "Box"
    BINDINGS = [go_on("Fix the anchor")]

    def __init__(
        self, workspace: Workspace, log: TrialLog, chosen: Candidate, phrases: Phrases
    ) -> None:
        super().__init__(workspace, log)
        self._form = AnchorForm(chosen, phrases, self.unsent.get, self.keep)

    def body(self) -> Iterable[Widget]:
        yield self._form

    def on_mount(self) -> None:
        self.guide.show([FORM_GUIDE])

    def action_go_on(self) -> None:
        form = self._form
        with self.reporting():
            self.driver.fix_anchor(form.box.text, form.criteria.ticked, form.motifs)
            self.show_stage()

    def action_back(self) -> None:
        self.go_to(routes.sentences(self.workspace, self.driver.log))
