"""A turn's text as the screens show it: Thought apart from speech, with the flags' evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hakotui.language.folding import find_folded
from hakotui.review.flag_evidence import evidence
from hakotui.runs.dialogue.flags import Evidence
from hakotui.runs.dialogue.speech import said
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, Span, highlighted, styled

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
