"""Calling the user back: toasts, the bell, desktop notifications and the window's title."""

import os
import time
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.notifications import SeverityLevel

from hakotui.analysis.assessment import Assessment
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.live.monitor import Snapshot
from hakotui.live.run_events import RunEvent
from hakotui.live.tracked_run import RunView
from hakotui.runs.formats.location import RunLocation
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.alert_list import ALERT_LIST_CLASS, Alert
from hakotui.tui.screens.base import LiveScreen, RunScreen
from hakotui.tui.terminal import signals
from hakotui.tui.widgets.bars import TitleBar
from hakotui.tui.widgets.phrases import short_name, state_word

if TYPE_CHECKING:
    from hakotui.live.event_command import EventCommand

_KEPT = 500
_TOAST_SECONDS = 10
_REPEAT_SECONDS = 60  # a live gate near its target may flip with every turn
_LOOKS: dict[str, tuple[Words, SeverityLevel]] = {
    "finished": (msg("finished"), "information"),
    "crashed": (msg("crashed"), "error"),
    "blocked": (msg_in("an alert", "blocked"), "error"),
    "stalled": (msg_in("an alert", "stalled"), "warning"),
    "llm_failing": (msg("LLM failing"), "error"),
}


def _alert_of(event: RunEvent) -> Alert:
    what, severity = _LOOKS[event.kind]
    if event.kind == "crashed" and event.is_interrupted:
        what, severity = msg("interrupted"), "warning"
    elif event.kind == "finished" and "pass" not in event.verdict:
        severity = "error" if event.verdict == "p0_blocked" else "warning"
    return Alert(what, event.message, severity, event.location)


class Alerts:
    """Keeps past alerts, and passes new ones to the screen, the terminal and the command."""

    def __init__(self, app: BaseApp, command: "EventCommand | None") -> None:
        self._app, self._command = app, command
        self.past: deque[Alert] = deque(maxlen=_KEPT)  # the newest first
        self._unseen = 0

    @property
    def unseen_text(self) -> Words:
        """For the title bar: a toast is long gone by the time that the user comes back."""
        key = self._app.settings.keys.get("alerts", "A").split(",")[0]
        if not self._unseen:
            return ""
        return plural("{key}: {count} alert", "{key}: {count} alerts", self._unseen, key=key)

    def start(self) -> None:
        if self._command:
            self._command.warn = self._report_command
            if problem := self._command.problem:
                self._report_command(problem)

    def close(self) -> None:
        if self._command:
            self._command.close()

    def take_event(self, event: RunEvent) -> None:
        """From the reading thread, so that the command runs even if the screen is stuck."""
        self._app.call_later(self._call_user, _alert_of(event))
        if self._command:
            self._command.send(event)

    def show(self, alert: Alert) -> None:
        """On the screen and in the list only."""
        self.past.appendleft(alert)
        screen = self._app.screen
        if screen.has_class(ALERT_LIST_CLASS) and isinstance(screen, LiveScreen):
            screen.catch_up()
            return
        self._app.notify(
            alert.message, title=alert.title, severity=alert.severity, timeout=_TOAST_SECONDS
        )
        self._set_unseen(self._unseen + 1)

    def note_seen(self) -> None:
        self._set_unseen(0)

    def _set_unseen(self, count: int) -> None:
        self._unseen = count
        for screen in self._app.screen_stack:
            screen.query(TitleBar).refresh()

    def _report_command(self, problem: Words) -> None:
        self._app.call_later(self.show, Alert(msg("command"), problem, "warning"))

    def _call_user(self, alert: Alert) -> None:
        self.show(alert)
        settings = self._app.settings.alerts
        sender = msg("hakotui demo") if self._app.demo else "hakotui"
        title = msg("{sender}: {title}", sender=sender, title=alert.title)
        self._app.send_to_terminal(
            signals.notification(settings.notification, title, alert.message, os.environ)
        )
        if settings.bell:  # tmux drops the notification unless told not to, but shows a bell
            self._app.bell()


class RedGates:
    """Finds the gates that turn red while the monitor is open."""

    def __init__(self) -> None:
        self._there_at_start: set[RunLocation] = set()
        self._last_raised: dict[tuple[RunLocation, str], float] = {}

    def between(self, before: Snapshot, after: Snapshot) -> Iterator[tuple[RunLocation, Words]]:
        """Each run with a gate that is red in `after` but not in `before`, and what to say."""
        if after.searched and not before.searched:
            self._there_at_start = set(after.runs)
        for location, view in after.runs.items():
            old = before.runs[location].assessment if location in before.runs else None
            new = view.assessment
            is_old_news = new is old or (old is None and location in self._there_at_start)
            if new and not is_old_news and (red := self._turned_red(location, old, new)):
                if new.provisional:
                    yield location, msg("{gates} turned red (provisional).", gates=listed(red))
                else:
                    yield location, msg("{gates} turned red.", gates=listed(red))

    def _turned_red(
        self, location: RunLocation, old: Assessment | None, new: Assessment
    ) -> list[Words]:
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


class WindowTitle:
    """Keeps a run's verdict in the terminal's title, and gives the old title back at the end."""

    def __init__(self, app: BaseApp) -> None:
        self._app = app
        self._shown: str | None = None

    def show(self, snapshot: Snapshot) -> None:
        views = [each.view for each in self._app.screen_stack if isinstance(each, RunScreen)]
        title = str(_title_for(snapshot, views[-1] if views else None))
        if self._app.settings.alerts.window_title and title != self._shown:
            if self._shown is None:
                self._app.send_to_terminal(signals.SAVE_TITLE)
            self._shown = title
            self._app.send_to_terminal(signals.window_title(title))

    def restore(self) -> None:
        """The title is cleared first, for a terminal that keeps no earlier one."""
        if self._shown is not None:
            cleared = signals.window_title("")
            self._app.send_to_terminal(cleared + signals.RESTORE_TITLE)


def _title_for(snapshot: Snapshot, on_screen: RunView | None) -> Words:
    """Of the run on screen; from the list, of the newest that is running, else the newest."""
    if snapshot.failure:
        return msg("reading has stopped · hakotui")
    views = [view for view in snapshot.runs.values() if view.run.has_gates]
    running = [view for view in views if view.is_running]
    view = (
        snapshot.runs.get(on_screen.location) if on_screen else next(iter(running or views), None)
    )
    if view is None or view.assessment is None:
        return "hakotui"
    name, state = short_name(view.location), state_word(view.assessment)
    verdict = view.assessment.verdict_text
    return msg("{verdict} · {run} {state} · hakotui", verdict=verdict, run=name, state=state)
