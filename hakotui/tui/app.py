"""The monitor app: carries the monitor's snapshots to whichever screen is showing."""

from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.message import Message

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.live.run_events import RunEvent
from hakotui.runs.location import RunLocation
from hakotui.tui.runs.screen import RunsScreen
from hakotui.tui.shell import routes, terminal_signals
from hakotui.tui.shell.alerts import ALERT_LIST_ID, Alert, Alerts, alert_of
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import LiveScreen, RunScreen
from hakotui.tui.shell.red_gates import RedGates
from hakotui.tui.shell.window_title import title_for

if TYPE_CHECKING:
    from hakotui.live.event_command import EventCommand


class MonitorApp(BaseApp):
    BINDINGS = [Binding("A", "alerts", "Past alerts", show=False, id="alerts")]

    class Changed(Message):
        """The monitor has a new snapshot."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, MonitorApp.Changed)

    def __init__(
        self,
        monitor: Monitor,
        settings: Settings,
        *,
        demo: bool = False,
        event_command: "EventCommand | None" = None,
    ) -> None:
        super().__init__(settings, demo=demo)
        self.monitor = monitor
        self.snapshot = Snapshot()
        self.alerts, self._red_gates = Alerts(self), RedGates()
        self._event_command = event_command
        self._window_title: str | None = None

    def get_default_screen(self) -> RunsScreen:
        return RunsScreen(
            id="_default", is_covered=self._only_run(self.monitor.snapshot) is not None
        )

    def on_load(self) -> None:
        self.monitor.start()

    def on_mount(self) -> None:
        self.monitor.on_change = self._announce
        self.monitor.on_event = self._pass_on_event
        if command := self._event_command:
            command.warn = self._report_command
            if problem := command.problem:
                self._report_command(problem)
        self.screen_change_signal.subscribe(self, lambda _: self._show_window_title())
        self.on_monitor_app_changed()

    def on_ready(self) -> None:
        self.screen.call_after_refresh(self.monitor.go_on)

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._window_title is not None:
            self.send_to_terminal(terminal_signals.RESTORE_TITLE)
        if self._event_command:
            self._event_command.close()

    def _pass_on_event(self, event: RunEvent) -> None:
        """On the reading thread, so the command runs even if the terminal is not being read."""
        if self._event_command:
            self._event_command.send(event)
        self.call_later(self._add_alert, alert_of(event), is_event=True)

    def _report_command(self, problem: str) -> None:
        self.call_later(self._add_alert, Alert("on-event", problem, "warning"), is_event=False)

    def _add_alert(self, alert: Alert, *, is_event: bool) -> None:
        if is_event:
            self.alerts.call(alert)
        else:
            self.alerts.show(alert)
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def action_alerts(self) -> None:
        if self.screen.id != ALERT_LIST_ID:
            self.on_open(routes.alert_list(self.alerts.past))

    def _show_window_title(self) -> None:
        views = [screen.view for screen in self.screen_stack if isinstance(screen, RunScreen)]
        title = title_for(self.snapshot, views[-1] if views else None)
        if self.settings.alerts.window_title and title != self._window_title:
            if self._window_title is None:
                self.send_to_terminal(terminal_signals.SAVE_TITLE)
            self._window_title = title
            self.send_to_terminal(terminal_signals.window_title(title))

    def _announce(self) -> None:
        self.post_message(self.Changed())

    def on_monitor_app_changed(self) -> None:
        before, self.snapshot = self.snapshot, self.monitor.snapshot
        if not before.searched and (only := self._only_run(self.snapshot)):
            self.on_open(routes.overview(self.snapshot.runs[only]))
        for location, message in self._red_gates.between(before, self.snapshot):
            self.alerts.show(Alert("red gate", message, "error", location))
        self._show_window_title()
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _only_run(self, snapshot: Snapshot) -> RunLocation | None:
        """The run that was named on the command line, if just one was."""
        given = self.monitor.absolute_paths
        runs = list(snapshot.runs)
        is_one = len(given) == len(runs) == 1 and runs[0].path in (given[0], given[0].parent)
        return runs[0] if is_one else None
