"""The verdict in the window's title."""

from hakotui.live.monitor import Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.tui.shell import terminal_signals
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import RunScreen
from hakotui.tui.widgets.phrases import short_name, state_word


class WindowTitle:
    def __init__(self, app: BaseApp) -> None:
        self._app = app
        self._shown: str | None = None

    def show(self, snapshot: Snapshot) -> None:
        views = [each.view for each in self._app.screen_stack if isinstance(each, RunScreen)]
        title = _title_for(snapshot, views[-1] if views else None)
        if self._app.settings.alerts.window_title and title != self._shown:
            if self._shown is None:
                self._app.send_to_terminal(terminal_signals.SAVE_TITLE)
            self._shown = title
            self._app.send_to_terminal(terminal_signals.window_title(title))

    def restore(self) -> None:
        """The title is cleared first, for a terminal that keeps no earlier one."""
        if self._shown is not None:
            cleared = terminal_signals.window_title("")
            self._app.send_to_terminal(cleared + terminal_signals.RESTORE_TITLE)


def _title_for(snapshot: Snapshot, on_screen: RunView | None) -> str:
    """Of the run on screen; from the list, of the newest that is running, else the newest."""
    if snapshot.failure:
        return "reading has stopped · hakotui"
    views = [view for view in snapshot.runs.values() if view.run.has_gates]
    running = [view for view in views if view.is_running]
    view = (
        snapshot.runs.get(on_screen.location) if on_screen else next(iter(running or views), None)
    )
    if view is None or view.assessment is None:
        return "hakotui"
    name, state = short_name(view.location), state_word(view.assessment)
    return f"{view.assessment.verdict_text} · {name} {state} · hakotui"
