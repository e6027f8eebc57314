"""The monitor app: carries the monitor's snapshots to whichever screen is showing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.message import Message
from textual.screen import Screen

from hakotui.analysis.list_choices import ListChoices
from hakotui.base.messages import Words, msg
from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor, Snapshot
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.alerts import Alerts, RedGates, WindowTitle
from hakotui.tui.base_app import BaseApp
from hakotui.tui.new_endings import NewEndings
from hakotui.tui.screens.alert_list import ALERT_LIST_CLASS, Alert, AlertListScreen
from hakotui.tui.screens.base import EVERYWHERE, LiveScreen, RunScreen
from hakotui.tui.screens.runs.screen import RunsScreen
from hakotui.tui.widgets.first_paint import FirstPaint
from hakotui.tui.widgets.phrases import name_among

if TYPE_CHECKING:
    from hakotui.live.event_command import EventCommand


class MonitorApp(BaseApp):
    BINDINGS = [Binding("A", "alerts", "Past alerts", show=False, id="alerts"), *EVERYWHERE]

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
        self.choices = ListChoices()  # the list and the history share them
        self._is_first_load = True
        self.first_paint = FirstPaint()
        self.alerts, self._red_gates = Alerts(self, event_command), RedGates()
        self.new_endings = NewEndings(
            self, monitor.absolute_paths, self._show_new_endings, is_stored=not demo
        )
        self._window_title = WindowTitle(self)

    def get_default_screen(self) -> RunsScreen:
        return RunsScreen(
            id="_default",
            is_covered=self._only_run(self.monitor.snapshot) is not None,
        )

    def on_load(self) -> None:
        self.monitor.start()

    def on_mount(self) -> None:
        self.monitor.on_change = self._announce
        self.monitor.on_event = self.alerts.take_event
        self.alerts.start()
        self.screen_change_signal.subscribe(self, self._screen_changed)
        self.on_monitor_app_changed()

    def on_ready(self) -> None:
        if len(self.screen_stack) > 1:  # Textual drops what is painted before it is ready
            self.screen.refresh()
        self.screen.call_after_refresh(self._finish_starting)

    def _finish_starting(self) -> None:
        self.first_paint.finish()
        self.monitor.go_on()
        self.new_endings.start()

    def _screen_changed(self, _: Screen[Any]) -> None:
        self._window_title.show(self.snapshot)
        self._follow_endings()

    def _follow_endings(self) -> None:
        opened = (
            each.view.location for each in self.screen_stack[-1:] if isinstance(each, RunScreen)
        )
        self.new_endings.follow(self.snapshot, opened)

    def _show_new_endings(self) -> None:
        if self.screen_stack and isinstance(self.screen, RunsScreen):
            self.screen.catch_up()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from super().get_system_commands(screen)
        if self.new_endings.runs:
            title, about = msg("Mark every run as seen"), msg("No run stays marked as new")
            yield SystemCommand(str(title), str(about), self.new_endings.see_all)

    def on_unmount(self) -> None:
        self.monitor.stop()
        self._window_title.restore()
        self.alerts.close()

    @property
    def title_badge(self) -> Words:
        return self.alerts.unseen_text

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action != "on_screen":
            return True
        screen = self.screen
        return isinstance(screen, LiveScreen) and screen.check_action(str(parameters[0]), ())

    async def action_on_screen(self, action: str) -> None:
        await self.screen.run_action(action)

    def action_alerts(self) -> None:
        if not self.screen.has_class(ALERT_LIST_CLASS):
            self.push_screen(AlertListScreen(self.alerts.past))
            self.alerts.note_seen()

    def _announce(self) -> None:
        self.post_message(self.Changed())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.monitor.note_key()
        await super().on_event(event)

    def on_monitor_app_changed(self) -> None:
        before, self.snapshot = self.snapshot, self.monitor.snapshot
        name_among(self.snapshot.runs)
        if not before.searched and (only := self._only_run(self.snapshot)):
            self.follow_route(routes.Overview(self.snapshot.runs[only]))
        for location, message in self._red_gates.between(before, self.snapshot):
            self.alerts.show(Alert(msg("red gate"), message, "error", location))
        self._window_title.show(self.snapshot)
        self._follow_first_load()
        self._follow_endings()
        if isinstance(self.screen, LiveScreen):
            self.screen.catch_up()

    def _follow_first_load(self) -> None:
        if self._is_first_load and self.snapshot.searched:
            views = self.snapshot.runs.values()
            self._is_first_load = not all(view.assessment or view.error for view in views)
            if self.sweeper:
                self.sweeper.spare_what_is_loaded()

    def _only_run(self, snapshot: Snapshot) -> RunLocation | None:
        """The run that was named on the command line, if just one was."""
        given = self.monitor.absolute_paths
        runs = list(snapshot.runs)
        is_one = len(given) == len(runs) == 1 and runs[0].path in (given[0], given[0].parent)
        return runs[0] if is_one else None
