"""Turns laid out as a scrolling script, for the reading view and the side-by-side view."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TypeVar

from textual.binding import Binding
from textual.widget import Widget

from hakotui.analysis.query import Query
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import UNANNOTATED, Annotation
from hakotui.report.styled_text import (
    Hanging,
    Span,
    fit,
    styled,
    width_of,
    wrap,
    wrap_all,
)
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.reading.rulings import has_trace, remark_lines, ruling_lines
from hakotui.tui.screens.turn_base.detail import TurnDetail
from hakotui.tui.screens.turn_base.screen import turn_key
from hakotui.tui.widgets.block_list import BlockList
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.turns import (
    ACTION_TONE,
    ShownTurn,
    read_turn,
    speaker_tone,
    turn_version,
    with_matches,
)

Item = TypeVar("Item")
Lines = list[list[Span]]
_PREVIEW_MARK = "[…]"
LEGEND = (
    (_PREVIEW_MARK, msg("The log keeps only the first 50 characters")),
    ("»", msg("The turn matches the search")),
    ("▸ ▾", msg("A trace that Enter unfolds; unfolded")),
    ("→ ◇", msg("The world changed; the GM gave a fact")),
)
_NUMBER_WIDTH, _SPEAKER_WIDTH = 5, 7
_NARROWEST_FOR_MARGIN = 56  # below this the speaker has a line of its own
_KEPT = 300
BINDINGS = [
    Binding(
        "enter",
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
        self,
        run: Run,
        row: Row,
        width: int,
        searched: Query | None = None,
        annotation: Annotation = UNANNOTATED,
    ) -> Lines:
        shown = self._shown(run, row)
        if not isinstance(shown, ShownTurn):
            waiting = styled(shown.brief, "warn") if shown else styled("…", "dim")
            return _under_speaker(run, row, width, lambda room: wrap(waiting, room))
        is_unfolded = row.key in self._folding.unfolded
        key = (row, width, self._folding.shows_thoughts, is_unfolded, searched, annotation)
        if key not in self._laid_out or self._laid_out[key][0] is not shown:
            if len(self._laid_out) >= _KEPT:
                del self._laid_out[next(iter(self._laid_out))]
            body = partial(self._body, run, row, shown, searched, annotation)
            self._laid_out[key] = shown, _under_speaker(run, row, width, body)
        return self._laid_out[key][1]

    def _shown(self, run: Run, row: Row) -> ShownTurn | InputError | None:
        load = partial(read_turn, run, row)
        return self._turns.get((run.location, row.key), load, turn_version(run, row))

    def _body(
        self,
        run: Run,
        row: Row,
        shown: ShownTurn,
        searched: Query | None,
        annotation: Annotation,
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
        below = [*remark_lines(row, shown, searched, with_cards=not is_unfolded)]
        if annotation.note:
            note = with_matches(styled(annotation.note, "accent"), searched, "note")
            below.append(Hanging(styled("✎ ", "accent bold"), note))
        if annotation.tags:
            below.append(styled(annotation.tags_text, "accent"))
        return lines + wrap_all(below, width)

    def _said(self, shown: ShownTurn, searched: Query | None) -> Lines:
        lines: Lines = []
        # A preview of an unparsed turn may end before the speech begins.
        thought = shown.thought.strip("()（） \n")
        is_needed = not shown.speech or shown.evidence_in(thought)
        if thought and (self._folding.shows_thoughts or is_needed):
            lines.append([("(", "dim"), *shown.thought_spans(searched, thought), (")", "dim")])
        lines += _actions_apart(shown.speech_spans(searched))
        if lines and shown.turn.text_cut:
            lines[-1].append((f" {_PREVIEW_MARK}", "dim"))
        elif not shown.speech:
            lines.append(styled(msg("no speech logged"), "dim"))
        return lines


def rule(title: Words, remark: Words, width: int, tone: str = "bold") -> list[Span]:
    """`── title ─────── remark ──`, across the width."""
    left = [("── ", "dim"), *styled(title, tone), (" ", "")]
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


class ScriptList(BlockList[Item], inherit_bindings=False):
    """Enter is left to the screen, so that the key bar says what it does there."""

    BINDINGS = [each for each in RowList.BINDINGS if isinstance(each, Binding) and not each.show]
