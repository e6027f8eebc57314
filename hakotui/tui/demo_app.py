"""The monitor as `hakotui demo` shows it: with a rule, a GM to replay against, and what to try."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.screen import Screen

from hakotui.analysis.list_choices import ListChoices
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.config.flags import FlagSettings
from hakotui.config.settings import Settings
from hakotui.demo.gm import SimulatedGm
from hakotui.live.monitor import Monitor
from hakotui.report.styled_text import styled
from hakotui.tui.app import MonitorApp
from hakotui.tui.screens.overview.screen import OverviewScreen
from hakotui.tui.screens.replay import ReplayScreen
from hakotui.tui.screens.runs.screen import RunsScreen
from hakotui.tui.screens.turn_list import TurnListScreen
from hakotui.tui.widgets.bars import TitleBar
from hakotui.tui.widgets.text_view import Note

_RULE, _QUERY = "apology", "speech:ごめん"


class _DemoChoices(ListChoices):
    """The rule is a column. The user's stored choices are neither read nor changed."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = (f"{_RULE}_rate", *self.columns)

    def load(self) -> list[InputError]:
        return []

    def save(self) -> None:
        pass


class _DemoRunsScreen(RunsScreen):
    def __init__(self) -> None:
        super().__init__(id="_default")
        self._choices = _DemoChoices()


class DemoApp(MonitorApp):
    """It is given no event command: a simulated run must call nobody's webhook."""

    CSS = ".demo-hint { padding: 0 1; background: $surface; }"

    def __init__(self, results: Path, settings: Settings) -> None:
        settings = replace(settings, flags={_RULE: FlagSettings(query=_QUERY)})
        super().__init__(Monitor([results], settings, {}), settings, demo=True)

    def get_default_screen(self) -> RunsScreen:
        return _DemoRunsScreen()

    def own_gm(self) -> SimulatedGm:
        return SimulatedGm(is_mended=True)

    def on_mount(self) -> None:
        self.set_interval(0.2, self._show_hint)  # a new screen has no title bar to follow at first

    def _show_hint(self) -> None:
        screen = self.screen
        if screen.has_class("-hinted") or not (titles := screen.query(TitleBar)):
            return
        screen.add_class("-hinted")
        if hint := self._hint_for(screen):
            screen.mount(Note(styled(hint, "accent"), classes="demo-hint"), after=titles.first())

    def _hint_for(self, screen: Screen[Any]) -> Words | None:
        keys = {
            each.binding.id: self.get_key_display(each.binding)
            for each in reversed(screen.active_bindings.values())
        }
        match screen:
            case RunsScreen():
                return msg(
                    "Try: Enter shows a run's audit. The column {rule} is the rule {query}",
                    rule=_RULE,
                    query=_QUERY,
                )
            case OverviewScreen() if "run.replay" in keys:
                return msg(
                    "Try: Enter on a line for its turns; {replay} replays on a mended GM",
                    replay=keys["run.replay"],
                )
            case TurnListScreen():
                return msg(
                    "Try: {filter} and is:{rule} or is:let_through, then {rate} for the rate",
                    filter=keys.get("search"),
                    rule=_RULE,
                    rate=keys.get("turns.breakdown"),
                )
            case ReplayScreen():
                return msg(
                    "The mended GM knows objects by other names, and checks what it overlooked."
                )
        return None
