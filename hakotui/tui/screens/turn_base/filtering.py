"""Which turns a screen lists: a selection, issues, or a search that runs in a thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from textual.widget import Widget
from textual.worker import get_current_worker

from hakotui.analysis.issues import issues_first
from hakotui.analysis.query import Query
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import dotted
from hakotui.runs.run import Row
from hakotui.tui.selection import Selection

_BATCH = 2000  # turns between reports of progress


@dataclass(frozen=True, eq=False)
class TurnFilter:
    selection: Selection | None = None
    issues_only: bool = False
    query: Query | None = None
    # The query's answers so far: a live run's old turns are not read again.
    matched: dict[Row, bool] = field(default_factory=dict, repr=False)

    @property
    def is_narrowing(self) -> bool:
        return bool(self.selection or self.issues_only or self.query)

    @property
    def label(self) -> Words:
        selected = self.selection.title if self.selection else None
        issues = msg("issues") if self.issues_only else None
        return dotted([selected, issues, msg("search") if self.query else None]) or msg("all turns")

    def candidates(self, view: RunView) -> list[Row]:
        """The turns of the selection, or its issues, before any search narrows them."""
        if self.selection and view.assessment:
            rows = list(self.selection.rows(view.assessment))
        else:
            rows = view.run.in_reading_order()
        return issues_first(rows) if self.issues_only else rows

    def search(self, view: RunView, go_on: Callable[[float], bool]) -> list[Row] | None:
        """`go_on` hears the progress now and then; if it says no, the result is `None`."""
        rows, matched = self.candidates(view), self.matched
        assert self.query is not None
        unknown = [row for row in rows if row not in matched]
        for start in range(0, len(unknown), _BATCH):
            if start and not go_on(start / len(unknown)):
                return None
            batch = unknown[start : start + _BATCH]
            found = set(self.query.matching(view.run, batch))
            matched.update((row, row in found) for row in batch)
        return [row for row in rows if matched[row]]


class BackgroundSearch:
    """Runs a filter's search in a thread. The callbacks are made on the screen's thread."""

    def __init__(
        self,
        owner: Widget,
        on_progress: Callable[[], None],
        on_found: Callable[[list[Row]], None],
        on_failure: Callable[[InputError], None],
    ) -> None:
        self._owner, self._on_progress, self._on_found = owner, on_progress, on_found
        self._on_failure = on_failure
        self._wanted: tuple[TurnFilter, RunView] | None = None
        self._is_running = False
        self.progress: float | None = None

    def request(self, turn_filter: TurnFilter, view: RunView) -> None:
        """A newer view waits its turn: restarting on every new turn would never finish."""
        self._wanted = turn_filter, view
        if not self._is_running:
            self._is_running = True
            work = partial(self._search, turn_filter, view)
            self._owner.run_worker(work, group="search", thread=True, exit_on_error=False)

    def cancel(self) -> None:
        self._wanted = self.progress = None

    def _is_wanted(self, turn_filter: TurnFilter) -> bool:
        wanted = self._wanted
        return wanted is not None and wanted[0] is turn_filter

    def _search(self, turn_filter: TurnFilter, view: RunView) -> None:
        call = self._owner.app.call_from_thread

        def go_on(progress: float) -> bool:
            self.progress = progress
            call(self._on_progress)
            return self._is_wanted(turn_filter) and not get_current_worker().is_cancelled

        found: list[Row] | InputError | None
        try:
            found = turn_filter.search(view, go_on)
        except InputError as error:  # a pattern that takes too long, or notes of a newer format
            found = error
        call(self._finish, turn_filter, view, found)

    def _finish(
        self, turn_filter: TurnFilter, view: RunView, found: list[Row] | InputError | None
    ) -> None:
        self._is_running, self.progress = False, None
        if found is not None and self._is_wanted(turn_filter):
            if isinstance(found, InputError):
                self._on_failure(found)
            else:
                self._on_found(found)
        if self._wanted and self._wanted != (turn_filter, view):
            self.request(*self._wanted)
