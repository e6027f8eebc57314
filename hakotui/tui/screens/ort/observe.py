"""Step 5: the scores, the verdict and the user's word on it. Past trials open here too."""

import asyncio
from collections.abc import Iterable

from textual import on
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import msg, sentences
from hakotui.base.storage import write_atomically
from hakotui.models.embedding import ModelUnavailable
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.studies.drafting import Picked
from hakotui.ort.trials.starting import fork_trial
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.verdict import VERDICTS, Verdict, verdict_title
from hakotui.report.ort.log_template import ort_report
from hakotui.report.ort.trial import second_opinion_command, undecided_text
from hakotui.report.styled_text import styled
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.base import StepScreen, go_on
from hakotui.tui.screens.ort.fields import Choice, Field
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.text_view import TextView

_GUIDES = {
    "unscored": msg("Not scored yet."),
    "scored": msg("Read the passages. ←→ changes the verdict, and ^s confirms it."),
    "confirmed": msg("Done. ^n forks a further trial; ^t repeats it over models and seeds."),
    "void": msg("The server dropped part of the history, so this trial is void."),
    "abandoned": msg("This trial was abandoned."),
}

_UNDECIDED = msg("The judge does not know. Read the replies; ←→ picks a verdict, ^s confirms.")


class ObserveScreen(StepScreen):
    STEP = 5
    AUTO_FOCUS = "#ort-result"
    BINDINGS = [
        go_on("Confirm"),
        Binding("left", "verdict(-1)", "Previous verdict", show=False, id="ort.previous_verdict"),
        Binding("right", "verdict(1)", "Verdict", key_display="←→", id="ort.next_verdict"),
        Binding(
            "ctrl+o",
            "second_opinion",
            "Second opinion",
            show=False,
            tooltip="Judge a cosine trial's replies by meaning too",
            id="ort.second_opinion",
        ),
        Binding("ctrl+n", "fork", "Fork", tooltip="Fork a further trial", id="ort.fork"),
        Binding(
            "ctrl+t",
            "repeat",
            "Repeat",
            tooltip="Repeat this trial over models and seeds",
            id="ort.repeat",
        ),
        Binding("ctrl+r", "report", "Report", tooltip="Save the report", id="ort.report"),
    ]
    DEFAULT_CSS = "ObserveScreen #ort-result { height: 1fr; }"

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        self._result = TextView(id="ort-result", classes="pane")
        titles = {name: verdict_title(name) for name in VERDICTS}
        self._verdict = Choice[Verdict](titles, "inconclusive")
        self._notes = self.line("notes", log.trial.notes, msg("Tab comes here"))
        self._opinions: list[Reading] = []

    def body(self) -> Iterable[Widget]:
        yield self._result
        yield from (
            Field(msg("Your verdict"), self._verdict, indent=1),
            Field(msg("Notes (備考)"), self._notes, indent=1),
        )

    def on_mount(self) -> None:
        self._show()
        if self.trial.stage == "unscored":
            self.work(self._score, "score")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "second_opinion":
            return bool(second_opinion_command(self.trial)) and not self._opinions
        if action == "repeat":
            return not self.trial.demo and Picked.from_trial(self.trial) is not None
        if action == "verdict":
            return self.trial.is_finished and self.trial.final_verdict is not None
        return action != "abandon" and (action != "go_on" or self.trial.is_finished)

    def action_verdict(self, by: int) -> None:
        self._verdict.action_step(by)
        self.tell(styled(msg("^s confirms it."), "dim"))

    def _show(self) -> None:
        self.guide.show([_UNDECIDED if undecided_text(self.trial) else _GUIDES[self.trial.stage]])
        self._result.show(list(trial_text.result(self.trial, self._opinions)))
        verdict = self.trial.final_verdict if self.trial.is_finished else None
        self._verdict.choose(verdict or "inconclusive")
        for field in self.query(Field):
            field.display = verdict is not None
        self.refresh_bindings()

    async def _score(self) -> None:
        try:
            scorers = await self.workspace.scorers(self.trial.judge, self.tell)
            self.tell(styled(msg("Scoring…"), "dim"))
            await asyncio.to_thread(self.driver.score, scorers)
        except ModelUnavailable as error:
            mend = msg(
                "^s tries again or later run `hakotui ort score {trial}`.", trial=self.trial.id
            )
            if self.trial.demo:
                mend = msg("^s tries again.")
            raise InputError(sentences([msg("Kept unscored."), mend, error.message])) from None
        finally:
            self._show()  # another window may have scored it
        self.tell("")

    @on(Input.Submitted)
    def action_go_on(self) -> None:
        if self.trial.stage == "unscored" and not self.trial.cues:
            self.work(self._score, "score")
            return
        with self.reporting():
            self.driver.confirm(self._verdict.value, self._notes.value)
            self._show()
            self.tell(styled(msg("✓ Saved."), "pass"))

    def action_second_opinion(self) -> None:
        self.work(self._judge_by_meaning, "second opinion")

    async def _judge_by_meaning(self) -> None:
        scorers = await self.workspace.scorers("meaning", self.tell)
        self.tell(styled(msg("Judging…"), "dim"))
        self._opinions = await asyncio.to_thread(scorers.readings, self.trial)
        # Not `_show`, which would undo a verdict that the user has chosen but not confirmed.
        self._result.show(list(trial_text.result(self.trial, self._opinions)))
        self.tell("")

    def action_fork(self) -> None:
        with self.reporting():
            self.show_trial(fork_trial(self.workspace.store, self.trial))

    def action_repeat(self) -> None:
        self.go_to(routes.NewStudy(self.workspace, self.trial))

    def action_report(self) -> None:
        path = self.driver.log.folder / "report.md"
        with self.reporting():
            write_atomically(path, ort_report([self.trial]).encode())
            self.tell(msg("Saved, unmasked, as {path}", path=path))
