"""How a turn looks on screen: its text and marks, a list of turns, and the timeline."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from hakotui.analysis.flags import Evidence, evidence
from hakotui.analysis.query import Query
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import UNANNOTATED, Annotation
from hakotui.language.folding import find_folded, fold
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    both_ends_of,
    fit,
    highlighted,
    joined,
    spans_of,
    styled,
    width_of,
)
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Line, StyledView

FLAG = "⚑"
ACTION_TONE = "accent italic"
_EVIDENCE_TONE = "fail underline"
# Between asterisks; or in brackets that open a line or follow a quotation, as in dialogue logs.
_ACTION = re.compile(
    r"(\*[^*\n]{1,500}\*|(?:^|(?<=」)|(?<=」\s))[(（][^()（）\n]{1,200}[)）])", re.MULTILINE
)


_COLUMNS = (
    *(Column("", 21, needs=96, shorten=both_ends_of), Column("", 12, until=96)),
    *(Column("", 4, right=True), Column("", 5), Column("", 9), Column("")),
)
LEGEND = (
    ("✗ ⊘", msg("GIVE_UP or a GM crash; denied")),
    ("↻ !", msg("Retried; ended still blocked")),
    ("≠ ?", msg("Format break; the LLM call failed")),
    ("… ✎", msg("In progress; has a note")),
    (FLAG, msg("A flag; its evidence is underlined")),
    ("# +2", msg("A tag; two more flags or tags, which the turn's pane names")),
)
_PREVIEW_LENGTH = 300
_MARKS_WIDTH = 24  # at 80 columns this leaves the speech about as much
_UNSETTLED = {
    "pending": ("…", msg("waiting"), "accent"),
    "crash": ("✗", msg("crash"), "fail"),
    "schema": ("✗", msg("schema"), "fail"),
    "passage": ("¶", msg("text"), "dim"),
    "abandoned": ("…", msg("cut off"), "warn"),
}
_READ_AHEAD = 3  # rows on either side of a painted one, so that scrolling shows no blanks


@dataclass(frozen=True)
class ShownTurn:
    """A turn as read from the disk: what was finally thought and said, and why it is flagged."""

    turn: Turn
    thought: str
    speech: str
    evidence: Sequence[Evidence] = ()

    def speech_spans(self, searched: Query | None = None) -> list[Span]:
        """Empty if no speech was logged."""
        spans = speech_spans(self.speech)
        if ranges := [span for each in self.evidence for span in each.spans]:
            spans = highlighted(spans, ranges, _EVIDENCE_TONE)
        return with_matches(spans, searched, "speech")

    def thought_spans(
        self, searched: Query | None = None, thought: str | None = None
    ) -> list[Span]:
        """Of the final Thought, unless another is given."""
        text = styled(self.thought if thought is None else thought, "dim italic")
        return self.marked(text, searched, "thought")

    def marked(self, text: Text, searched: Query | None, kind: str) -> list[Span]:
        """Text beside the speech, with the evidence and the search's matches in it."""
        spans = list(spans_of(text))
        if ranges := self.evidence_in("".join(part for part, _ in spans)):
            spans = highlighted(spans, ranges, _EVIDENCE_TONE)
        return with_matches(spans, searched, kind)

    def evidence_in(self, text: str) -> list[tuple[int, int]]:
        quotes = [fold(quote) for each in self.evidence for quote in each.quotes if quote]
        return find_folded(text, quotes) if quotes else []

    def flag_lines(self) -> list[Paragraph]:
        return [
            Hanging(
                styled(f"{FLAG} ", "fail"),
                joined([styled(each.flag, "fail"), styled(each.sentence, "dim")], ": "),
            )
            for each in self.evidence
        ]


def read_turn(run: Run, row: Row) -> ShownTurn:
    """Reads the disk, and may raise `InputError`."""
    turn = run.turn(row)
    text = said(turn)
    return ShownTurn(turn, text.thought, text.speech, evidence(run, row, turn))


