"""Giving views the finding that only the watched runs together can show."""

from collections.abc import Iterable
from dataclasses import replace

from hakotui.analysis.repeats import mark_repeats
from hakotui.live.tracked_run import RunView


class RepeatMarker:
    """Compares the runs again only when one that has ended changes."""

    def __init__(self) -> None:
        self._ended: list[RunView] = []
        self._marked: dict[RunView, RunView] = {}

    def mark(self, views: Iterable[RunView]) -> list[RunView]:
        """The views in order, with `repeats_earlier_run` on each that repeats another."""
        views = list(views)
        ended = [view for view in views if view.assessment and not view.is_running]
        if ended != self._ended:
            self._ended = ended
            marked = mark_repeats([view.assessment for view in ended if view.assessment])
            earlier, self._marked = self._marked, {}
            for view, assessment in zip(ended, marked, strict=True):
                known = earlier.get(view, view)
                is_same = known.assessment is assessment
                self._marked[view] = known if is_same else replace(view, assessment=assessment)
        return [self._marked.get(view, view) for view in views]
