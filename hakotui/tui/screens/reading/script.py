"""Turns laid out as a scrolling script, with what the GM made of each between them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TypeVar

from textual.binding import Binding
from textual.widget import Widget

from hakotui.base.errors import InputError
from hakotui.report import turn as turn_text
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    fit,
    styled,
    width_of,
    wrap,
    wrap_all,
)
from hakotui.runs.attempts import Block, steps_of
from hakotui.runs.cards import parse_card
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn
from hakotui.tui.screens.turns.bindings import turn_key
from hakotui.tui.screens.turns.detail import TurnDetail
from hakotui.tui.widgets.block_list import BlockList
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.turns import (
    ACTION_TONE,
    ShownTurn,
    outcome_mark,
    read_turn,
    speaker_tone,
    thought_spans,
)


def has_trace(row: Row) -> bool:
    """Whether there is more to the turn than its lines say."""
    outcome = row.outcome
    stopped = outcome.give_up or outcome.still_blocked or outcome.allowed is False
    return bool(stopped or outcome.retried or outcome.format_break)


def ruling_lines(run: Run, row: Row, turn: Turn, *, is_unfolded: bool) -> list[Paragraph]:
    """Blocks, retries and format breaks; the last line says that they unfold."""
    outcome, steps = row.outcome, steps_of(turn)
    blocks: dict[str | None, str] = {}  # one for each thing that was blocked
    for block in filter(None, (step.block for step in steps)):
        blocks.setdefault(block.target or block.code, _block_text(block))
    lines: list[tuple[str, str, str]] = []
    if outcome.format_break:
        lines.append(("≠", f"format break: {turn_text.format_break_text(turn)}", "accent"))
    if outcome.unsettled or len(steps) > 1 or steps[-1].block or outcome.give_up:
        symbol, _, tone = outcome_mark(outcome)
        if symbol == "≠":
            symbol, tone = "↻", "warn"
        ending = turn_text.ending_text(run, row, turn)
        lines.append((symbol, " → ".join([*filter(None, blocks.values()), ending]), tone))
    paragraphs: list[Paragraph] = []
    for number, (symbol, text, tone) in enumerate(lines, 1):
        body = styled(text, "dim")
        if number == len(lines) and has_trace(row):
            inside = f"{len(steps)} attempts" if len(steps) > 1 else "trace"
            body.append((f"  {'▾' if is_unfolded else '▸'} {inside}", tone))
        paragraphs.append(Hanging(styled(f"{symbol} ", f"{tone} bold"), body))
    return paragraphs


def _block_text(block: Block) -> str:
    """Empty if the log kept neither its reason nor its target."""
    if block.rejection:
        return f"rejected by {block.code}" if block.code else block.summary
    if block.code and block.target:
        return block.summary
    if block.target:
        return f"blocked on 「{block.target}」" + (" (inferred)" if block.inferred else "")
    return block.code or ""


def remark_lines(row: Row, turn: Turn, *, with_cards: bool) -> Iterator[Paragraph]:
    """Changes to the world, facts that the GM gave, and what it noticed."""
    outcome = row.outcome
    if outcome.llm_fallback:
        yield _line("?", "the LLM call failed; this is the runner's fixed apology", "warn")
    for change in turn.world_delta or ():
        yield _line("→", _change_text(change), "primary")
    for text in (turn.fact_cards or ()) if with_cards else ():
        # The line above has the block; and some GMs put a GIVE_UP card on every turn.
        if parse_card(text).kind not in ("block", "give_up"):
            yield _line("◇", text, "primary")
    if outcome.stalled:
        yield _line("!", f"stalled ({turn.stall_score})", "warn")
    if outcome.violation_raw or outcome.violation_final:
        yield _line("!", "wrong form of address", "warn")


def judge_lines(run: Run, session: Session) -> Iterator[Text]:
    """What a dialogue log itself reports of the conversation."""
    report = next((each for each in run.info.reports if each.session_id == session.id), None)
    if report is None:
        return
    if report.failure:
        yield styled(f"It failed: {report.failure}", "fail")
    if scores := " · ".join(f"{name} {score:.2f}" for name, score in report.scores.items()):
        yield styled(f"Judge: {scores}", "dim")
    if report.scores_void:
        yield styled(f"Judge: no score counts, since {report.scores_void}", "warn")
    if issues := report.notes.get("issues"):
        yield styled(f"Issues: {' / '.join(issues)}", "dim")


def _line(symbol: str, text: str, tone: str) -> Hanging:
    return Hanging(styled(f"{symbol} ", tone), styled(text, "dim"))


def _change_text(change: dict[str, object]) -> str:
    """A JSON Patch operation, in words where it is a move or something picked up."""
    path, value = str(change.get("path", "")).strip("/").split("/"), change.get("value")
    match change.get("op"), path:
        case "replace" | "add", ["characters", who, "location"]:
            return f"{who} moves to {value}"
        case "add", ["characters", who, "holding", _]:
            return f"{who} takes {value}"
        case "replace" | "add", ["props", thing, "location"]:
            return f"{thing} is now at {value}"
        case "replace", _:
            return f"{' '.join(path)} = {value}"
    return " ".join(map(str, change.values()))


Lines = list[list[Span]]
_PREVIEW_MARK = "[…]"
LEGEND = (
    (_PREVIEW_MARK, "The log keeps only the first 50 characters"),
    ("»", "The turn matches the search"),
    ("▸ ▾", "A trace that Enter unfolds; unfolded"),
    ("→ ◇", "The world changed; the GM gave a fact"),
)
_NUMBER_WIDTH, _SPEAKER_WIDTH = 5, 7
_NARROWEST_FOR_MARGIN = 56  # below this the speaker has a line of its own
_KEPT = 300


@dataclass
class Folding:
    """What is shown of the turns. Two views of a script may share one."""

    shows_thoughts: bool = True
    unfolded: set[Hashable] = field(default_factory=set)  # by `Row.key`


class Script:
    """Reads the turns off the screen's thread, and keeps the latest layouts."""

    def __init__(
        self,
        owner: Widget,
        on_loaded: Callable[[], object],
        folding: Folding,
        apology_words: Sequence[str],
    ) -> None:
        self._turns = Loader[ShownTurn](owner, on_loaded, keep=_KEPT)
        self._folding, self._apology_words = folding, apology_words
        self._laid_out: dict[Hashable, tuple[ShownTurn, Lines]] = {}

    def read_ahead(self, run: Run, rows: Iterable[Row]) -> None:
        for row in rows:
            self._shown(run, row)

    def lines(
        self, run: Run, row: Row, width: int, searched: Sequence[str] = (), note: str | None = None
    ) -> Lines:
        shown = self._shown(run, row)
        if not isinstance(shown, ShownTurn):
            waiting = styled(shown.brief, "warn") if shown else styled("…", "dim")
            return _under_speaker(run, row, width, lambda room: wrap(waiting, room))
        is_unfolded = row.key in self._folding.unfolded
        key = (row, width, self._folding.shows_thoughts, is_unfolded, tuple(searched), note)
        if key not in self._laid_out or self._laid_out[key][0] is not shown:
            if len(self._laid_out) >= _KEPT:
                del self._laid_out[next(iter(self._laid_out))]
            body = partial(self._body, run, row, shown, searched, note)
            self._laid_out[key] = shown, _under_speaker(run, row, width, body)
        return self._laid_out[key][1]

    def _shown(self, run: Run, row: Row) -> ShownTurn | InputError | None:
        return self._turns.get((run.location, row.key), partial(read_turn, run, row), version=row)

    def _body(
        self,
        run: Run,
        row: Row,
        shown: ShownTurn,
        searched: Sequence[str],
        note: str | None,
        width: int,
    ) -> Lines:
        is_unfolded = row.key in self._folding.unfolded and has_trace(row)
        above = [
            *self._said(shown, searched),
            *shown.flag_lines(),
            *ruling_lines(run, row, shown.turn, is_unfolded=is_unfolded),
        ]
        lines = wrap_all(above, width)
        if is_unfolded:
            trace = TurnDetail(run, row, shown, self._apology_words, searched).trace()
            lines += [[("│ ", "dim"), *line] for line in wrap_all(trace, width - 2)]
        below = [*remark_lines(row, shown.turn, with_cards=not is_unfolded)]
        if note:
            below.append(Hanging(styled("✎ ", "accent bold"), styled(note, "accent")))
        return lines + wrap_all(below, width)

    def _said(self, shown: ShownTurn, searched: Sequence[str]) -> Lines:
        lines: Lines = []
        # A preview of an unparsed turn may end before the speech begins.
        thought = shown.thought.strip("()（） \n")
        if thought and (self._folding.shows_thoughts or not shown.speech):
            lines.append([("(", "dim"), *thought_spans(thought, searched), (")", "dim")])
        lines += _actions_apart(shown.speech_spans(searched))
        if lines and shown.turn.text_cut:
            lines[-1].append((f" {_PREVIEW_MARK}", "dim"))
        elif not shown.speech:
            lines.append(styled("no speech logged", "dim"))
        return lines