def turn_version(run: Run, row: Row) -> Hashable:
    """Changes whenever `read_turn` would give something else: a flag may be answered late."""
    return row, *(run.flags[name] for name in run.flags_of(row))


def speech_spans(speech: str) -> list[Span]:
    """Actions are set off from what is said."""
    parts = _ACTION.split(speech)
    return [(part, ACTION_TONE if index % 2 else "") for index, part in enumerate(parts) if part]


def with_matches(spans: list[Span], searched: Query | None, kind: str) -> list[Span]:
    """`kind` is that of the text, so that `speech:` marks nothing in a Thought."""
    if searched is None:
        return spans
    try:
        ranges = searched.spans("".join(text for text, _ in spans), kind)
    except InputError:  # a pattern that is too slow, of which the search itself tells
        return spans
    return highlighted(spans, ranges, "reverse") if ranges else spans


def speaker_tone(run: Run, row: Row) -> str:
    """Whoever opens the run keeps one colour throughout, and the others have the second."""
    opener = run.rows[0] if run.rows else row
    return "primary" if row.speaker == opener.speaker else "secondary"


def outcome_mark(outcome: Outcome) -> tuple[str, Words, str]:
    """A symbol, a word and a tone for the worst thing that happened in a turn."""
    if outcome.unsettled:
        return _UNSETTLED[outcome.unsettled]
    if outcome.give_up:
        return "✗", "GIVE_UP", "fail"
    if outcome.allowed is False:
        return "⊘", msg("denied"), "fail"
    if outcome.still_blocked:
        return "!", msg("blocked"), "warn"
    if outcome.format_break:
        return "≠", msg("format"), "accent"
    if outcome.retried:
        return "↻", msg("retry"), "warn"
    if outcome.llm_fallback:
        return "?", msg("LLM err"), "warn"
    return "·", "", "dim"


def marked(symbol: str, word: Words, tone: str) -> list[Span]:
    """A symbol and its word, in one tone."""
    return [(f"{symbol} {word}", tone)]


