"""Which of the watched runs the monitor audits, when it has nothing else to do."""

from collections.abc import Iterator, Mapping

from hakotui.live.tracked_run import TrackedRun
from hakotui.runs.formats.location import RunLocation

# Late answers are tallied anew on each append, which would slow a longer live run's updates.
MOST_LIVE_TURNS = 10_000
_MOST_UNASKED_TURNS = 10_000  # in all the runs that are neither open nor live


def due_for_audit(
    runs: Mapping[RunLocation, TrackedRun], on_screen: RunLocation | None, *, wants_all: bool
) -> Iterator[RunLocation]:
    """The run on screen first. `runs` are the newest first."""
    if on_screen in runs and on_screen is not None and _can_begin(runs[on_screen]):
        yield on_screen
    allowance = _MOST_UNASKED_TURNS
    for location, tracked in runs.items():
        view = tracked.view
        if view.run.worlds and view.assessment:
            allowance -= 0 if view.is_running else len(view.run.rows)
            if (wants_all or view.is_running or allowance >= 0) and _can_begin(tracked):
                yield location


def _can_begin(tracked: TrackedRun) -> bool:
    view = tracked.view
    is_too_long = view.is_running and len(view.run.rows) > MOST_LIVE_TURNS
    return not is_too_long and tracked.lacks_audit
