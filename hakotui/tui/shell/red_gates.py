"""Noticing gates that have just turned red."""

import time
from collections.abc import Iterator

from hakotui.live.monitor import Snapshot
from hakotui.metrics.assessment import Assessment
from hakotui.runs.location import RunLocation

_REPEAT_SECONDS = 60  # a live gate near its target may flip with every turn


class RedGates:
    def __init__(self) -> None:
        self._there_at_start: set[RunLocation] = set()
        self._last_raised: dict[tuple[RunLocation, str], float] = {}

    def between(self, before: Snapshot, after: Snapshot) -> Iterator[tuple[RunLocation, str]]:
        """Each run that has such a gate, with a sentence."""
        if after.searched and not before.searched:
            self._there_at_start = set(after.runs)
        for location, view in after.runs.items():
            old = before.runs[location].assessment if location in before.runs else None
            new = view.assessment
            is_old_news = new is old or (old is None and location in self._there_at_start)
            if new and not is_old_news and (red := self._turned_red(location, old, new)):
                caveat = " (provisional)" if new.provisional else ""
                yield location, f"{', '.join(red)} turned red{caveat}."

    def _turned_red(
        self, location: RunLocation, old: Assessment | None, new: Assessment
    ) -> list[str]:
        return [
            gate.title
            for name, gate in new.gates.items()
            if gate.status == "fail"
            and not gate.quiet
            and (old is None or old.gates[name].status != "fail")
            and self._may_raise(location, name)
        ]

    def _may_raise(self, location: RunLocation, gate: str) -> bool:
        last, now = self._last_raised.get((location, gate)), time.monotonic()
        if last is not None and now - last < _REPEAT_SECONDS:
            return False
        self._last_raised[location, gate] = now
        return True
