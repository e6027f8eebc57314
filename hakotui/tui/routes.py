"""The monitor's screens, each with what it is opened with.

A screen opens another by posting a route: `self.app.post_message(routes.Overview(view))`.
`navigation.py` makes the screen, so this file imports none.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from textual.message import Message

from hakotui.analysis.list_choices import ListChoices
from hakotui.config.settings import Settings
from hakotui.live.tracked_run import RunView
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row, Run
from hakotui.tui.selection import Place, Selection, Side


@dataclass
class Route(Message):
    # Whether it takes the place of the current screen, so that Escape does not come back there.
    replace: bool = field(default=False, kw_only=True)


@dataclass
class Overview(Route):
    view: RunView


@dataclass
class Turns(Route):
    """The turns of `selection`, or all of them, with the cursor on `start`."""

    view: RunView
    selection: Selection | None = None
    start: Row | Place | None = None


@dataclass
class Reading(Route):
    view: RunView
    place: Place | None = None
    on_leave: Callable[[Place], None] | None = None  # is told where the reader ended up


@dataclass
class SideBySide(Route):
    left: Side
    right: Side


@dataclass
class Compare(Route):
    """Both runs must have an assessment."""

    before: RunView
    after: RunView


@dataclass
class Lineup(Route):
    """One table of these runs, each of which must have an assessment."""

    views: tuple[RunView, ...]


@dataclass
class History(Route):
    """With the cursor on the run at `start`, or on the newest."""

    choices: ListChoices
    start: RunLocation | None = None


@dataclass
class Matcher(Route):
    view: RunView


@dataclass
class Replay(Route):
    """Asks for a GM, and sends it the run's steps again."""

    run: Run


class Search(Route):
    pass


@dataclass
class Rates(Route):
    """How often `query` holds in every run; or in `view`, where a list's filters count too."""

    query: str
    view: RunView | None = None
    selection: Selection | None = None
    issues_only: bool = False


@dataclass
class Gaps(Route):
    """The world gaps of the chosen runs, or of all."""

    chosen: Collection[RunLocation] | None = None


@dataclass
class Ask(Route):
    """A question for a model, about the chosen runs or all."""

    chosen: Collection[RunLocation] | None = None


@dataclass
class Label(Route):
    """Blind labelling of `flag`, or of one that the user chooses."""

    runs: Sequence[Run]
    flag: str | None = None


@dataclass
class Ort(Route):
    settings: Settings
