"""The runs that have ended or failed since the user last opened them, even before a restart."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from textual.app import App

from hakotui.analysis.seen import SeenRuns, exchange
from hakotui.base.messages import msg
from hakotui.live.monitor import Snapshot
from hakotui.runs.formats.location import RunLocation

_ENDED = ("complete", "crashed", "stale")
_LOOK_SECONDS = 5.0  # for what was opened in another monitor, while any run is new


class NewEndings:
    def __init__(
        self,
        app: App[None],
        watched: Sequence[Path],
        on_change: Callable[[], None],
        *,
        is_stored: bool,
    ) -> None:
        """`on_change` is called when `runs` has changed."""
        self.runs: set[RunLocation] = set()
        self._app, self._watched, self._on_change = app, watched, on_change
        self._seen, self._is_stored = SeenRuns(), is_stored
        self._snapshot = Snapshot()
        self._opened: list[RunLocation] = []
        self._is_loaded = self._is_exchanging = self._has_warned = False

    def start(self) -> None:
        """After the first screen, which waits for no disk."""
        self._exchange_soon()
        self._app.set_interval(_LOOK_SECONDS, self._look_again)

    def _look_again(self) -> None:
        if self.runs:
            self._exchange_soon()

    def follow(self, snapshot: Snapshot, opened: Iterable[RunLocation]) -> None:
        """`opened` are on screen, and so are seen as they are."""
        self._snapshot, self._opened = snapshot, list(opened)
        self._update()

    def see_all(self) -> None:
        self._update(seen=self.runs)

    def _update(self, seen: Iterable[RunLocation] = ()) -> None:
        if not (self._is_loaded and self._snapshot.searched):
            return
        self._begin_watching()
        looked_at, states, new = {*seen, *self._opened}, {}, set()
        for location, view in self._snapshot.runs.items():
            if view.assessment and location.has_gates:
                name, state = location.stored_name, view.assessment.state
                if location in looked_at or self._seen.lacks_first_state(name):
                    states[name] = state
                elif state in _ENDED and self._seen.is_news(name, state):
                    new.add(location)
        self._seen.note(states)
        if self._seen.unsaved:
            self._exchange_soon()
        if new != self.runs:
            self.runs = new
            self._on_change()

    def _begin_watching(self) -> None:
        for path in self._watched:
            if not self._seen.has_watched(path):
                runs = [each for each in self._snapshot.runs if each.has_gates]
                names = [each.stored_name for each in runs if _is_at(each, path)]
                if names or not self._snapshot.problems:  # else its disk may not be mounted yet
                    self._seen.begin_watching(path, names)

    def _exchange_soon(self) -> None:
        if not self._is_exchanging:
            self._is_exchanging = True
            self._app.run_worker(self._exchange, group="seen")  # type: ignore[arg-type]

    async def _exchange(self) -> None:
        unsaved, self._seen.unsaved = self._seen.unsaved, []
        if self._is_stored:
            stored, problems = await asyncio.to_thread(exchange, unsaved)
            self._seen.take(stored)
            if problems and not self._has_warned:
                self._has_warned = True
                title = msg("Runs that you have seen")
                self._app.notify(str(problems[0]), title=str(title), severity="warning")
        self._is_loaded, self._is_exchanging = True, False
        self._update()


def _is_at(location: RunLocation, watched: Path) -> bool:
    """A run's file may be named for the run."""
    return location.path.is_relative_to(watched) or location.path == watched.parent
