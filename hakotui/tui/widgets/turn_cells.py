"""How a turn looks in a list."""

from hakotui.runs.attempts import ACTION_MARKER
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Span, Text, styled

COLUMNS = (
    *(Column("", 21, needs=96), Column("", 12, until=96)),
    *(Column("", 4, right=True), Column("", 5), Column("", 9), Column("")),
)
LEGEND = (
    ("✗ ⊘", "GIVE_UP or a GM crash; denied"),
    ("↻ !", "Retried; ended still blocked"),
    ("≠ ?", "Format break; the LLM call failed"),
    ("… ✎", "In progress; has a note"),
)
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


def speech_spans(speech: str) -> list[Span]:
    """Actions, which stand between asterisks, are set off from what is said."""
    parts = ACTION_MARKER.split(speech)
    return [
        (f"*{part}*", "accent italic") if index % 2 else (part, "")
        for index, part in enumerate(parts)
        if part
    ]


def cells(row: Row, preview: Text, *, has_note: bool = False) -> list[Text]:
    """One for each of `COLUMNS`."""
    symbol, word, tone = outcome_mark(row.outcome)
    session = row.session
    brief = f"{session.condition or ''}#{session.seed} {session.scenario}"
    return [
        styled(session.label, "dim"),
        styled(session.label if session.seed is None else brief, "dim"),
        [("✎" if has_note else "", "accent"), (str(row.number), "")],
        styled(row.speaker or "?", "secondary" if row.number % 2 else "primary"),
        styled(f"{symbol} {word}", tone),
        preview,
    ]


def read_preview(run: Run, row: Row) -> list[Span]:
    """The start of the turn's speech. Reads the disk, and may raise `InputError`."""
    turn = run.turn(row)
    speech = turn.speech or turn.raw_output
    if not speech:
        return styled("(no text logged)", "dim")
    # With the GM off nothing parses the output, so the speech still has its Thought in front.
    return speech_spans(speech[:2000].rpartition("Output:")[2].strip()[:300] or speech[:300])
