"""The texts of a turn that a query reads."""

import re
from typing import cast

from hakotui.base.messages import msg
from hakotui.runs.attempts import ACTION_MARKER
from hakotui.runs.flags import Spans
from hakotui.runs.run import Run
from hakotui.runs.turn import Turn

# The kinds of text that an excerpt can be from.
TEXT_KINDS = {
    "speech": msg("speech"),
    "thought": msg("thought"),
    "first try": msg("first try"),
    "raw output": msg("raw output"),
    "card": msg("card"),
    "attempt": msg("attempt"),
    "note": msg("note"),
}
# Dialogue logs put an action in brackets that open a line or follow a quotation.
_BRACKETED = re.compile(r"(?:^|」\s?)[(（]([^()（）\n]{1,200})[)）]", re.MULTILINE)


def has_text(run: Run) -> bool:
    return any(row.preview_hash is not None for row in run.rows)


def searched_texts(turn: Turn) -> dict[str, str]:
    """Each text that words are looked for in, with what it is. The final speech comes first."""
    texts = {turn.speech: "speech"}
    texts.setdefault(turn.parsed_thought, "thought")
    texts.setdefault(turn.raw_speech, "first try")
    texts.setdefault(turn.raw_output, "raw output")
    for card in cards_of(turn):
        texts.setdefault(card, "card")
    for attempt in turn.attempts or ():
        for text in (attempt.speech, attempt.thought):
            texts.setdefault(text, "attempt")
    texts.pop(None, None)
    texts.pop("", None)
    return cast(dict[str, str], texts)


def all_text(turn: Turn) -> str:
    """The raw output mostly holds the speech and thought, which need not be read twice."""
    raw = turn.raw_output or ""
    return "\n".join([raw, *[text for text in searched_texts(turn) if text not in raw]])


def cards_of(turn: Turn) -> list[str]:
    """Of every attempt."""
    cards = turn.cards
    for attempt in turn.attempts or ():
        cards += attempt.guidance_cards
    return cards


def action_spans(speech: str) -> Spans:
    """Without the marks around each action."""
    found = (*ACTION_MARKER.finditer(speech), *_BRACKETED.finditer(speech))
    return sorted(each.span(1) for each in found)