def rule(title: str, remark: str, width: int, tone: str = "bold") -> list[Span]:
    """`── title ─────── remark ──`, across the width."""
    left = [("── ", "dim"), (title, tone), (" ", "")]
    right = styled(f" {remark} ──" if remark else "", "dim")
    line = styled("─" * (width - width_of(left) - width_of(right)), "dim")
    return fit([*left, *line, *right], width)


def _actions_apart(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """A paragraph for each action, and for each stretch of speech between them."""
    for _, stretch in groupby(spans, lambda span: ACTION_TONE in span[1]):
        parts = list(stretch)
        parts[0] = (parts[0][0].lstrip(), parts[0][1])
        parts[-1] = (parts[-1][0].rstrip(), parts[-1][1])
        if any(text for text, _ in parts):
            yield parts


def _under_speaker(run: Run, row: Row, width: int, body: Callable[[int], Lines]) -> Lines:
    """`body` lays the turn out for the room that the speaker's name leaves."""
    number = fit(styled(f"{row.number} ", "dim"), _NUMBER_WIDTH, right=True)
    name = styled(row.speaker or "?", f"{speaker_tone(run, row)} bold")
    if width < _NARROWEST_FOR_MARGIN or width_of(name) >= _SPEAKER_WIDTH:
        indent = 1 if width < _NARROWEST_FOR_MARGIN else _NUMBER_WIDTH + _SPEAKER_WIDTH
        title = fit([*name, (f" {row.number}", "dim")] if indent == 1 else [*number, *name], width)
        return [title, *([(" " * indent, ""), *line] for line in body(width - indent))]
    margin = _NUMBER_WIDTH + _SPEAKER_WIDTH
    first, *rest = body(width - margin)
    label = [*number, *fit(name, _SPEAKER_WIDTH)]
    return [[*label, *first], *([(" " * margin, ""), *line] for line in rest)]


Item = TypeVar("Item")


class ScriptList(BlockList[Item], inherit_bindings=False):
    """Enter is left to the screen, so that the key bar says what it does there."""

    BINDINGS = [each for each in RowList.BINDINGS if isinstance(each, Binding) and not each.show]


BINDINGS = [
    Binding(
        "enter,space",
        "unfold",
        "Unfold",
        tooltip="Unfold or fold the turn's retry trace",
        id="reading.unfold",
    ),
    Binding("o", "thoughts", "Thoughts", tooltip="Show or hide Thoughts", id="reading.thoughts"),
    Binding(
        "c",
        "beside",
        "Beside",
        tooltip="Read beside the same scenario and seed in another condition or run",
        id="reading.beside",
    ),
    turn_key("J", "scroll_lines(3)", "scroll_down", "Scroll down"),
    turn_key("K", "scroll_lines(-3)", "scroll_up", "Scroll up"),
]
