"""How a turn looks in a list."""

import re

from hakotui.errors import InputError
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.tui.styled import Span, toned

_ACTION = re.compile(r"(\*[^*\n]+\*)")


def outcome_mark(outcome: Outcome) -> tuple[str, str, str]:
    """A symbol, a word and a tone for the worst thing that happened in a turn."""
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
    parts = _ACTION.split(speech)
    return [
        (part, "accent italic" if index % 2 else "") for index, part in enumerate(parts) if part
    ]


def speaker_text(row: Row) -> list[Span]:
    return toned(row.speaker or "?", "secondary" if row.number % 2 else "primary")


def outcome_text(row: Row) -> list[Span]:
    symbol, word, tone = outcome_mark(row.outcome)
    return toned(f"{symbol} {word}", tone)


def speech_preview(run: Run, row: Row) -> list[Span]:
    try:
        turn = run.turn(row)
    except InputError as error:
        return toned(f"({error.problem})", "dim")
    speech = turn.speech or turn.raw_output
    if not speech:
        return toned("(no text logged)", "dim")
    # With the GM off nothing parses the output, so the speech still has its Thought in front.
    return speech_spans(speech[:2000].rpartition("Output:")[2].strip()[:300] or speech[:300])
