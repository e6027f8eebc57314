"""The monitor app: carries the monitor's snapshots to whichever screen is showing."""

import time
from itertools import takewhile
from typing import TYPE_CHECKING

from textual.message import Message

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.live.tracked_run import RunView
from hakotui.metrics.assessment import started_at
from hakotui.metrics.recorded import CANNOT_PASS
from hakotui.runs.discovery import RunLocation
from hakotui.runs.run import Row
from hakotui.tui.runs.screen import RunsScreen
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.widgets.phrases import short_name

if TYPE_CHECKING:
    from hakotui.tui.overview.tab import Selection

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
                self.open_run(only)
        self._alert(before)
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _only_run(self, snapshot: Snapshot) -> RunLocation | None:
        """The run that was named on the command line, if just one was."""
        given = self.monitor.absolute_paths
        runs = list(snapshot.runs)
        is_one = len(given) == len(runs) == 1 and runs[0].path in (given[0], given[0].parent)
        return runs[0] if is_one else None

    def open_run(self, location: RunLocation) -> None:
        from hakotui.tui.overview.screen import OverviewScreen

        self.monitor.preferred = location
        self.push_screen(OverviewScreen(self.snapshot.runs[location]))

    def open_turns(self, view: RunView, selection: "Selection | None" = None) -> None:
        from hakotui.tui.conversation.screen import ConversationScreen

        self.monitor.preferred = view.location
        self.push_screen(ConversationScreen(view, selection))

    def open_turn(self, view: RunView, row: Row) -> None:
        from hakotui.tui.conversation.screen import ConversationScreen

        self.push_screen(ConversationScreen(view, start=row))

    def open_matcher(self, view: RunView) -> None:
        from hakotui.tui.matcher.screen import MatcherScreen

        if not isinstance(self.screen, MatcherScreen):
            self.push_screen(MatcherScreen(view))

    def compare(self, view: RunView, other: RunView | None = None) -> None:
        """With `other`, or else with the run that started before this one."""
        from hakotui.tui.compare.screen import CompareScreen

        runs = sorted(self.snapshot.runs.values(), key=lambda each: started_at(each.run))
        earlier = takewhile(lambda each: each.location != view.location, runs)
        other = other or next(reversed(list(earlier)), None)
        if other is None:
            self.notify("No earlier run is being watched. In the list, space marks one to compare.")
        elif not (view.assessment and other.assessment):
            self.notify("Both runs must have been read first.")
        else:
            self.push_screen(CompareScreen(*sorted((other, view), key=lambda v: started_at(v.run))))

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
