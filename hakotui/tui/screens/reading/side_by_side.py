"""Two sessions of one scenario and seed in one scrolling script, and choosing the second."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from textual import on
from textual.app import ComposeResult

from hakotui.analysis.assessment import started_at
from hakotui.analysis.dialogue_diff import Pair, Parting, paired_rows, parting_of
from hakotui.analysis.issues import issue_of
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg, plural
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Text, beside, half_of, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.screens.dialogs import Choice, Chooser
from hakotui.tui.screens.reading import script
from hakotui.tui.screens.reading.script import BINDINGS, Folding, Lines, Script, ScriptList, rule
from hakotui.tui.screens.turn_base.screen import NO_MORE, turn_key
from hakotui.tui.selection import Side
from hakotui.tui.widgets import turns
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.block_list import Block
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Note

_READ_AHEAD = 12


def counterparts(side: Side, views: Iterable[RunView]) -> list[Side]:
    """The other sessions of the same scenario and seed. Those of its own run come first; among
    other runs, the same condition comes before the rest, and then the nearest in time."""
    own, started = side.session, started_at(side.view.run)
    if own.scenario is None and own.seed is None:
        return []
    found = [
        Side(view, session)
        for view in views
        for session in view.run.sessions
        if (session.scenario, session.seed) == (own.scenario, own.seed)
        and (view.location, session) != (side.view.location, own)
    ]

    def rank(other: Side) -> tuple[bool, bool, float]:
        apart = abs((started_at(other.view.run) - started).total_seconds())
        is_elsewhere = other.view.location != side.view.location
        return is_elsewhere, other.session.condition != own.condition, apart

    return sorted(found, key=rank)


def choose_counterpart(screen: LiveScreen, side: Side, use: Callable[[Side], None]) -> None:
    """Call `use` with a counterpart of `side`, asking the user only if there are several."""
    found = counterparts(side, screen.snapshot.runs.values())
    if not found:
        label = side.session.label
        screen.notify(msg("No other condition or watched run played {session}.", session=label))
    elif len(found) == 1:
        use(found[0])
    else:
        choices = [_choice(index, other, side) for index, other in enumerate(found)]

        def chosen(keys: list[str] | None) -> None:
            if keys:
                use(found[int(keys[0])])

        screen.app.push_screen(Chooser(msg("Read beside"), choices, ()), chosen)


def _choice(index: int, other: Side, side: Side) -> Choice:
    location = other.view.location
    run = msg("this run") if location == side.view.location else short_name(location)
    length = plural("{count} turn", "{count:,} turns", len(other.rows))
    return Choice(str(index), other.session.label, listed([run, length]))


class SideBySideScreen(LiveScreen):
    LEGEND = (*turns.LEGEND, *script.LEGEND)
    AUTO_FOCUS = "#pairs"
    BINDINGS = [
        BACK,
        *BINDINGS,
        turn_key("n", "jump(1)", "next_issue", "Next issue on either side", "Next"),
        turn_key("N", "jump(-1)", "previous_issue", "Previous issue on either side"),
        turn_key("right", "step_session(1)", "next_session", "Next session"),
        turn_key("left", "step_session(-1)", "previous_session", "Previous session"),
    ]
    DEFAULT_CSS = "SideBySideScreen #names { background: $surface; padding: 0 1; }"

    def __init__(self, left: Side, right: Side, folding: Folding | None = None) -> None:
        super().__init__()
        self._sides, self._folding = (left, right), folding or Folding()
        self._title, self._names = TitleBar(), Note(id="names")
        self.pairs = ScriptList[Pair](self._block_at, lambda pair: pair.number, id="pairs")
        self._script = Script(self, self.pairs.redraw, self._folding, self.settings.words.apology)
        self._partings = Loader[Parting](self, self._show_parting, keep=1)
        self._parting: Parting | None = None
        self._goes_to_parting = True

    @property
    def runs_in_view(self) -> Sequence[RunLocation]:
        return [side.view.location for side in self._sides]

    def compose(self) -> ComposeResult:
        yield from (self._title, self._names, self.pairs, KeyBar())

    def show_snapshot(self) -> None:
        runs = self.snapshot.runs
        left, right = (Side(runs.get(s.view.location, s.view), s.session) for s in self._sides)
        if (left, right) != self._sides or not self.pairs.items:
            self._sides = left, right
            self._show_sides()

    def _show_sides(self, cursor: int | None = None) -> None:
        left, right = self._sides
        self._names.show(self._name_line)
        self.pairs.show(paired_rows(left.rows, right.rows), cursor=cursor)
        self._show_parting()

    def _read_other_sessions(self, left: Side, right: Side) -> None:
        self._sides, self._parting, self._goes_to_parting = (left, right), None, True
        self._show_sides(cursor=0)

    def _show_parting(self) -> None:
        left, right = self._sides
        key = tuple((side.view.location, side.session) for side in self._sides)
        load = partial(parting_of, left.view.run, right.view.run, self.pairs.items)
        found = self._partings.get(key, load, version=(left.view.run, right.view.run))
        status: Text = styled(msg("comparing…"), "dim")
        if isinstance(found, InputError):
            status = styled(found.brief, "warn")
        elif found:
            self._parting, status = found, styled(found.sentence, "warn")
            if self._goes_to_parting and found.number is not None:
                self.pairs.jump_to(self.pairs.index_of(found.number) or 0)
            self._goes_to_parting = False
            self.pairs.redraw()
        session = left.session
        seed = "" if session.seed is None else f" #{session.seed}"
        self._title.show(f"{session.scenario or session.label}{seed}", status=status)

    def _name_line(self, width: int) -> list[Text]:
        names = (
            [
                [
                    (side.session.condition or side.session.id, "bold"),
                    (f"  {short_name(side.view.location)}", "dim"),
                ]
            ]
            for side in self._sides
        )
        return [*beside(*names, width=width)]

    def _block_at(self, index: int, width: int) -> Block:
        pair = self.pairs.items[index]
        rows = zip(self._sides, (pair.left, pair.right), strict=True)
        body = beside(*(self._column(side, row, half_of(width)) for side, row in rows), width=width)
        (gap,) = beside([[]], [], width=width)
        if self._parting and self._parting.number == pair.number:
            title = self._parting.title
            return Block(body, [rule(title, "", width, "warn bold")], gap)
        return Block(body, gap=gap)

    def _column(self, side: Side, row: Row | None, width: int) -> Lines:
        if row is None:
            return [[(" ", "dim"), *styled(msg("not in the log"), "dim")]]
        return self._script.lines(side.view.run, row, width)

    @on(RowList.Highlighted)
    def _read_ahead(self) -> None:
        self._goes_to_parting, cursor = False, self.pairs.cursor
        nearby = self.pairs.items[max(cursor - _READ_AHEAD, 0) : cursor + _READ_AHEAD]
        left, right = (side.view.run for side in self._sides)
        self._script.read_ahead(left, (pair.left for pair in nearby if pair.left))
        self._script.read_ahead(right, (pair.right for pair in nearby if pair.right))

    @on(RowList.Selected)
    def action_unfold(self) -> None:
        if pair := self.pairs.current:
            keys, unfolded = {row.key for row in pair.rows}, self._folding.unfolded
            self._folding.unfolded = unfolded - keys if keys <= unfolded else unfolded | keys
            self.pairs.show_cursor()

    def action_thoughts(self) -> None:
        self._folding.shows_thoughts = not self._folding.shows_thoughts
        self.pairs.show_cursor()

    def action_scroll_lines(self, lines: int) -> None:
        self.pairs.scroll_lines(lines)

    def action_jump(self, step: int) -> None:
        pairs, cursor = self.pairs.items, self.pairs.cursor
        for index in range(cursor + step, len(pairs) if step > 0 else -1, step):
            if any(issue_of(row.outcome) for row in pairs[index].rows):
                self.pairs.move_to(index)
                return
        self.notify(NO_MORE["issue"][step < 0], timeout=2)

    def action_step_session(self, step: int) -> None:
        """The next scenario and seed that the same two conditions both played."""
        left, right = self._sides
        own = [s for s in left.view.run.sessions if s.condition == left.session.condition]
        at = own.index(left.session) if left.session in own else 0
        for session in own[at + 1 :] if step > 0 else reversed(own[:at]):
            side = Side(left.view, session)
            for other in counterparts(side, [right.view]):
                if other.session.condition == right.session.condition:
                    self._read_other_sessions(side, other)
                    return
        none = msg("No later session in both.") if step > 0 else msg("No earlier session in both.")
        self.notify(none, timeout=2)

    def action_beside(self) -> None:
        left = self._sides[0]
        choose_counterpart(self, left, partial(self._read_other_sessions, left))

    def action_back(self) -> None:
        self.app.pop_screen()
