"""The turn list: stepping through a run's turns, each in full with the world beside it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.timer import Timer

from hakotui.analysis.flags.audit import AUDIT_FLAGS, LET_THROUGH
from hakotui.analysis.issues import issue_of
from hakotui.analysis.query import Query
from hakotui.analysis.rate_groups import speakers_text
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, comma, listed, msg
from hakotui.config.settings import Settings
from hakotui.labelling.notes import Annotation
from hakotui.language.terminal import one_line
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    both_ends_of,
    dotted,
    fit,
    joined,
    styled,
)
from hakotui.runs.attempts import steps_of
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn
from hakotui.runs.world_history import world_at
from hakotui.tui import routes
from hakotui.tui.screens.base import READ
from hakotui.tui.screens.turn_base.detail import TurnDetail
from hakotui.tui.screens.turn_base.screen import BaseTurnScreen, turn_key
from hakotui.tui.selection import Place, Selection
from hakotui.tui.widgets.bars import KeyBar, Prompt
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import TextView
from hakotui.tui.widgets.turns import FLAG, ShownTurn, TurnList, read_turn, turn_version

if TYPE_CHECKING:
    from hakotui.matcher.audit import Fault

_UNKNOWN = msg("unknown")
_MOST_ROOMS = 50
_BLANK_AFTER_SECONDS = 0.1  # until then the turn before stays, which saves a flicker
Suggestions = dict[str, Sequence[Paragraph]]  # by blocked target


@dataclass(frozen=True)
class TurnInView:
    run: Run
    row: Row
    annotation: Annotation
    searched: Query | None


class TurnPanes(Horizontal):
    """The turn under the cursor in full, and the world beside it."""

    # A scrollbar that came and went with each long turn would lay the whole screen out again.
    DEFAULT_CSS = "TurnPanes #turn { overflow-y: scroll; }"

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.text = TextView(id="turn", classes="pane")
        self.world = TextView(id="world", classes="pane")
        self.world.border_title = str(msg("World"))
        self._wanted: TurnInView | None = None
        self._painted: tuple[object, ...] = ()
        self._painted_row: Row | None = None
        self._seen_row: Row | None = None  # its text has reached the terminal
        self._blanking: Timer | None = None
        # Three loaders, so that a slow world or matcher never delays the next turn's text.
        self._turns = Loader[ShownTurn](self, self._paint, keep=8)
        self._worlds = Loader[list[Paragraph]](self, self._paint, keep=1)
        self._suggestions = Loader[Suggestions](self, self._paint, keep=1)

    def compose(self) -> ComposeResult:
        yield from (self.text, self.world)

    def show(self, wanted: TurnInView | None, neighbours: Sequence[Row] = ()) -> None:
        """`neighbours` are read ahead, so that a step to one shows it at once."""
        self._wanted = wanted
        self._paint()
        if wanted:
            self.call_after_refresh(self._load_the_rest, wanted, neighbours)

    def _load_the_rest(self, wanted: TurnInView, neighbours: Sequence[Row]) -> None:
        """After the paint, which these threads would otherwise slow down."""
        if wanted is self._wanted:
            self._seen_row = wanted.row
            for row in neighbours:
                self._turn_of(wanted.run, row)
            self._paint()

    def _turn_of(self, run: Run, row: Row) -> ShownTurn | InputError | None:
        return self._turns.get(row, partial(read_turn, run, row), turn_version(run, row))

    def _paint(self) -> None:
        wanted = self._wanted
        turn = self._turn_of(wanted.run, wanted.row) if wanted else None
        if wanted and turn is None:
            self._blanking = self._blanking or self.set_timer(_BLANK_AFTER_SECONDS, self._blank)
            return
        if self._blanking:
            self._blanking.stop()
            self._blanking = None
        if isinstance(turn, InputError):
            self._show_instead(turn.brief, "warn")
        elif wanted and turn:
            self._paint_turn(wanted, turn)
            if wanted.row is self._seen_row:
                self._paint_world(wanted)
        else:
            self._show_instead("")

    def _blank(self) -> None:
        self._show_instead(msg("Waiting for the disk…"))

    def _show_instead(self, message: Words, tone: str = "dim") -> None:
        self._painted = ()
        self._show_title(self._wanted.row if self._wanted else None)
        self.text.show([styled(message, tone)], from_top=True)
        self.world.show(())

    def _show_title(self, row: Row | None) -> None:
        before, self._painted_row = self._painted_row, row
        if (before and before.session) != (row and row.session):  # a new title repaints the pane
            self.text.border_title = Content(one_line(row.session.label if row else ""))

    def _paint_turn(self, wanted: TurnInView, turn: ShownTurn) -> None:
        run, row = wanted.run, wanted.row
        suggestions = self._suggestions_for(run, row, turn.turn)
        if self._painted == (row, turn.evidence, wanted.annotation, wanted.searched, suggestions):
            return
        self._painted = (row, turn.evidence, wanted.annotation, wanted.searched, suggestions)
        is_same_turn = self._painted_row is not None and self._painted_row.key == row.key
        self._show_title(row)
        words = self._settings.words.apology
        detail = TurnDetail(run, row, turn, words, wanted.searched, wanted.annotation, suggestions)
        self.text.show(detail.paragraphs(), from_top=not is_same_turn)

    def _paint_world(self, wanted: TurnInView) -> None:
        run, row = wanted.run, wanted.row
        # One key for every turn: the last world stays until this turn's has been worked out.
        world = self._worlds.get("world", partial(world_paragraphs, run, row), (run, row))
        self.world.show(
            [styled(world.brief, "warn")] if isinstance(world, InputError) else world or ()
        )

    def _suggestions_for(self, run: Run, row: Row, turn: Turn) -> Suggestions:
        blocks = (step.block for step in steps_of(turn))
        targets = [*dict.fromkeys(block.target for block in blocks if block and block.target)]
        if not targets or row is not self._seen_row:
            return {}
        found = self._suggestions.get(row.key, partial(self._suggest, run, row, targets), row)
        if isinstance(found, InputError):
            problem = styled(msg("No suggestions: {problem}", problem=found), "warn")
            return {target: [problem] for target in targets}
        return found or {}

    def _suggest(self, run: Run, row: Row, targets: Sequence[str]) -> Suggestions:
        from hakotui.tui.widgets.suggestions import suggestion_lines

        return {target: suggestion_lines(self._settings, run, row, target) for target in targets}


class TurnListScreen(BaseTurnScreen):
    BINDINGS = [
        READ,
        turn_key("l", "sessions", "sessions", "Go to the list of sessions"),
        turn_key("J", "scroll_turn(6)", "scroll_down", "Scroll the turn down"),
        turn_key("K", "scroll_turn(-6)", "scroll_up", "Scroll the turn up"),
        turn_key("W", "world", "world", "Show or hide the world", "World"),
    ]
    DEFAULT_CSS = """
    TurnListScreen {
        #lists { height: 7; }
        &.-tall #lists { height: 31vh; }
        #sessions { width: 34; }
        #world { width: 36; }
        TurnPanes { height: 1fr; }
        #turn, #turns { width: 1fr; }
        &.-narrow #sessions, &.-narrow #world, &.-wide.-world #world { display: none; }
        &.-narrow.-sessions #sessions, &.-narrow.-world #world { display: block; }
    }
    """

    turns: TurnList

    def __init__(self, view: RunView, selection: Selection | None, place: Place) -> None:
        super().__init__(view, selection, place)
        self._panes = TurnPanes(self.settings)
        self.turns = TurnList(id="turns", annotation_of=self._notes.annotation)
        self.sessions = RowList(
            (Column("", shorten=both_ends_of), Column("", 7, right=True)),
            self._session_cells,
            id="sessions",
        )
        self._who = ""
        self.sessions.border_title = str(msg("Sessions"))
        for pane in (self.turns, self.sessions):
            pane.add_class("pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._timeline)
        yield Horizontal(self.sessions, self.turns, id="lists")
        yield from (self._panes, self._digits, self._prompt, KeyBar())

    def _session_cells(self, session: Session) -> list[Text]:
        rows = self.view.run.sessions.get(session, ())
        troubled = sum(issue_of(row.outcome) is not None for row in rows)
        tone = "fail" if any(row.outcome.give_up for row in rows) else "warn"
        flagged = sum(bool(self.view.run.flags_of(row)) for row in rows)
        marks = [(f"{FLAG}{flagged}", "fail", flagged), (f"!{troubled}", tone, troubled)]
        count = joined(styled(text, tone) for text, tone, number in marks if number)
        return [styled(session.label, "" if session.gm_on else "dim"), count]

    def show_found(self, rows: list[Row]) -> None:
        self.list_rows(rows)

    def show_rows(self, rows: Sequence[Row]) -> None:
        run, narrowed = self.view.run, self._filter.is_narrowing
        self.turns.empty = (
            msg("No turn matches. Escape goes back.") if narrowed else msg("No turns.")
        )
        self.turns.show_turns(run, rows)
        who = (
            one_line(dotted([speakers_text(rows), msg("% for more")])) if narrowed and rows else ""
        )
        if who != self._who:  # a new title repaints the pane
            self._who, self.turns.border_subtitle = who, Content(who)
        is_whole = not (narrowed or run.unsettled)
        sessions = run.sessions if is_whole else dict.fromkeys(row.session for row in rows)
        self.sessions.show(list(sessions))

    def show_turn(self) -> None:
        run, row, cursor = self.run_with_worlds, self.turns.current, self.turns.cursor
        wanted = (
            TurnInView(run, row, self._notes.annotation(row), self._filter.query) if row else None
        )
        self._panes.show(wanted, neighbours=self.turns.items[max(cursor - 1, 0) : cursor + 2])
        if row and (index := self.sessions.index_of(row.session)) != self.sessions.cursor:
            self.sessions.move_to(index or 0)
        super().show_turn()

    @on(RowList.Highlighted, "#sessions")
    def _session_highlighted(self, message: RowList.Highlighted) -> None:
        rows = enumerate(self.turns.items)
        self.go(next((index for index, row in rows if row.session == message.item), 0))

    @on(RowList.Selected, "#turns")
    def _turn_selected(self) -> None:
        if not self.show_quotation(then=self._open_turn):
            self._open_turn()

    def _open_turn(self) -> None:
        """In a narrowed list, show the turn among its neighbours; else go to its text."""
        if self._filter.is_narrowing:
            self.app.post_message(routes.Turns(self.view, start=self.turns.current))
        else:
            self.set_focus(self._panes.text)

    @on(RowList.Selected, "#sessions")
    @on(Prompt.Closed)
    def _close_sessions(self) -> None:
        self.remove_class("-sessions")
        self.set_focus(self.turns)

    def action_back(self) -> None:
        super().action_back()
        self.remove_class("-sessions")

    def action_read(self) -> None:
        self.app.post_message(routes.Reading(self.view, self.place, self.go_to_place))

    def action_step_session(self, step: int) -> None:
        self.sessions.action_move(step)

    def action_scroll_turn(self, lines: int) -> None:
        self._panes.text.scroll_relative(y=lines, animate=False)

    def action_sessions(self) -> None:
        self.add_class("-sessions")
        self.set_focus(self.sessions)

    def action_world(self) -> None:
        self.toggle_class("-world")


def world_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    """The world after the turn, as its speaker finds it. Reads the disk."""
    found = world_at(run, row)
    if found is None:
        return [styled(no_world_text(run), "dim")]
    world = found.after
    room, came_from = world.room_of(row.speaker), found.before.room_of(row.speaker)
    moved = msg("(from {room})", room=came_from or _UNKNOWN) if came_from != room else ""
    borrowed = world.borrowed_from and msg("borrowed from {run}", run=world.borrowed_from)
    lines: list[Paragraph] = [styled(doubt, "warn") for doubt in (borrowed, found.doubt) if doubt]
    place = joined([styled(room or _UNKNOWN, "bold"), styled(moved, "dim") if moved else ""])
    faults = _faults_of(run, row)
    marked = {each.object for each in faults}
    absent = [each.name for each in faults if each.flag == LET_THROUGH and each.object is None]
    lines += [_labelled(msg("Room"), place)]
    if absent:
        lines.append(_listing(msg("Absent"), list(dict.fromkeys(absent)), absent))
    lines += [
        _listing(msg("Here"), world.objects_in(room or ""), marked),
        _listing(msg("Exits"), world.exits(room or "") or (), {each.name for each in faults}),
        _listing(msg("Holding"), world.holding(row.speaker or ""), marked),
    ]
    for who in world.characters:
        if who != row.speaker:
            lines.append(_labelled(who, _whereabouts(world.room_of(who), world.holding(who))))
    elsewhere = [other for other in world.rooms if other != room]
    lines += ["", styled(msg("Elsewhere"), "dim")] if elsewhere else []
    lines += [
        [
            (f"{other}: ", "bold"),
            *(_names(world.objects_in(other), marked, "dim") or styled(msg("nothing"), "dim")),
        ]
        for other in elsewhere[:_MOST_ROOMS]
    ]
    return lines


def _whereabouts(room: str | None, held: Sequence[str]) -> Words:
    if held:
        return msg("in {room}, holding {things}", room=room or _UNKNOWN, things=listed(held))
    return msg("in {room}", room=room or _UNKNOWN)


def _faults_of(run: Run, row: Row) -> "Sequence[Fault]":
    if set(run.flags_of(row)).isdisjoint(AUDIT_FLAGS):
        return ()
    from hakotui.matcher.run_audit import audit_row

    return audit_row(run, row).faults


def _names(
    names: Sequence[str], marked: Collection[str | None], tone: str, between: str = ""
) -> list[Span]:
    """The objects that the audit names are marked as its flags are."""
    each = (styled(FLAG + n, "fail underline") if n in marked else styled(n, tone) for n in names)
    return joined(each, between or str(comma()), tone)


def _listing(label: Words, names: Sequence[str], marked: Collection[str | None]) -> Hanging:
    text = _names(names, marked, "", "\n" if len(names) <= 8 else "")  # easier to find unbroken
    return _labelled(label, text or styled(msg("none"), "dim"))


def _labelled(label: Words, body: Text) -> Hanging:
    return Hanging(fit(styled(label, "dim"), 8), body)
