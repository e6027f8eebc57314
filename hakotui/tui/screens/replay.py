"""A finished replay: what changed, and on Enter the old and the new side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from hakotui.base.messages import Words, listed, msg, msg_in
from hakotui.base.values import as_list
from hakotui.replay.replies import Failed, fields_of
from hakotui.replay.result import Change, Replay
from hakotui.replay.retries import Playing, TriedTurn
from hakotui.report import replay as words
from hakotui.report.plain import as_pane
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Text,
    beside,
    both_ends_of,
    dotted,
    half_of,
    styled,
    wrap_all,
)
from hakotui.runs.turn import split_reply
from hakotui.tui.screens.base import BACK
from hakotui.tui.widgets.bars import KeyBar, TabBar, TitleBar
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Layout, Note, TextView

_CHANGE_COLUMNS = (
    Column(msg("Verdict"), 15),
    Column(msg("Session"), widest=28),
    Column(msg("Turn"), 4, right=True),
    Column(msg_in("which attempt", "Try"), 3, right=True),
    Column(msg("Parts"), widest=24),
    Column(msg("Said")),
)
_RETRY_COLUMNS = (
    Column(msg("Session"), widest=28, needs=110),
    Column(msg("Session"), 12, until=110, shorten=both_ends_of),
    Column(msg("Turn"), 4, right=True),
    Column(msg("Recorded"), widest=56),
    Column(msg("Now")),
)


class ReplayScreen(Screen[None]):
    """`replay.audit` must have been worked out, since that loads a dictionary."""

    LEGEND = ((msg_in("which attempt", "Try"), msg("The attempt at the turn, from 1")),)
    BINDINGS = [
        BACK,
        Binding("right,left", "tab", "Tab", tooltip="The other tab", id="compare.tab"),
    ]
    DEFAULT_CSS = "ReplayScreen Note { padding: 0 1; margin-bottom: 1; max-height: 60%; }"

    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self._replay, self._summary = replay, Note()
        self._played = replay.retries.played_out if replay.retries else []
        self._tab_bar = TabBar([msg("Changes"), msg("Retries")])
        self._lists: list[RowList[Any]] = [
            RowList(_CHANGE_COLUMNS, _change_cells, empty=msg("No reply changed.")),
            RowList(_RETRY_COLUMNS, _retry_cells),
        ]

    def compose(self) -> ComposeResult:
        yield TitleBar(msg("replay"), short_name(self._replay.script.run.location))
        yield from (self._tab_bar, self._summary, *self._lists, KeyBar())

    def on_mount(self) -> None:
        self._tab_bar.display = bool(self._played)
        self._lists[0].show(self._replay.leading_changes)
        self._lists[1].show(self._played)
        self.action_tab(int(bool(self._played)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "tab" or bool(self._played)

    @on(TabBar.Clicked)
    def _tab_clicked(self, message: TabBar.Clicked) -> None:
        self.action_tab(message.index)

    def action_tab(self, index: int | None = None) -> None:
        index = 1 - self._tab_bar.active if index is None else index
        self._tab_bar.activate(index)
        for at, rows in enumerate(self._lists):
            rows.display = at == index
        self.set_focus(self._lists[index])
        replay = self._replay
        blocks = list(words.summary(replay))
        notes = [styled(each, "dim") for each in words.remarks(replay)]
        if index and replay.retries:
            blocks = list(words.retries_blocks(replay.retries))
            notes = [styled(each, "fail") for each in words.gaps(replay)]
        self._summary.show(lambda width: [*as_pane(blocks, width), *notes])

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        self.app.push_screen(_OldAndNewScreen(message.row_list))

    def action_back(self) -> None:
        self.dismiss()


class _OldAndNewScreen(Screen[None]):
    AUTO_FOCUS = "TextView"
    BINDINGS = [
        BACK,
        Binding("n", "step(1)", "Next change", id="history.next_change"),
        Binding("N", "step(-1)", "Previous change", id="history.previous_change"),
    ]
    DEFAULT_CSS = "_OldAndNewScreen TextView { height: 1fr; padding: 0 1; }"

    def __init__(self, rows: RowList[Any]) -> None:
        super().__init__()
        self._rows, self._title, self._text = rows, TitleBar(), TextView()

    def compose(self) -> ComposeResult:
        yield from (self._title, self._text, KeyBar())

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, by: int) -> None:
        rows = self._rows
        rows.move_to(max(min(rows.cursor + by, len(rows.items) - 1), 0))
        item = rows.items[rows.cursor]
        place = styled(f"{rows.cursor + 1}/{len(rows.items)}", "dim")
        self._title.show(msg("replay"), words.place_of(item.turn), status=place)
        layout = _replies(item) if isinstance(item, Change) else _playings(item)
        self._text.show(layout, from_top=True)

    def action_back(self) -> None:
        self.dismiss()


def _change_cells(change: Change) -> list[Text]:
    return [
        words.shift_text(change),
        change.turn.session.label,
        str(change.turn.number),
        str(change.step.attempt),
        listed(part.words for part in change.parts),
        words.said_in(change),
    ]


def _retry_cells(tried: TriedTurn) -> list[Text]:
    now = words.ending_text(tried.after[0])
    if len(tried.after) > 1:
        now = msg(
            "{silent}/{seeds} silent, {given_up} gave up",
            seeds=len(tried.after),
            silent=sum(bool(each.turn.silent_correction) for each in tried.after),
            given_up=sum(bool(each.turn.give_up) for each in tried.after),
        )
    session = tried.turn.session.label
    return [session, session, str(tried.turn.number), words.ending_text(tried.before), now]


def _pair(left: Sequence[Paragraph], right: Sequence[Paragraph], width: int) -> Sequence[Text]:
    return beside(wrap_all(left, half_of(width)), wrap_all(right, half_of(width)), width=width)


def _replies(change: Change) -> Layout:
    """The fields that changed, then the others that hold anything."""
    request = change.step.request
    old, new = (
        {} if isinstance(each, Failed) else fields_of(each)
        for each in (change.step.reply, change.new)
    )
    rest = [name for name in old if name not in change.fields and (old[name] or name == "allowed")]
    attempt = msg("attempt {number}", number=change.step.attempt)

    def layout(width: int) -> Iterator[Paragraph]:
        yield styled(dotted([attempt, change.shift and change.shift.words]), "bold")
        yield Hanging(styled(f"{request.get('speaker')}: ", "primary"), _speech(request))
        yield ""
        yield from _pair([styled(msg("Recorded"), "bold")], [styled(msg("Now"), "bold")], width)
        for name, (was, now) in change.fields.items():
            yield from _pair(_field(name, was, now), _field(name, now, was), width)
        for name in rest:
            sides = (
                _field(name, each[name], each[name], "dim") if name in each else []
                for each in (old, new)
            )
            yield from _pair(next(sides), next(sides), width)

    return layout


def _field(name: str, value: Any, other: Any, tone: str = "accent bold") -> list[Paragraph]:
    """Lines that the other side lacks are marked."""
    lines, others = _lines(value), _lines(other)
    marked = [styled(line, "dim" if line in others else "warn") for line in lines]
    if len(marked) == 1:
        return [[*styled(f"{name}: ", tone), *marked[0]]]
    return [styled(f"{name}:", tone), *(Hanging("  ", line) for line in marked)]


def _lines(value: Any) -> list[Words]:
    texts = (str(words.value_text(each)) for each in as_list(value) or [value])
    return [line for text in texts for line in text.split("\n")]


def _playings(tried: TriedTurn) -> Layout:
    def layout(width: int) -> Iterator[Paragraph]:
        for number, playing in enumerate(tried.after, 1):
            recorded = _attempts(msg("Recorded"), tried.before) if number == 1 else []
            title = msg("Now, seed {number} of {seeds}", number=number, seeds=len(tried.after))
            yield from _pair(recorded, [*_attempts(title, playing), ""], width)

    return layout


def _attempts(title: Words, playing: Playing) -> list[Paragraph]:
    lines: list[Paragraph] = [styled(title, "bold"), styled(words.ending_text(playing), "accent")]
    for number, (request, reply) in enumerate(playing.attempts, 1):
        lines.append(Hanging(styled(f"{number}. ", "primary"), _speech(request)))
        cards = [*as_list(reply.get("guidance_cards")), *as_list(reply.get("fact_cards"))]
        lines += [Hanging("   ", styled(line, "dim")) for line in (_lines(cards) if cards else ())]
    return lines


def _speech(request: dict[str, Any]) -> str:
    output = str(request.get("raw_output") or "")
    return split_reply(output).speech or output