def _marks(flags: Sequence[str], tags: Sequence[str]) -> list[Span]:
    """Within `_MARKS_WIDTH`, of which the tags may take half from the flags."""
    tagged = _names("#", tags, "accent", _MARKS_WIDTH // 2 if flags else _MARKS_WIDTH)
    return joined([_names(FLAG, flags, "fail", _MARKS_WIDTH - width_of(tagged)), tagged])


def _names(sign: str, names: Sequence[str], tone: str, room: int) -> list[Span]:
    """As many as fit, then how many more there are."""
    for shown in range(len(names), 0, -1):
        text = styled(" ".join(sign + name for name in names[:shown]), tone)
        more = styled(f" +{len(names) - shown}", tone) if shown < len(names) else []
        if shown == 1 or width_of(text) + width_of(more) <= room:
            return [*fit(text, min(width_of(text), room - width_of(more))), *more]
    return []


def turn_cells(
    run: Run, row: Row, preview: Text, annotation: Annotation = UNANNOTATED
) -> list[Text]:
    """One for each of `_COLUMNS`."""
    symbol, word, tone = outcome_mark(row.outcome)
    session = row.session
    brief = f"{session.condition or ''}#{session.seed} {session.scenario}"
    return [
        styled(session.label, "dim"),
        styled(session.label if session.seed is None else brief, "dim"),
        [("✎" if annotation.note else "", "accent"), (str(row.number), "")],
        styled(row.speaker or "?", speaker_tone(run, row)),
        marked(symbol, word, tone),
        joined([_marks(run.flags_of(row), annotation.tags), preview]),
    ]


def read_preview(run: Run, row: Row) -> list[Span]:
    """The start of the turn's speech. Reads the disk, and may raise `InputError`."""
    shown = read_turn(run, row)
    start = replace(shown, speech=shown.speech[:_PREVIEW_LENGTH]).speech_spans()
    thought = shown.thought_spans(None, shown.thought[:_PREVIEW_LENGTH]) if shown.thought else None
    return start or thought or styled(msg("(no text logged)"), "dim")


class TurnList(RowList[Row]):
    def __init__(
        self, *, id: str, annotation_of: Callable[[Row], Annotation] = lambda _: UNANNOTATED
    ) -> None:
        super().__init__(
            _COLUMNS, self._cells_of, lambda row: row.key, empty=msg("No turns."), id=id
        )
        self._run: Run | None = None
        self._annotation_of = annotation_of
        self._previews = Loader[list[Span]](self, self._previews_loaded)
        self._drawn_waiting: set[Row] = set()  # drawn before their own preview had come

    def _previews_loaded(self) -> None:
        waiting, self._drawn_waiting = self._drawn_waiting, set()
        if waiting:
            self.redraw_where(waiting.__contains__)

    def show_turns(self, run: Run, rows: Sequence[Row], *, cursor: int | None = None) -> None:
        self._run = run
        self.show(rows, cursor=cursor)

    def move_to(self, index: int) -> None:
        super().move_to(index)
        for row in self.items[max(self.cursor - _READ_AHEAD, 0) : self.cursor + _READ_AHEAD + 1]:
            self._preview_of(row)

    def _cells_of(self, row: Row) -> list[Text]:
        assert self._run is not None
        if not self._previews.is_current(row.key, turn_version(self._run, row)):
            self._drawn_waiting.add(row)
        return turn_cells(self._run, row, self._preview_of(row), self._annotation_of(row))

    def _preview_of(self, row: Row) -> Text:
        assert self._run is not None
        load = partial(read_preview, self._run, row)
        preview = self._previews.get(row.key, load, turn_version(self._run, row))
        if isinstance(preview, InputError):
            return styled(msg("({problem})", problem=preview.problem), "dim")
        return preview or styled("…", "dim")


class Timeline(StyledView, can_focus=False):
    """One line with a mark for each turn around the cursor."""

    DEFAULT_CSS = "Timeline { height: 1; padding: 0 1; overflow-y: hidden; }"

    def __init__(self, tags_of: Callable[[Row], Sequence[str]] = lambda _: ()) -> None:
        super().__init__()
        self._tags_of = tags_of
        self._rows: Sequence[Row] = ()
        self._flags_of: Callable[[Row], Sequence[str]] = lambda _: ()
        self._cursor = 0
        self._drawn: dict[int, list[Span]] = {}  # by width

    def show(self, run: Run, rows: Sequence[Row], cursor: int) -> None:
        self._flags_of = run.flags_of
        self._rows, self._cursor, self._drawn = rows, cursor, {}
        self.repaint_changes()

    def line_at(self, y: int) -> Line:
        width = self.size.width
        if width not in self._drawn:
            stretches = groupby(self._cells(width), lambda cell: cell[1])
            self._drawn[width] = [("".join(s for s, _ in same), tone) for tone, same in stretches]
        return self._drawn[width], False

    def _cells(self, width: int) -> list[Span]:
        rows = self._rows
        cells: list[Span] = []
        at = 0
        # Half a line on either side of the cursor, or more on one side near an end.
        first = max(min(self._cursor - width // 2, len(rows) - width) - 1, 0)
        for index in range(first, min(first + width + 2, len(rows))):
            if cells and rows[index].session != rows[index - 1].session:
                cells.append((" ", ""))
            symbol, word, tone = outcome_mark(rows[index].outcome)
            if not word and self._tags_of(rows[index]):
                symbol, tone = "#", "accent"
            elif not word and self._flags_of(rows[index]):
                symbol, tone = FLAG, "fail"
            if index == self._cursor:
                at, tone = len(cells), f"{tone} reverse bold"
            cells.append((symbol, tone))
        start = max(min(at - width // 2, len(cells) - width), 0)
        return cells[start : start + width]
