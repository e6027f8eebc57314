"""One turn, in full. A field that was never logged is `None`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hakotui.recording.llm_bodies import LlmCall
from hakotui.runner.turn_record import TurnRecord

PREVIEW_LENGTH = 50  # the CSV cuts each text here
INTERNAL_FIELDS = ("text_cut", "attempts", "bad_values")  # never read from a log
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
    rejection: str | None = None  # why a dialogue log's checker turned it down
    llm: LlmCall | None = None  # the call that wrote it, if that was recorded


class BadValue(NamedTuple):
    """A field that could not be read, and so is unknown."""

    field: str
    problem: str


class Turn(TurnRecord, kw_only=True, gc=False):
    """A record, and what was learnt in reading it."""

    text_cut: bool = False  # the text is the CSV's 50-character preview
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
