"""How a turn looks in a list."""

from dataclasses import replace

from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.shown_turn import FLAG, read_turn, speaker_tone, thought_spans
from hakotui.tui.widgets.styled_text import Span, Text, both_ends_of, joined, styled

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
