"""The monitor's screens, and what each is opened with. A new screen is one function here."""

from collections.abc import Callable, Collection

from hakotui.live.tracked_run import RunView
from hakotui.review.list_choices import ListChoices
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Row
from hakotui.tui.shell.navigation import Open
from hakotui.tui.shell.turn_selection import Place, Selection, Side


def overview(view: RunView) -> Open:
    return Open("overview.screen:OverviewScreen", view)


def turns(view: RunView, selection: Selection | None = None, start: Row | None = None) -> Open:
    """The turns of `selection`, or all of them, with the cursor on `start`."""
    return Open("conversation.screen:ConversationScreen", view, selection, Place(start))


def turns_instead(view: RunView, place: Place) -> Open:
    """The turn list at `place`, in place of the current screen."""
    return Open("conversation.screen:ConversationScreen", view, None, place, replace=True)


def reading(
    view: RunView, place: Place | None = None, on_leave: Callable[[Place], None] | None = None
) -> Open:
    """`on_leave` is told where the reader ended up."""
    return Open("reading.screen:ReadingScreen", view, place or Place(), on_leave)


def side_by_side(left: Side, right: Side) -> Open:
    return Open("reading.side_by_side:SideBySideScreen", left, right)


def compare(before: RunView, after: RunView) -> Open:
    """Both runs must have an assessment."""
    return Open("compare.screen:CompareScreen", before, after)


def history(choices: ListChoices, start: RunLocation | None = None) -> Open:
    """With the cursor on the run at `start`, or on the newest."""
    return Open("history.screen:HistoryScreen", choices, start)


def matcher(view: RunView) -> Open:
    return Open("matcher.screen:MatcherScreen", view)


def search() -> Open:
    return Open("search.screen:SearchScreen")


def gaps(chosen: Collection[RunLocation] | None = None) -> Open:
    """The world gaps of the chosen runs, or of all."""
    return Open("matcher.gaps_screen:GapsScreen", chosen)


def alert_list(alerts: Collection[object]) -> Open:
    """`alerts` may grow while the screen is open."""
    return Open("alert_list.screen:AlertListScreen", alerts)


def ort() -> Open:
    return Open("ort.home:OrtHomeScreen")
