"""The verdict in the window's title."""

from hakotui.live.monitor import Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.tui.widgets.phrases import short_name, state_word


def title_for(snapshot: Snapshot, on_screen: RunView | None) -> str:
    """Of the run on screen; from the list, of the newest that is running, else the newest."""
    if snapshot.failure:
        return "reading has stopped · hakotui"
    views = list(snapshot.runs.values())
    running = [view for view in views if view.is_running]
    view = (
        snapshot.runs.get(on_screen.location) if on_screen else next(iter(running or views), None)
    )
    if view is None or view.assessment is None:
        return "hakotui"
    name, state = short_name(view.location), state_word(view.assessment)
    return f"{view.assessment.verdict_text} · {name} {state} · hakotui"
