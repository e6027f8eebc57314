"""From a route to its screen. A screen is imported when it is first opened, to spare start-up."""

from typing import Any

from textual.screen import Screen

from hakotui.tui import routes
from hakotui.tui.selection import Place


def screen_for(route: routes.Route) -> Screen[Any]:
    match route:
        case routes.Overview(view):
            from hakotui.tui.screens.overview.screen import OverviewScreen

            return OverviewScreen(view)
        case routes.Turns(view, selection, start):
            from hakotui.tui.screens.turn_list import TurnListScreen

            place = start if isinstance(start, Place) else Place(start)
            return TurnListScreen(view, selection, place)
        case routes.Reading():
            from hakotui.tui.screens.reading.screen import ReadingScreen

            return ReadingScreen(route.view, route.place or Place(), route.on_leave)
        case routes.SideBySide(left, right):
            from hakotui.tui.screens.reading.side_by_side import SideBySideScreen

            return SideBySideScreen(left, right)
        case routes.Compare(before, after):
            from hakotui.tui.screens.compare import CompareScreen

            return CompareScreen(before, after)
        case routes.Lineup(views):
            from hakotui.tui.screens.lineup import LineupScreen

            return LineupScreen(views)
        case routes.History():
            from hakotui.tui.screens.history.screen import HistoryScreen

            return HistoryScreen(route.choices, route.start)
        case routes.Matcher(view):
            from hakotui.tui.screens.matcher.screen import MatcherScreen

            return MatcherScreen(view)
        case routes.Replay(run):
            from hakotui.tui.screens.replaying import ReplayingScreen

            return ReplayingScreen(run)
        case routes.Search():
            from hakotui.tui.screens.search.screen import SearchScreen

            return SearchScreen()
        case routes.Rates():
            from hakotui.tui.screens.rates import RatesScreen

            return RatesScreen(route)
        case routes.Gaps(chosen):
            from hakotui.tui.screens.matcher.gaps import GapsScreen

            return GapsScreen(chosen)
        case routes.Label(runs, flag):
            from hakotui.tui.screens.label_flag import LabelFlagScreen

            return LabelFlagScreen(runs, flag)
        case routes.Ask(chosen):
            from hakotui.tui.screens.asking import AskScreen

            return AskScreen(chosen)
        case _:
            from hakotui.tui.ort_navigation import ort_screen_for

            return ort_screen_for(route)
