"""Building open screens again after a change of language."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from textual.screen import Screen
from textual.widgets import Input

from hakotui.base.messages import msg
from hakotui.tui import routes
from hakotui.tui.navigation import screen_for
from hakotui.tui.terminal.overrides import TerminalApp
from hakotui.tui.widgets.bars import KeyBar, Prompt

_Source = routes.Route | Callable[[], Screen[Any]]
# Those that only show things. A form, a chat or a labelling holds work that would be lost.
_REOPENED = (
    routes.Overview,
    routes.Turns,
    routes.Reading,
    routes.SideBySide,
    routes.Compare,
    routes.Lineup,
    routes.History,
    routes.Matcher,
    routes.Search,
    routes.Rates,
    routes.Gaps,
    routes.Ort,
)


class Reopener:
    """Knows what made each screen. A covered screen is built again when it is uncovered."""

    def __init__(self, app: TerminalApp) -> None:
        self._app = app
        self._sources: WeakKeyDictionary[Screen[Any], _Source] = WeakKeyDictionary()
        self._outdated: WeakSet[Screen[Any]] = WeakSet()

    def make(self, source: _Source) -> Screen[Any]:
        screen = screen_for(source) if isinstance(source, routes.Route) else source()
        if isinstance(source, _REOPENED) or callable(source):
            self._sources[screen] = source
        return screen

    def outdate_all(self) -> None:
        app = self._app
        self._sources[app.screen_stack[0]] = app.get_default_screen
        self._outdated = WeakSet(app.screen_stack)
        app.screen_change_signal.subscribe(app, self._renew_top)
        self._renew_top()

    def _renew_top(self, _: object = None) -> None:
        if not self._app.screen_stack or (old := self._app.screen) not in self._outdated:
            return
        self._outdated.discard(old)
        if source := self._sources.get(old):
            new = self.make(_where_the_user_is(source, old))
            typed = [field.value for field in old.query(Input)]
            self._app.stand_in_for_top_screen(new)
            new.call_after_refresh(_type_again, new, typed)
            return
        for bar in old.query(KeyBar):
            bar.call_later(bar.recompose)
        self._app.notify(str(msg("The rest of this screen follows when you open it again.")))


def _type_again(screen: Screen[Any], typed: list[str]) -> None:
    for field, text in zip(screen.query(Input), typed, strict=False):
        if isinstance(field, Prompt):
            field.preset(text)
        else:
            field.value = text


def _where_the_user_is(source: _Source, screen: Screen[Any]) -> _Source:
    place = getattr(screen, "place", None)
    if isinstance(source, routes.Turns):
        return replace(source, start=place)
    return replace(source, place=place) if isinstance(source, routes.Reading) else source
