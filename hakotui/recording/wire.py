"""A turn as it passed the recorder: its attempts, their bodies, and where their lines are."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from hakotui.base.errors import BadValueError
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_list, as_mapping
from hakotui.recording.llm_bodies import LlmCall
from hakotui.recording.runner import LLM_ERROR_OUTPUT, NO_BREAK, Amount, Count, Name, Whole
from hakotui.recording.runner_log import StartedSession

_Scalar = str | bool | Whole | float | None
_Shallow = _Scalar | list[_Scalar] | dict[str, _Scalar]  # deeper values need the nesting check

LineSpan = tuple[int, int]  # the offset and length of a line
Unsettled = Literal["pending", "crash", "schema", "abandoned"]


class StepRequest(msgspec.Struct, gc=False):
    """The body of a request to the GM. The world is large and seldom needed, so it stays JSON."""

    session_id: Name
    turn_number: Count
    speaker: Name | None = None
    raw_output: str | None = None
    world_state: msgspec.Raw = msgspec.Raw(b"null")


class Intent(msgspec.Struct, gc=False):
    intent: str
    target: str | None = None


class Parsed(msgspec.Struct, frozen=True, gc=False):
    thought: str | None = None
    speech: str | None = None
    action_intents: tuple[Intent, ...] = ()


class StepReply(msgspec.Struct, gc=False):
    """The fields of the GM's reply that the runner reads, with the runner's defaults."""

    allowed: bool
    denied_reason: Name | None = None
    world_delta: list[dict[str, _Shallow]] = []
    stall_score: Amount | None = 0.0
    fact_cards: list[str] = []
    guidance_cards: list[str] = []
    format_break_type: Name | None = NO_BREAK
    repair_method: Name | None = NO_BREAK
    repaired: bool | None = False
    repair_steps: Count | None = 0
    repaired_output: str | None = None
    suggest_retry: bool | None = False
    parsed: Parsed | None = None
    parser_error: str | None = None
    resolution_method: Name | None = None
    resolved_target: str | None = None
    hard_deny: bool | None = None


def unchecked_step(body: Any) -> StepRequest:
    """From any JSON. Its turn number and speaker keep whatever types they have.

    Raises `ValueError` if it names no session.
    """
    fields = as_mapping(body)
    if not _text(fields.get("session_id")):
        raise BadValueError(msg("a step request names no session, or its body was not JSON"))
    world = msgspec.Raw(msgspec.json.encode(fields.get("world_state")))
    number: Any = fields.get("turn_number")
    output = _text(fields.get("raw_output"))
    return StepRequest(fields["session_id"], number, fields.get("speaker"), output, world)


def unchecked_reply(body: Any) -> StepReply | None:
    """From any JSON; `None` without `allowed`. Only the cards and `parsed` get their types."""
    fields = as_mapping(body)
    if not isinstance(fields.get("allowed"), bool):
        return None
    reply = StepReply(
        **{name: fields[name] for name in StepReply.__struct_fields__ if name in fields}
    )
    reply.fact_cards, reply.guidance_cards = _texts(reply.fact_cards), _texts(reply.guidance_cards)
    parsed = as_mapping(reply.parsed)
    listed = [
        each if isinstance(each, dict) else {"intent": each}
        for each in as_list(parsed.get("action_intents"))
    ]
    intents = tuple(
        Intent(each["intent"], _text(each.get("target")))
        for each in listed
        if _text(each.get("intent"))
    )
    texts = _text(parsed.get("thought")), _text(parsed.get("speech"))
    reply.parsed = Parsed(*texts, intents) if parsed else None
    return reply


class WireCall(Struct, eq=False, gc=False):
    """One request to the LLM. Its texts are let go once its turn is counted."""

    request_place: LineSpan
    sent_at: float
    call: LlmCall
    answer_place: LineSpan | None = None
    is_claimed: bool = False  # by an attempt

    @property
    def output(self) -> str:
        """What the runner makes of the answer."""
        return LLM_ERROR_OUTPUT if self.call.failure else self.call.reply


class WireAttempt(Struct, gc=False):
    """One request to the GM (in A and B, to the LLM). Its bodies go once the turn is counted."""

    request_place: LineSpan
    sent_at: float
    llm_ms: float | None  # the gap before the request
    step: StepRequest | None
    answer_place: LineSpan | None = None  # of the response or the failure
    gm_ms: float | None = None
    reply: StepReply | None = None
    has_reply: bool = False
    call: WireCall | None = None


class WireTurn(Struct, eq=False, gc=False):
    """The requests of one turn, or the single request that resets a session."""

    session_id: str
    number: int
    speaker: str | None
    attempts: list[WireAttempt]
    is_reset: bool = False
    is_well_typed: bool = True  # if not, the values in its bodies are unchecked
    state: Unsettled | None = "pending"
    problem: Words | None = None  # why it did not settle
    left_after: float | None = None  # seconds that the runner waited before it hung up
    gm_off_session: StartedSession | None = None

    @property
    def parsed_speech(self) -> str | None:
        """Of the last attempt, if the GM parsed any."""
        reply = self.attempts[-1].reply
        return reply.parsed.speech if reply and reply.parsed else None


def milliseconds(seconds: float) -> float:
    """0 for a span that cannot be: clocks can be set, and a file can hold any number."""
    return seconds * 1000 if 0 <= seconds <= 1e9 else 0.0


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _texts(values: Any) -> list[str]:
    listed = [values] if isinstance(values, str) else as_list(values)
    return [value for value in listed if _text(value)]
