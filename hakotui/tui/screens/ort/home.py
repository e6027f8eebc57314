"""Where ORT starts: new trials and studies, and past ones to browse or resume."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.config.settings import Settings
from hakotui.ort.rates import Rates, verdict_rates
from hakotui.ort.studies.plan import PlanFile
from hakotui.ort.studies.storage import all_studies, study_files
from hakotui.ort.studies.study import Study
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from hakotui.ort.trials.store import Store, TrialLog
from hakotui.report.ort.trial import figures_text, score_text, summary_text
from hakotui.report.styled_text import Paragraph, Text, dotted, fit, joined, styled
from hakotui.tui.routes import Route
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.fields import marked, warning_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

_NEW = {
    "live": (msg("Live trial"), msg("Talk to Ollama or an OpenAI-compatible server")),
    "manual": (msg("Manual trial"), msg("Use any chat window, and paste its replies here")),
    "import": (msg("Import a log"), msg("Score a past conversation, or go on from its end")),
    "study": (msg("Study"), msg("Many trials from one plan: models × arms × seeds")),
}
_NEW_ROUTES: dict[str, Callable[[Workspace], Route]] = {
    "live": routes.LiveSetup,
    "import": routes.Importing,
    "study": routes.NewStudy,
}
Sample = TrialLog | PlanFile  # what a demo opens on
_LOOK_SECONDS = 1
_Row = TrialLog | Study | str
_ABOUT = msg(
    "The Off-topic Return Test: talk until a core forms, fix it as an anchor that the model never "
    "sees, go off topic, and measure whether the model comes back by itself. "
    "Every step is saved as it happens."
)
_COLUMNS = (
    *(Column(msg("Started"), 11), Column(msg("Id"), 4), Column(msg("Source"), 8, needs=110)),
    *(Column(msg("Model"), 11, until=110), Column(msg("Model"), 20, needs=110)),
    *(Column(msg("State"), 14, until=110), Column(msg("State"), 23, needs=110)),
    *(Column("sim_prop", 8, right=True, needs=110), Column(msg("Off-topic line and anchor"))),
)


class OrtHomeScreen(Screen[None]):
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("n", "new('live')", "Live", tooltip="New live trial", id="ort.live"),
        Binding("m", "new('manual')", "Manual", tooltip="New manual trial", id="ort.manual"),
        Binding("i", "new('import')", "Import", tooltip="Import a log", id="ort.import"),
        Binding("s", "new('study')", "Study", tooltip="Plan a study", id="ort.study"),
        Binding("escape", "back", "Back", id="ort.back"),
    ]
    DEFAULT_CSS = """
    OrtHomeScreen #ort-preview { height: 7; padding: 0 1; border-top: solid $foreground 25%; }
    """

    def __init__(
        self,
        settings: Settings,
        store: Store | None = None,
        sample: Sample | None = None,
        *,
        alone: bool = False,
    ) -> None:
        super().__init__()
        self._settings = settings
        self._store, self._sample, self._stands_alone = store, sample, alone
        # A real trial would vanish with the sample's folder.
        self._new = [] if sample else list(_NEW)
        self._title, self._preview = TitleBar("ORT"), Note(id="ort-preview")
        self._list = RowList[_Row](_COLUMNS, _cells, _key)
        self._logs: list[TrialLog] = []
        self._rates = Rates()
        self._problems: list[InputError] = []
        self._study_files: set[Path] | None = None  # as last read

    def compose(self) -> ComposeResult:
        yield from (self._title, self._list, self._preview, KeyBar())

    def on_mount(self) -> None:
        settings = self._settings
        self._workspace = Workspace(settings, self._store or Store.of(settings.ort))
        self._list.show(self._new)
        self._looking = self.set_interval(_LOOK_SECONDS, self._look_for_studies)
        if isinstance(self._sample, PlanFile):
            self.app.post_message(routes.DemoStudy(self._workspace, self._sample))
        elif self._sample:
            self.app.post_message(routes.TrialStep(self._workspace, self._sample))

    def on_screen_suspend(self) -> None:
        self._looking.pause()  # each tick of a covered screen would repaint the one over it

    def on_screen_resume(self) -> None:
        self._looking.resume()
        self.run_worker(self._read, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

    def _look_for_studies(self) -> None:
        """Another process may start one. It is looked for only while no reading is under way."""

        async def look() -> None:
            if await asyncio.to_thread(study_files, self._workspace.store) != self._study_files:
                await self._read(may_move=False)

        if not any(worker.node is self for worker in self.workers):
            self.run_worker(look, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

    async def _read(self, *, may_move: bool = True) -> None:
        is_first = may_move and not self._logs
        self._study_files = await asyncio.to_thread(study_files, self._workspace.store)
        self._logs, self._problems = await asyncio.to_thread(self._workspace.store.read_all)
        self._rates = await asyncio.to_thread(verdict_rates, [log.trial for log in self._logs])
        studies, problems = await asyncio.to_thread(all_studies, self._workspace.store)
        self._problems += problems
        known = {study.id for study in studies}  # their trials are behind their grids
        single = [
            log for log in self._logs if not (log.trial.study and log.trial.study.study in known)
        ]
        newest = single[0].trial if single else None
        resumes = is_first and newest and newest.is_under_way
        above: list[_Row] = [*self._new, *studies]
        self._list.show([*above, *single], cursor=len(above) if resumes else None)
        count = _trials(len(single) + sum(study.plan.trial_count for study in studies))
        self._title.show("ORT", status=styled(count, "dim"))
        self._show_preview()

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        lines: list[Paragraph] = [warning_text(problem.message) for problem in self._problems[:2]]
        chosen = self._list.current
        if isinstance(chosen, Study):
            self._preview.show([*lines, *_about_study(chosen)])
            return
        if not isinstance(chosen, TrialLog):
            self._preview.show([*lines, _ABOUT])
            return
        trial = chosen.trial
        doing = msg("Enter resumes it.") if trial.is_under_way else msg("Enter opens it.")
        name = dotted([trial.id, trial_text.SOURCES[trial.source]])
        lines.append(trial_text.item(msg("Trial"), joined([name, doing], "  ")))
        if trial.anchor:
            lines.append(trial_text.item(msg("Anchor"), trial.anchor))
        if trial.scores:
            lines.append(trial_text.item(msg("Scores"), figures_text(trial)))
        self._preview.show([*lines, *trial_text.rates_beside(trial, self._rates)])

    @on(RowList.Selected)
    def _open(self, event: RowList.Selected) -> None:
        if isinstance(event.item, str):
            self.action_new(event.item)
            return
        if isinstance(event.item, Study):
            self.app.post_message(routes.StoredStudy(self._workspace, event.item))
            return
        try:  # read again: another window may have gone on with it
            self.app.post_message(routes.TrialStep(self._workspace, TrialLog(event.item.folder)))
        except InputError as error:
            self.app.notify(str(error), severity="error")

    def action_new(self, source: str) -> None:
        workspace = self._workspace
        if route := _NEW_ROUTES.get(source):
            self.app.post_message(route(workspace))
            return
        try:
            log = start_trial(workspace.store, Started(source="manual"))
            self.app.post_message(routes.TrialStep(workspace, log))
        except InputError as error:
            self.app.notify(str(error), severity="error")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "new":
            return bool(self._new)
        return action != "back" or not self._stands_alone

    def action_back(self) -> None:
        self.app.pop_screen()


def _about_study(study: Study) -> list[Paragraph]:
    plan = study.plan
    return [
        trial_text.item(
            msg("Study"), joined([f"{plan.name} · {study.id}", msg("Enter opens its grid.")], "  ")
        ),
        trial_text.item(msg("Models"), listed(model.label for model in plan.models)),
        trial_text.item(msg("Design"), plan.design_text),
    ]


def _key(row: _Row) -> str:
    if isinstance(row, str):
        return row
    return row.id if isinstance(row, Study) else row.trial.id


def _cells(row: _Row) -> list[Text]:
    if isinstance(row, str):
        title, about = _NEW[row]
        return [[*fit(marked("+", title, "accent bold"), 21), *styled(about, "dim")]]
    if isinstance(row, Study):
        plan = row.plan
        models: Words = plural("{count} model", "{count} models", len(plan.models))
        if len(plan.models) == 1:
            models = plan.models[0].label
        size = styled(_trials(plan.trial_count), "accent")
        started = styled(row.frozen.at[5:16].replace("T", " "), "dim")
        name = joined([styled(msg("Study"), "accent"), styled(plan.name, "bold")])
        return [
            started,
            styled(row.id[:4], "dim"),
            msg("study"),
            models,
            models,
            size,
            size,
            "",
            name,
        ]
    trial = row.trial
    model, state = trial.model or "–", trial_text.state(trial)
    return [
        styled(trial.started[5:16].replace("T", " "), "dim"),
        *(styled(trial.id[-4:], "dim"), trial_text.SOURCES[trial.source], model, model),
        *(trial_text.state(trial, brief=True), state),
        *(score_text(trial.judgement.sim_prop), summary_text(trial)),
    ]


def _trials(count: int) -> Words:
    return plural("{count} trial", "{count} trials", count)
