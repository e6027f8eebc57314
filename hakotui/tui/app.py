"""The monitor app: carries the monitor's snapshots to whichever screen is showing."""

from textual.message import Message

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.runs.location import RunLocation
from hakotui.tui.runs.screen import RunsScreen
from hakotui.tui.shell import routes
from hakotui.tui.shell.alerts import Alerts
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.widgets.phrases import short_name


class MonitorApp(BaseApp):
    class Changed(Message):
        """The monitor has a new snapshot."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, MonitorApp.Changed)

    def __init__(self, monitor: Monitor, settings: Settings, *, demo: bool = False) -> None:
        super().__init__(settings, demo=demo)
        self.monitor = monitor
        self.snapshot = Snapshot()
        self._alerts = Alerts()

    def get_default_screen(self) -> RunsScreen:
        return RunsScreen(
            id="_default", is_covered=self._only_run(self.monitor.snapshot) is not None
        )

    def on_load(self) -> None:
        self.monitor.start()

    def on_mount(self) -> None:
        self.monitor.on_change = self._announce
        self.on_monitor_app_changed()

    def on_ready(self) -> None:
        self.screen.call_after_refresh(self.monitor.go_on)

    def on_unmount(self) -> None:
        self.monitor.stop()

    def _announce(self) -> None:
        self.post_message(self.Changed())

    def on_monitor_app_changed(self) -> None:
        before, self.snapshot = self.snapshot, self.monitor.snapshot
        if not before.searched and (only := self._only_run(self.snapshot)):
            self.on_open(routes.overview(self.snapshot.runs[only]))
        for location, message in self._alerts.between(before, self.snapshot):
            self.notify(message, title=short_name(location), severity="error", timeout=10)
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _only_run(self, snapshot: Snapshot) -> RunLocation | None:
        """The run that was named on the command line, if just one was."""
        given = self.monitor.absolute_paths
        runs = list(snapshot.runs)
        is_one = len(given) == len(runs) == 1 and runs[0].path in (given[0], given[0].parent)
        return runs[0] if is_one else None
