"""What has happened since the monitor started, the newest first."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from textual import on
from textual.app import ComposeResult
from textual.notifications import SeverityLevel

from hakotui.base.messages import Words, msg
from hakotui.report.styled_text import Text, dotted, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.phrases import fit_name, short_name
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

ALERT_LIST_CLASS = "alert-list"  # not an id, since the list can be open more than once
_COLUMNS = (
    Column(msg("When"), 11),
    Column(msg("Run"), 18, shorten=fit_name),
    Column(msg("What"), 13),
    Column(msg("Message")),
)
_LOOKS = {"information": ("●", "accent"), "warning": ("!", "warn"), "error": ("✗", "fail")}
_NONE_YET = msg(
    "\nNothing has happened since the monitor started.\n\nA run that finishes, crashes or stalls, "
    "can no longer pass Gate-3A, or has its LLM fail rings the bell and is listed here."
)


@dataclass(frozen=True, eq=False)
class Alert:
    what: Words
    message: Words
    severity: SeverityLevel
    location: RunLocation | None = None
    at: datetime = field(default_factory=datetime.now)

    @property
    def run_name(self) -> str:
        return short_name(self.location) if self.location else ""

    @property
    def title(self) -> Words:
        return dotted([self.run_name, self.what])


class AlertListScreen(LiveScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [BACK]
    DEFAULT_CSS = """
    AlertListScreen {
        RowList { height: 1fr; }
        #whole { border-top: solid $foreground 25%; padding: 0 1; max-height: 50%; }
    }
    """

    def __init__(self, alerts: Collection[Alert]) -> None:
        """`alerts` may grow while the screen is open."""
        super().__init__()
        self.add_class(ALERT_LIST_CLASS)
        self._alerts = alerts
        self._title, self._whole = TitleBar(), Note(id="whole")
        self._list = RowList(_COLUMNS, _cells, empty=_NONE_YET)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._list, self._whole, KeyBar())

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they would only cover their own lines

    def show_snapshot(self) -> None:
        count = msg("{count} since the start", count=len(self._alerts))
        self._title.show(msg("alerts"), status=styled(count, "dim"))
        self._list.show(list(self._alerts))
        self._show_whole()

    @on(RowList.Highlighted)
    def _show_whole(self) -> None:
        alert = self._list.current
        self._whole.display = alert is not None
        if alert:
            name = alert.location.name if alert.location else alert.what
            self._whole.show([styled(name, "bold"), alert.message])

    @on(RowList.Selected)
    def _open_run(self, message: RowList.Selected) -> None:
        if view := self.snapshot.runs.get(message.item.location):
            self.app.post_message(routes.Overview(view))

    def action_back(self) -> None:
        self.app.pop_screen()


def _cells(alert: Alert) -> list[Text]:
    symbol, tone = _LOOKS[alert.severity]
    what = [(f"{symbol} ", tone), *styled(alert.what, tone)]
    return [styled(f"{alert.at:%m-%d %H:%M}", "dim"), alert.run_name, what, alert.message]
