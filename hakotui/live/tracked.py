"""One watched run: its reader, its tallies, and the latest view of it."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from hakotui.config.settings import Settings
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.ledger import Ledger
from hakotui.runs.discovery import RunLocation
from hakotui.runs.reader import RunReader, state_of
from hakotui.runs.run import Run
from hakotui.runs.world import World

_QUIET_LOAD_SECONDS = 0.25  # a shorter update shows no progress, which would only flicker


@dataclass(frozen=True, eq=False)
class RunView:
    """A new one is made whenever anything about the run changes."""

    run: Run
    assessment: Assessment | None = None  # none until the first load ends: no partial verdicts
    progress: float | None = None
    error: str | None = None

    @property
    def location(self) -> RunLocation:
        return self.run.location


class TrackedRun:
    def __init__(
        self, location: RunLocation, settings: Settings, scenarios: Mapping[str, World]
    ) -> None:
        self._settings = settings
        self._reader = RunReader(location, settings, scenarios)
        self._ledger = Ledger(self._reader.run)
        self.view = RunView(self._reader.run)

    @property
    def is_growing(self) -> bool:
        assessment = self.view.assessment
        return assessment is not None and assessment.state == "live"

    @property
    def is_unfinished(self) -> bool:
        assessment = self.view.assessment
        return assessment is not None and (assessment.state == "waiting" or assessment.incomplete)

    def is_outdated(self) -> bool:
        if self._reader.has_changed():
            return True
        assessment = self.view.assessment
        now = state_of(self.view.run, time.time(), self._settings.monitor)
        return assessment is not None and assessment.state != now

    def update(self) -> Iterator[None]:
        """Bring `view` up to date, in steps of a few milliseconds."""
        began = time.monotonic()
        try:
            for progress in self._reader.refresh():
                if not self.view.assessment or time.monotonic() - began > _QUIET_LOAD_SECONDS:
                    run = self.view.run if self.view.assessment else self._reader.run
                    self.view = replace(self.view, run=run, progress=progress)
                yield
            if self._ledger.run is not self._reader.run:
                self._ledger = Ledger(self._reader.run)
            while not self._ledger.catch_up():
                yield
            self.view = RunView(self._reader.run, Assessment(self._ledger, self._settings))
        except Exception as error:  # whatever is wrong with one run, the others stay on screen
            self.view = RunView(self.view.run, error=f"{type(error).__name__}: {error}")
