"""The monitor app: carries the monitor's snapshots to whichever screen is showing."""

import time

from textual.message import Message

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.metrics.recorded import CANNOT_PASS
from hakotui.runs.location import RunLocation
from hakotui.tui.runs.screen import RunsScreen
from hakotui.tui.shell import routes
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.widgets.phrases import short_name

_REPEAT_ALERT_SECONDS = 60  # a live gate near its target may flip with every turn


class MonitorApp(BaseApp):
    class Changed(Message):
        """The monitor has a new snapshot."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, MonitorApp.Changed)

    def __init__(self, monitor: Monitor, settings: Settings, *, demo: bool = False) -> None:
        super().__init__(settings, demo=demo)
        self.monitor = monitor
        self.snapshot = Snapshot()
        self._there_at_start: set[RunLocation] = set()
        self._alerted: dict[tuple[RunLocation, str], float] = {}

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
        if self.snapshot.searched and not before.searched:
            self._there_at_start = set(self.snapshot.runs)
            if only := self._only_run(self.snapshot):
                self.on_open(routes.overview(self.snapshot.runs[only]))
        self._alert(before)
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _only_run(self, snapshot: Snapshot) -> RunLocation | None:
        """The run that was named on the command line, if just one was."""
        given = self.monitor.absolute_paths
        runs = list(snapshot.runs)
        is_one = len(given) == len(runs) == 1 and runs[0].path in (given[0], given[0].parent)
        return runs[0] if is_one else None

    def _alert(self, before: Snapshot) -> None:
        """Tell of gates that have just turned red, or can no longer pass."""
        for location, view in self.snapshot.runs.items():
            old = before.runs[location].assessment if location in before.runs else None
            new = view.assessment
            if new is None or new is old or (old is None and location in self._there_at_start):
                continue
            red = [
                gate.title
                for name, gate in new.gates.items()
                if gate.status == "fail"
                and not gate.quiet
                and (old is None or old.gates[name].status != "fail")
                and self._may_alert(location, name)
            ]
            if red:
                message = f"{', '.join(red)} turned red{' (provisional)' * new.provisional}."
                self.notify(message, title=short_name(location), severity="error", timeout=10)
            was_doomed = old is not None and any(f.code == CANNOT_PASS for f in old.findings)
            for finding in () if was_doomed else new.findings:
                if finding.code == CANNOT_PASS:
                    title = short_name(location)
                    self.notify(finding.message, title=title, severity="error", timeout=15)

    def _may_alert(self, location: RunLocation, subject: str) -> bool:
        last, now = self._alerted.get((location, subject)), time.monotonic()
        if last is not None and now - last < _REPEAT_ALERT_SECONDS:
            return False
        self._alerted[location, subject] = now
        return True
