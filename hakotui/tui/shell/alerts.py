"""Alerts: a toast, the bell, a desktop notification, and a list to look back on."""

import os
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from textual.notifications import SeverityLevel

from hakotui.live.run_events import RunEvent
from hakotui.runs.location import RunLocation
from hakotui.tui.shell import terminal_signals
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.shell.live_screen import LiveScreen
from hakotui.tui.widgets.bars import TitleBar
from hakotui.tui.widgets.phrases import short_name

if TYPE_CHECKING:
    from hakotui.live.event_command import EventCommand

ALERT_LIST_CLASS = "alert-list"  # not an id, since the list can be open more than once
_KEPT = 500
_TOAST_SECONDS = 10
_LOOKS: dict[str, tuple[str, SeverityLevel]] = {
    "finished": ("finished", "information"),
    "crashed": ("crashed", "error"),
    "blocked": ("blocked", "error"),
    "stalled": ("stalled", "warning"),
    "llm_failing": ("LLM failing", "error"),
}


@dataclass(frozen=True, eq=False)
class Alert:
    what: str
    message: str
    severity: SeverityLevel
    location: RunLocation | None = None
    at: datetime = field(default_factory=datetime.now)

    @property
    def run_name(self) -> str:
        return short_name(self.location) if self.location else ""

    @property
    def title(self) -> str:
        return " · ".join(filter(None, (self.run_name, self.what)))


def alert_of(event: RunEvent) -> Alert:
    what, severity = _LOOKS[event.kind]
    if event.kind == "crashed" and event.is_interrupted:
        what, severity = "interrupted", "warning"
    elif event.kind == "finished" and "pass" not in event.verdict:
        severity = "error" if event.verdict == "p0_blocked" else "warning"
    return Alert(what, event.message, severity, event.location)


class Alerts:
    def __init__(self, app: BaseApp, command: "EventCommand | None") -> None:
        self._app, self._command = app, command
        self.past: deque[Alert] = deque(maxlen=_KEPT)  # the newest first
        self._unseen = 0

    @property
    def unseen_text(self) -> str:
        """For the title bar: a toast is long gone by the time that the user comes back."""
        key = self._app.settings.keys.get("alerts", "A").split(",")[0]
        return {0: "", 1: f"{key}: 1 alert"}.get(self._unseen, f"{key}: {self._unseen} alerts")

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
        self._app.call_later(self._call_user, alert_of(event))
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

    def _report_command(self, problem: str) -> None:
        self._app.call_later(self.show, Alert("command", problem, "warning"))

    def _call_user(self, alert: Alert) -> None:
        self.show(alert)
        settings = self._app.settings.alerts
        title = f"{'hakotui demo' if self._app.demo else 'hakotui'}: {alert.title}"
        self._app.send_to_terminal(
            terminal_signals.notification(settings.notification, title, alert.message, os.environ)
        )
        if settings.bell:  # tmux drops the notification unless told not to, but shows a bell
            self._app.bell()
