"""A turn's Thought and speech, also where the log has only the model's whole reply."""

import re
from typing import NamedTuple

from hakotui.runs.turn import Turn

_THOUGHT_LABEL = re.compile(r"\s*\**Thought\**\s*[:：]\**", re.IGNORECASE)
_OUTPUT_LABEL = re.compile(r"\*{0,2}Output\*{0,2} ?[:：](?:\*\*)?", re.IGNORECASE)
_LETTER_OR_EMOJI = re.compile(r"[^\W_]|[\u2600-\u27bf\ud800-\udfff\ufffd-\U0010ffff]")


class Said(NamedTuple):
    """Either part is empty if the turn has none, or its preview ends before it."""

    thought: str
    speech: str


def said(turn: Turn) -> Said:
    """As the GM parsed it; a turn that no GM saw is split at its labels here."""
    text = turn.final_speech or turn.parsed_speech
    if text and turn.parsed_thought:
        return Said(turn.parsed_thought, text)
    split = split_reply(text or turn.raw_output or "", is_preview=turn.text_cut)
    return Said(turn.parsed_thought or split.thought, split.speech)


def is_silent(turn: Turn) -> bool:
    """Whether the reply is empty, or holds only punctuation or a Thought.

    Text that the log did not keep is not silence.
    """
    speech = turn.final_speech or turn.parsed_speech or turn.raw_output
    if not speech:
        return is_text_whole(turn)
    if "hought" in speech[:20]:  # without an `Output:`, the runner logs the whole reply as speech
        speech = split_reply(speech).speech
    return not (_LETTER_OR_EMOJI.search(speech) or turn.text_cut)


def is_text_whole(turn: Turn) -> bool:
    """Whether a turn with no speech had none, rather than a log that did not keep it."""
    texts = (turn.final_speech, turn.parsed_speech, turn.raw_output)
    return not turn.text_cut and texts != (None, None, None)


def split_reply(reply: str, *, is_preview: bool = False) -> Said:
    """Splits `Thought: … Output: …`. A reply with neither label is all speech."""
    if ":" not in reply and "：" not in reply:
        return Said("", reply)
    opening = _THOUGHT_LABEL.match(reply)
    start = opening.end() if opening else 0
    if output := _OUTPUT_LABEL.search(reply, start):
        before = reply[start : output.start()]
        # Without the first label, the second must start a line: a prompt may end in `Thought:`.
        if opening or not before.rpartition("\n")[2].strip():
            return Said(before.strip(), reply[output.end() :].strip())
    if not opening:
        return Said("", reply)
    thought, _, rest = reply[start:].strip().partition("\n")
    # After the Thought, a preview may hold just the first letters of the second label.
    is_part_of_label = is_preview and "Output".startswith(rest.strip())
    return Said(thought.strip(), "" if is_part_of_label else rest.strip())
