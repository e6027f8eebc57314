"""What stands for a run until it is read."""

from collections.abc import Mapping
from dataclasses import replace

from hakotui.config.settings import Settings
from hakotui.runs.location import RunLocation
from hakotui.runs.reader import RunReader
from hakotui.runs.run import Run
from hakotui.runs.world import World


class UnreadRuns:
    """Runs with no turns. They are copies of one, which is far quicker than a reader for each."""

    def __init__(self, settings: Settings, scenarios: Mapping[str, World]) -> None:
        self._settings, self._scenarios = settings, scenarios
        self._first: dict[bool, Run] = {}  # by whether it has gates

    def at(self, location: RunLocation) -> Run:
        first = self._first.get(location.has_gates)
        if first is None:
            first = RunReader(location, self._settings, self._scenarios).run
            self._first[location.has_gates] = first
        info = replace(first.info, experiment=location.experiment)
        return replace(first, location=location, info=info)
