"""Alerts: a toast, the bell, a desktop notification, and a list to look back on."""

import os
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from textual.notifications import SeverityLevel

from hakotui.live.run_events import RunEvent
from hakotui.runs.location import RunLocation
from hakotui.tui.shell import terminal_signals
from hakotui.tui.shell.base_app import BaseApp
from hakotui.tui.widgets.phrases import short_name

ALERT_LIST_ID = "alert-list"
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
    def __init__(self, app: BaseApp) -> None:
        self._app = app
        self.past: deque[Alert] = deque(maxlen=_KEPT)  # the newest first

    def show(self, alert: Alert) -> None:
        """On the screen and in the list only."""
        self.past.appendleft(alert)
        self._app.notify(
            alert.message, title=alert.title, severity=alert.severity, timeout=_TOAST_SECONDS
        )

    def call(self, alert: Alert) -> None:
        """Also for someone who is looking elsewhere."""
        self.show(alert)
        settings, title = self._app.settings.alerts, f"hakotui: {alert.title}"
        if self._app.demo:
            title = f"hakotui demo: {alert.title}"
        self._app.send_to_terminal(
            terminal_signals.notification(settings.notification, title, alert.message, os.environ)
        )
        if settings.bell:  # tmux drops the notification unless told not to, but shows a bell
            self._app.bell()
