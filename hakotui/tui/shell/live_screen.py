"""Screens that follow the monitor. A hidden one does no work until it is shown again."""

from typing import TYPE_CHECKING, cast

from textual.binding import Binding
from textual.screen import Screen

from hakotui.live.tracked_run import RunView
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.styled_view import OUTDATED
from hakotui.tui.widgets.text_view import Note

if TYPE_CHECKING:
    from hakotui.tui.app import MonitorApp


class LiveScreen(Screen[None]):
    LEGEND: tuple[tuple[str, str], ...] = ()  # (symbol, meaning), for the help

    _is_composed = False
    _failure: str | None = None

    @property
    def monitor_app(self) -> "MonitorApp":
        return cast("MonitorApp", self.app)

    def on_mount(self) -> None:
        self._is_composed = True
        self.catch_up()

    def on_screen_resume(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        if self._is_composed:
            self._show_failure(self.monitor_app.snapshot.failure)
            self.show_snapshot()

    def _show_failure(self, failure: str | None) -> None:
        """While reading fails, say so above all else, and take the green out of old verdicts."""
        if failure == self._failure:
            return
        self._failure = failure
        self.query(".failure").remove()
        if failure:
            self.mount(Note(styled(f"✗ {failure}", "fail bold"), classes="failure"), before=0)
        self.set_class(bool(failure), OUTDATED)

    def show_snapshot(self) -> None:
        """Bring the screen in line with `monitor_app.snapshot`."""
        raise NotImplementedError


class RunScreen(LiveScreen):
    """A screen about one run. If the run is deleted, its last view stays, marked as gone."""

    BINDINGS = [
        Binding("escape,backspace", "back", "Back", key_display="esc", id="back"),
        Binding("m", "matcher", "Matcher: what missed names meant", show=False, id="run.matcher"),
    ]

    def __init__(self, view: RunView) -> None:
        super().__init__()
        self.view = view
        self.is_gone = False
        self._is_shown = False

    def show_snapshot(self) -> None:
        latest = self.monitor_app.snapshot.runs.get(self.view.location)
        state = (latest or self.view, latest is None)
        if not self._is_shown or state != (self.view, self.is_gone):
            self._is_shown = True
            self.view, self.is_gone = state
            self.show_run()

    def show_run(self) -> None:
        """Bring the screen in line with `view`."""
        raise NotImplementedError

    def action_matcher(self) -> None:
        self.monitor_app.open_matcher(self.view)

    def action_back(self) -> None:
        self.app.pop_screen()
