"""The turns behind one world gap, from every run."""

from textual import on
from textual.app import ComposeResult

from hakotui.matcher.gaps import Gap
from hakotui.matcher.reaches import Reach
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import BACK, LiveScreen
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Text, both_ends_of, end_of, styled

_COLUMNS = (
    *(
        Column("Run", 24, needs=110, shorten=both_ends_of),
        Column("Run", 14, until=110, shorten=both_ends_of),
        Column("Session", 19, shorten=both_ends_of),
    ),
    *(Column("#", 3, right=True), Column("Who", 5), Column("Target", shorten=end_of)),
)


class GapTurns(LiveScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [BACK]

    def __init__(self, gap: Gap) -> None:
        super().__init__()
        self._gap, self._title = gap, TitleBar()
        self._turns = RowList(_COLUMNS, _cells)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._turns, KeyBar())

    def show_snapshot(self) -> None:
        status = styled(f"{self._gap.count:,} turn(s)", "dim")
        self._title.show("world gaps", self._gap.name, status=status)
        self._turns.show(self._gap.reaches)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        sample = message.item.sample
        if view := self.snapshot.runs.get(sample.location):
            self.app.post_message(routes.turns(view, start=sample.row))
        else:
            self.notify("That run has been deleted.")

    def action_back(self) -> None:
        self.app.pop_screen()


def _cells(reach: Reach) -> list[Text]:
    location, row = reach.sample.location, reach.sample.row
    assert location and row
    name = phrases.short_name(location)
    return [
        *(name, name, styled(row.session.label, "dim"), str(row.number)),
        styled(row.speaker or "?", "secondary" if row.number % 2 else "primary"),
        [("~" if reach.sample.inferred else "", "warn"), (reach.sample.query, "")],
    ]
