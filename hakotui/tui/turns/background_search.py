"""Searching a run's turns in a thread, again as the run grows."""

from collections.abc import Callable
from functools import partial

from textual.widget import Widget
from textual.worker import get_current_worker

from hakotui.live.tracked_run import RunView
from hakotui.runs.run import Row
from hakotui.tui.turns.turn_filter import TurnFilter


class BackgroundSearch:
    """Both callbacks are made on the screen's thread."""

    def __init__(
        self, owner: Widget, on_progress: Callable[[], None], on_found: Callable[[list[Row]], None]
    ) -> None:
        self._owner, self._on_progress, self._on_found = owner, on_progress, on_found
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

        call(self._finish, turn_filter, view, turn_filter.search(view, go_on))

    def _finish(self, turn_filter: TurnFilter, view: RunView, rows: list[Row] | None) -> None:
        self._is_running, self.progress = False, None
        if rows is not None and self._is_wanted(turn_filter):
            self._on_found(rows)
        if self._wanted and self._wanted != (turn_filter, view):
            self.request(*self._wanted)
