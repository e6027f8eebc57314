"""A study as it runs, in this process or another: its grid, differences and raters."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from textual import on
from textual.binding import Binding
from textual.widget import Widget

from hakotui.base.files import stamp_of
from hakotui.base.messages import Words, clauses, msg, sentences
from hakotui.base.storage import write_atomically
from hakotui.ort.studies.agreement import Agreement, agreements
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.plan import read_plan
from hakotui.ort.studies.ratings import Given, Raters, labels_file, verdicts_of
from hakotui.ort.studies.results import RATES, Results
from hakotui.ort.studies.runner import Progress, Runner
from hakotui.ort.studies.storage import namesakes_of
from hakotui.ort.studies.study import Study
from hakotui.report.markdown import as_markdown
from hakotui.report.ort.study import study_report
from hakotui.report.ort.study_data import study_csv
from hakotui.report.ort.study_result import what_to_do
from hakotui.report.styled_text import Paragraph, Text, joined, progress_bar, styled
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.base import FormScreen, go_on
from hakotui.tui.screens.ort.fields import warning_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.screens.studies import grid
from hakotui.tui.screens.studies.grid import CellView, StudyGrid
from hakotui.tui.screens.studies.preparing import prepare_runner
from hakotui.tui.widgets.text_view import TextView

_POLL_SECONDS = 0.5


class StudyScreen(FormScreen):
    """With a `runner`, it starts to run the study at once."""

    LEGEND = grid.LEGEND
    AUTO_FOCUS = "CellView"
    SPARE_KEYS = ("ort.report",)
    BINDINGS = [
        go_on("Run"),
        Binding(
            "r", "next_rate", "Rate shown", tooltip="R0, any or partial return", id="study.rate"
        ),
        Binding("b", "rate_blind", "Blind rating", id="study.blind"),
        Binding(
            "v",
            "next_rater",
            "Marks",
            tooltip="Mark the judge's verdicts or a rater's",
            id="study.rater",
        ),
        Binding("ctrl+r", "report", "Report", tooltip="Save the report", id="ort.report"),
    ]
    DEFAULT_CSS = """
    StudyScreen #ort-body > TextView { height: 1fr; padding: 0 0 0 2; }
    StudyScreen.-tall #ort-body > TextView { margin-top: 1; }
    """

    def __init__(
        self,
        workspace: Workspace,
        study: Study,
        runner: Runner | None = None,
        warnings: Sequence[Words] = (),
        parallel: int = 1,
    ) -> None:
        super().__init__(workspace, study.folder, study.plan.name)
        self._study, self._first_runner, self._parallel = study, runner, parallel
        self._grid, self._below = StudyGrid(study.plan), TextView()
        self._rate = "any_return"
        self._rater: str | None = None  # whose verdicts are marked, if not the judge's
        self._shown: Corrected | None = None
        self._agreements: Sequence[Agreement] = ()
        self._is_running = False  # anywhere
        self._progress: Progress | None = None  # of a run from this screen
        if warnings:
            self.tell(warning_text(clauses(warnings)))

    def body(self) -> Iterable[Widget]:
        yield from (self._grid, self._below)

    def on_mount(self) -> None:
        self.work(self._follow, "follow")
        if self._first_runner:
            self.work(partial(self._run, self._first_runner), "run")

    async def _follow(self) -> None:
        seen = None
        while True:
            with self.reporting():
                if self.is_current and (state := await asyncio.to_thread(self._signature)) != seen:
                    seen = state
                    self._is_running, self._shown, self._agreements = await asyncio.to_thread(
                        self._read
                    )
                    self._show()
            await asyncio.sleep(_POLL_SECONDS)

    def _signature(self) -> object:
        return self._study.signature(), stamp_of(labels_file(self._study))

    def _read(self) -> tuple[bool, Corrected, Sequence[Agreement]]:
        is_running, raters = self._study.is_running, Raters(Results(self._study))
        return is_running, Corrected(raters), agreements(raters)

    def _rated(self) -> dict[str, Given]:
        return self._shown.raters.models | self._shown.raters.people if self._shown else {}

    def _show(self) -> None:
        if (corrected := self._shown) is None:
            return
        given = self._rated().get(self._rater or "")
        parts = [self._progress_text(corrected.results), styled(RATES[self._rate].title, "bold")]
        whose = msg("marks by {rater}", rater=self._rater)
        parts.append(styled(msg("marks by the judge") if given is None else whose, "dim"))
        lines: list[Paragraph] = [joined(parts, " · ")]
        if to_do := what_to_do(corrected):
            key = msg("Press b.") if corrected.to_rate else None
            lines.insert(0, styled(sentences([to_do, key]), "warn"))
        self.guide.show(lines)
        self.title_bar.show(
            "ORT", self._study.plan.name, status=styled(msg("plan {id}", id=self._study.id), "dim")
        )
        self._grid.show(corrected, self._rate, None if given is None else verdicts_of(given))

        def below(width: int) -> list[Paragraph]:
            return [
                *grid.difference_lines(corrected, self._rate, width),
                *grid.agreement_lines(self._agreements, width),
            ]

        self._below.show(below)
        self.refresh_bindings()

    def _progress_text(self, results: Results) -> Text:
        planned, states = len(results.slots), [slot.state for slot in results.slots]
        done = msg("{done}/{planned} done", done=results.done, planned=planned)
        parts: list[Text] = [joined([progress_bar(results.done / planned, 10), done])]
        if failed := states.count("failed"):
            parts.append(styled(msg("{count} failed", count=failed), "fail"))
        if self._progress and self._progress.seconds_left is not None:
            parts.append(styled(self._progress.time_left, "accent"))
        elif self._is_running:
            parts.append(styled(msg("running"), "accent"))
        elif any(slot.is_open for slot in results.slots):
            parts.append(styled(msg("stopped"), "warn"))
        return joined(parts, " · ")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "go_on":
            is_open = self._shown and any(slot.is_open for slot in self._shown.results.slots)
            return bool(is_open) and not self._is_running
        return action != "next_rater" or bool(self._rated())

    def action_go_on(self) -> None:
        if self._progress is None:
            self.work(self._resume, "run")

    async def _resume(self) -> None:
        frozen = self._study.frozen
        file = await asyncio.to_thread(read_plan, Path(frozen.path))
        runner, _ = await prepare_runner(self, file, demo=frozen.demo)
        await self._run(runner)

    async def _run(self, runner: Runner) -> None:
        def note(progress: Progress) -> None:
            self._progress = progress

        runner.tell = lambda warning: self.tell(warning_text(warning))
        try:
            note(await asyncio.to_thread(runner.progress))
            await runner.run(self._parallel, note)
        finally:
            self._progress = None

    def action_next_rate(self) -> None:
        names = list(RATES)
        self._rate = names[(names.index(self._rate) + 1) % len(names)]
        self._show()

    def action_next_rater(self) -> None:
        names = [None, *self._rated()]
        index = names.index(self._rater) if self._rater in names else 0
        self._rater = names[(index + 1) % len(names)]
        self._show()

    def action_rate_blind(self) -> None:
        self.go_to(routes.BlindRating(self.workspace, self._study))

    @on(CellView.Opened)
    def _open_cell(self, cell: CellView.Opened) -> None:
        self.go_to(routes.StudyCell(self.workspace, self._study, cell.model, cell.arm))

    def action_report(self) -> None:
        self.work(self._report, "report")

    async def _report(self) -> None:
        await asyncio.to_thread(self._write_report)
        self.tell(
            msg(
                "Saved, unmasked, as report.md and trials.csv in {folder}",
                folder=self._study.folder,
            )
        )

    def _write_report(self) -> None:
        study, results = self._study, Results(self._study)
        raters = Raters(results)
        report = as_markdown(study_report(results, raters, namesakes_of(study), str))
        write_atomically(study.folder / "report.md", report.encode())
        write_atomically(study.folder / "trials.csv", study_csv(results, raters, str))

    def action_back(self) -> None:
        question = msg("Press it again to stop the run. No reply is lost, and ^s goes on later.")
        if self._progress is None or self.is_repeated("stop", question):
            super().action_back()
