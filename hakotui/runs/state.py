"""Whether a run is waiting, live, complete, crashed or stale."""

from typing import Literal

from hakotui.config.settings import MonitorSettings
from hakotui.runs.run import Run

State = Literal["waiting", "live", "complete", "crashed", "stale"]


def state_of(run: Run, now: float, settings: MonitorSettings) -> State:
    """The first state that applies at `now`, in seconds since the epoch."""
    if run.status.has_failed:
        return "crashed"
    if run.has_final_file or run.status.has_ended:
        return "complete"
    is_empty = not (run.log or run.unfinished or run.unreadable.count)
    patience = settings.empty_stale_minutes if is_empty else settings.stale_minutes
    if now - run.changed_at >= patience * 60:
        return "stale"
    return "live" if run.rows or run.unsettled else "waiting"
