"""One turn in full, and what was said in it. A field that was never logged is `None`."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hakotui.base.messages import Message
from hakotui.recording.llm_bodies import LlmCall
from hakotui.recording.runner import TurnRecord

PREVIEW_LENGTH = 50  # the CSV cuts each text here
INTERNAL_FIELDS = ("text_cut", "is_passage", "attempts", "bad_values")  # never read from a log
# The GM's answer to a turn, and what the runner made of it. Ids and timings are no part of it.
GM_ANSWER_FIELDS = (
    *("allowed", "denied_reason", "hard_deny", "move_validity", "stall_score", "world_delta"),
    *("action_intents", "raw_action_intents", "final_action_intents", "injection_trigger"),
    *("fact_cards", "guidance_cards", "suggest_retry", "give_up", "silent_correction"),
    *("preflight_triggered", "preflight_retry_suggested", "preflight_retry_executed"),
    *("retry_steps", "total_generation_calls", "format_break_type", "repair_method", "repaired"),
    *("repair_steps", "repaired_output", "parser_error", "resolution_method", "resolved_target"),
    *("marker_targets_before", "marker_targets_after", "invented_objects"),
    *("blocked_target_before", "blocked_target_after"),
)


@dataclass(frozen=True)
class Attempt:
    """One try at a turn, and the GM's reply to it."""

    speech: str | None = None
    thought: str | None = None
    intents: list[str] = field(default_factory=list)
    intent_targets: list[str] = field(default_factory=list)  # only a recording has them
    guidance_cards: list[str] = field(default_factory=list)
    fact_cards: list[str] = field(default_factory=list)
    denied_reason: str | None = None
    blocked_target: str | None = None
    rejection: str | None = None  # why a dialogue log's checker turned it down; may be empty
    llm: LlmCall | None = None  # the call that wrote it, if that was recorded


class BadValue(NamedTuple):
    """A field that could not be read, and so is unknown."""

    field: str
    problem: Message


class Turn(TurnRecord, kw_only=True, gc=False):
    """A record, and what was learnt in reading it."""

    text_cut: bool = False  # the text is the CSV's 50-character preview
    is_passage: bool = False  # of a report, in which `Output:` is only a word
    attempts: list[Attempt] | None = None  # from a recording
    bad_values: tuple[BadValue, ...] = ()

    @property
    def speech(self) -> str | None:
        return self.final_speech or self.parsed_speech

    @property
    def intents(self) -> list[str] | None:
        return self.final_action_intents or self.action_intents

    @property
    def cards(self) -> list[str]:
        return [*(self.guidance_cards or ()), *(self.fact_cards or ())]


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
    if text and (turn.parsed_thought or turn.is_passage):
        return Said(turn.parsed_thought or "", text)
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
