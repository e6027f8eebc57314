"""How a turn looks on screen, and a list of turns whose text is read off the screen's thread."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hakotui.analysis.flag_evidence import evidence
from hakotui.base.errors import InputError
from hakotui.language.folding import find_folded
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    both_ends_of,
    highlighted,
    joined,
    styled,
)
from hakotui.runs.dialogue.flags import Evidence
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList

FLAG = "⚑"
ACTION_TONE = "accent italic"
_EVIDENCE_TONE = "fail underline"
# Between asterisks; or in brackets that open a line or follow a quotation, as in dialogue logs.
_ACTION = re.compile(
    r"(\*[^*\n]{1,500}\*|(?:^|(?<=」)|(?<=」\s))[(（][^()（）\n]{1,200}[)）])", re.MULTILINE
)


@dataclass(frozen=True)
class ShownTurn:
    turn: Turn
    thought: str
    speech: str
    evidence: Sequence[Evidence] = ()

    def speech_spans(self, searched: Sequence[str] = ()) -> list[Span]:
        """Empty if no speech was logged."""
        spans = speech_spans(self.speech)
        if ranges := [span for each in self.evidence for span in each.spans]:
            spans = highlighted(spans, ranges, _EVIDENCE_TONE)
        return with_matches(spans, searched)

    def flag_lines(self) -> list[Paragraph]:
        return [
            Hanging(
                styled(f"{FLAG} ", "fail"), [(each.flag, "fail"), (f": {each.sentence}", "dim")]
            )
            for each in self.evidence
        ]


def read_turn(run: Run, row: Row) -> ShownTurn:
    """Reads the disk, and may raise `InputError`."""
    turn = run.turn(row)
    text = said(turn)
    found = evidence(run, row, turn) if row.outcome.flags else ()
    return ShownTurn(turn, text.thought, text.speech, found)


def speech_spans(speech: str) -> list[Span]:
    """Actions are set off from what is said."""
    parts = _ACTION.split(speech)
    return [(part, ACTION_TONE if index % 2 else "") for index, part in enumerate(parts) if part]


def thought_spans(thought: str, searched: Sequence[str] = ()) -> list[Span]:
    return with_matches(styled(thought, "dim italic"), searched)


def with_matches(spans: list[Span], searched: Sequence[str]) -> list[Span]:
    if not searched:
        return spans
    return highlighted(spans, find_folded("".join(text for text, _ in spans), searched), "reverse")


def speaker_tone(run: Run, row: Row) -> str:
    """Whoever opens the run keeps one colour throughout, and the others have the second."""
    opener = run.rows[0] if run.rows else row
    return "primary" if row.speaker == opener.speaker else "secondary"


COLUMNS = (
    *(Column("", 21, needs=96, shorten=both_ends_of), Column("", 12, until=96)),
    *(Column("", 4, right=True), Column("", 5), Column("", 9), Column("")),
)
LEGEND = (
    ("✗ ⊘", "GIVE_UP or a GM crash; denied"),
    ("↻ !", "Retried; ended still blocked"),
    ("≠ ?", "Format break; the LLM call failed"),
    ("… ✎", "In progress; has a note"),
    (FLAG, "A dialogue flag; its evidence is underlined"),
)
_PREVIEW_LENGTH = 300
_UNSETTLED = {
    "pending": ("…", "waiting", "accent"),
    "crash": ("✗", "crash", "fail"),
    "schema": ("✗", "schema", "fail"),
    "abandoned": ("…", "cut off", "warn"),
}


def outcome_mark(outcome: Outcome) -> tuple[str, str, str]:
    """A symbol, a word and a tone for the worst thing that happened in a turn."""
    if outcome.unsettled:
        return _UNSETTLED[outcome.unsettled]
    if outcome.give_up:
        return "✗", "GIVE_UP", "fail"
    if outcome.allowed is False:
        return "⊘", "denied", "fail"
    if outcome.still_blocked:
        return "!", "blocked", "warn"
    if outcome.format_break:
        return "≠", "format", "accent"
    if outcome.retried:
        return "↻", "retry", "warn"
    if outcome.llm_fallback:
        return "?", "LLM err", "warn"
    return "·", "", "dim"


def cells(run: Run, row: Row, preview: Text, *, has_note: bool = False) -> list[Text]:
    """One for each of `COLUMNS`."""
    symbol, word, tone = outcome_mark(row.outcome)
    session = row.session
    flags = " ".join(f"{FLAG}{name}" for name in row.outcome.flags)
    brief = f"{session.condition or ''}#{session.seed} {session.scenario}"
    return [
        styled(session.label, "dim"),
        styled(session.label if session.seed is None else brief, "dim"),
        [("✎" if has_note else "", "accent"), (str(row.number), "")],
        styled(row.speaker or "?", speaker_tone(run, row)),
        styled(f"{symbol} {word}", tone),
        joined([styled(flags, "fail") if flags else "", preview]),
    ]


def read_preview(run: Run, row: Row) -> list[Span]:
    """The start of the turn's speech. Reads the disk, and may raise `InputError`."""
    shown = read_turn(run, row)
    start = replace(shown, speech=shown.speech[:_PREVIEW_LENGTH]).speech_spans()
    thought = thought_spans(shown.thought[:_PREVIEW_LENGTH]) if shown.thought else None
    return start or thought or styled("(no text logged)", "dim")


_READ_AHEAD = 3  # rows on either side of a painted one, so that scrolling shows no blanks


class TurnList(RowList[Row]):
    def __init__(self, *, id: str, has_note: Callable[[Row], object] = lambda _: False) -> None:
        super().__init__(COLUMNS, self._cells_of, lambda row: row.key, empty="No turns.", id=id)
        self._run: Run | None = None
        self._has_note = has_note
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
        has_note = bool(self._has_note(row))
        if not self._previews.is_current(row.key, row):
            self._drawn_waiting.add(row)
        return cells(self._run, row, self._preview_of(row), has_note=has_note)

    def _preview_of(self, row: Row) -> Text:
        assert self._run is not None
        load = partial(read_preview, self._run, row)
        preview = self._previews.get(row.key, load, version=row)
        if isinstance(preview, InputError):
            return styled(f"({preview.problem})", "dim")
        return preview or styled("…", "dim")
