"""Screens that follow the monitor. A hidden one does no work until it is shown again."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, cast

from textual.app import App
from textual.binding import Binding
from textual.notifications import SeverityLevel
from textual.screen import Screen

from hakotui.analysis.assessment import started_at
from hakotui.analysis.list_choices import ListChoices
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import styled
from hakotui.runs.borrowing import Lenders
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.widgets.text_view import OUTDATED, Note

Legend = tuple[tuple[Words, Words], ...]  # symbols and their meanings, for the help

BACK = Binding("escape,backspace", "back", "Back", key_display="esc", id="back")
READ = Binding("v", "read", "Read", tooltip="Read the dialogue as a script", id="run.read")
RATE = Binding(
    "percent_sign",
    "rate",
    "Rate",
    show=False,
    tooltip="The listed turns as a rate, by speaker or any other field",
    id="turns.breakdown",
)
MATCHER = Binding(
    "m",
    "matcher",
    "Matcher",
    show=False,
    tooltip="Matcher: what missed names meant",
    id="run.matcher",
)
HISTORY = Binding("h", "history", "History", tooltip="Any metric over the runs", id="runs.history")
FIND = Binding("f", "find", "Find", tooltip="Search the turns of every run", id="runs.search")
GAPS = Binding("w", "gaps", "Gaps", tooltip="World gaps: what the scenario lacks", id="runs.gaps")
# The app binds these for every live screen, so a screen's own keys, remapped or not, come first.
# A screen names one in its own bindings to offer it in the key bar.
EVERYWHERE = [
    replace(each, action=f"on_screen('{each.action}')", show=False)
    for each in (HISTORY, FIND, GAPS)
]


class Host(Protocol):
    """What a live screen needs of the app that shows it."""

    settings: Settings
    demo: bool
    monitor: Monitor
    snapshot: Snapshot
    choices: ListChoices


class LiveScreen(Screen[None]):
    """A subclass fills in `show_snapshot`, which is called whenever it may be out of date."""

    LEGEND: Legend = ()

    _is_composed = False
    _failure: Words | None = None

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, classes=self._size_classes())

    def _size_classes(self) -> str:
        """Textual adds these only after a first layout, and then styles and lays out again."""
        app = self.app
        breakpoints = (app.HORIZONTAL_BREAKPOINTS, app.VERTICAL_BREAKPOINTS)
        return " ".join(
            max(point for point in points if point[0] <= length)[1]
            for points, length in zip(breakpoints, app.size, strict=True)
            if points
        )

    @property
    def host(self) -> Host:
        return cast(Host, self.app)

    @property
    def snapshot(self) -> Snapshot:
        return self.host.snapshot

    @property
    def settings(self) -> Settings:
        return self.host.settings

    def notify(
        self,
        message: Words,
        *,
        title: Words = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """As Textual's, but it takes messages."""
        self.app.notify(str(message), title=str(title), severity=severity, timeout=timeout)

    def on_mount(self) -> None:
        self._is_composed = True
        self.catch_up()

    def on_screen_resume(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        if self._is_composed:
            self._show_failure(self.snapshot.failure)
            self.show_snapshot()

    def show_snapshot(self) -> None:
        """Bring the screen in line with `snapshot`."""
        raise NotImplementedError

    def _show_failure(self, failure: Words | None) -> None:
        """While reading fails, say so above all else, and take the green out of old verdicts."""
        if failure == self._failure:
            return
        self._failure = failure
        self.query(".failure").remove()
        if failure:
            self.mount(
                Note([("✗ ", "fail bold"), *styled(failure, "fail bold")], classes="failure"),
                before=0,
            )
        self.set_class(bool(failure), OUTDATED)

    @property
    def runs_in_view(self) -> Sequence[RunLocation]:
        """What the history and the gaps open on; none for a screen about every run."""
        return ()

    def action_history(self) -> None:
        start = next(reversed(self.runs_in_view), None)
        self.app.post_message(routes.History(self.host.choices, start))

    def action_find(self) -> None:
        self.app.post_message(routes.Search())

    def action_gaps(self) -> None:
        self.app.post_message(routes.Gaps(self.runs_in_view or None))

    def run_before(self, view: RunView) -> RunView | None:
        """The watched run that started last before `view`; for a dialogue log, the log."""
        runs = [v for v in self.snapshot.runs.values() if v.run.has_gates == view.run.has_gates]
        runs = [each for each in runs if not each.location.is_report]
        runs.sort(key=lambda each: started_at(each.run))
        locations = [each.location for each in runs]
        index = locations.index(view.location) if view.location in locations else 0
        return runs[index - 1] if index else None

    def open_comparison(self, view: RunView, *others: RunView) -> None:
        """Compare `view` with `others`, or else with the run before it, oldest first."""
        views = [*filter(None, others or [self.run_before(view)]), view]
        views.sort(key=lambda each: started_at(each.run))
        if any(each.location.is_report for each in views):
            self.notify(msg("A report has no turns to compare."))
        elif len(views) == 1:
            self.notify(
                msg("No earlier run is being watched. In the list, space marks one to compare.")
            )
        elif not all(each.assessment for each in views):
            self.notify(msg("The runs must have been read first."))
        elif len(views) == 2 and all(each.run.has_gates for each in views):
            self.app.post_message(routes.Compare(*views))
        else:
            self.app.post_message(routes.Lineup(tuple(views)))


class RunScreen(LiveScreen):
    """A screen about one run. If the run is deleted, its last view stays, marked as gone."""

    BINDINGS = [BACK, MATCHER]

    def __init__(self, view: RunView) -> None:
        super().__init__()
        self.view = view
        self.run_with_worlds = view.run  # those borrowed from other watched runs included
        self.is_gone = False
        self._is_shown = False
        self.host.monitor.prefer(view.location)

    def show_snapshot(self) -> None:
        latest = self.snapshot.runs.get(self.view.location)
        view = latest or self.view
        run = Lenders(each.run for each in self.snapshot.runs.values()).lend_to(view.run)
        state = (view, latest is None, run.worlds)
        if not self._is_shown or state != (self.view, self.is_gone, self.run_with_worlds.worlds):
            self._is_shown = True
            self.view, self.is_gone, self.run_with_worlds = view, latest is None, run
            self.show_run()

    def show_run(self) -> None:
        """Bring the screen in line with `view`."""
        raise NotImplementedError

    @property
    def runs_in_view(self) -> Sequence[RunLocation]:
        return [self.view.location]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "gaps" or self.view.run.has_gates  # a dialogue log has no world

    def action_matcher(self) -> None:
        self.app.post_message(routes.Matcher(self.view))

    def action_back(self) -> None:
        self.app.pop_screen()


def load_choices(app: App[Any], choices: ListChoices, then: Callable[[], None]) -> None:
    """Read the list's columns and baseline in a thread, warn of any damage, and call `then`."""

    async def load() -> None:
        try:
            damage = await asyncio.to_thread(choices.load)
        except InputError as error:
            damage = [error]
        if damage:
            app.notify(str(damage[0]), title=str(msg("Columns and baseline")), severity="warning")
        then()

    app.run_worker(load())


def save_choices(app: App[Any], choices: ListChoices) -> None:
    async def save() -> None:
        try:
            await asyncio.to_thread(choices.save)
        except InputError as error:
            title = msg("This will not outlast a restart")
            app.notify(str(error), title=str(title), severity="error")

    app.run_worker(save())
