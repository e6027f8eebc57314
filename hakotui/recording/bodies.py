"""The bodies of a step and of the GM's reply, as read from a recording."""

from typing import Any

import msgspec

from hakotui.base.values import as_list, as_mapping
from hakotui.recording.runner import NO_BREAK, Amount, Count, Name, Whole

_Scalar = str | bool | Whole | float | None
_Shallow = _Scalar | list[_Scalar] | dict[str, _Scalar]  # deeper values need the nesting check


class Step(msgspec.Struct, gc=False):
    """The world is most of a step and is seldom needed, so it stays JSON."""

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


class Reply(msgspec.Struct, gc=False):
    """The fields that the runner reads, with what it takes for those that are absent."""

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


def unchecked_step(body: Any) -> Step:
    """From any JSON. Its turn number and speaker keep whatever types they have.

    Raises `ValueError` if it names no session.
    """
    fields = as_mapping(body)
    if not _text(fields.get("session_id")):
        raise ValueError("a step request names no session, or its body was not JSON")
    world = msgspec.Raw(msgspec.json.encode(fields.get("world_state")))
    number: Any = fields.get("turn_number")
    output = _text(fields.get("raw_output"))
    return Step(fields["session_id"], number, fields.get("speaker"), output, world)


def unchecked_reply(body: Any) -> Reply | None:
    """From any JSON; `None` without `allowed`. Only the cards and `parsed` get their types."""
    fields = as_mapping(body)
    if not isinstance(fields.get("allowed"), bool):
        return None
    reply = Reply(**{name: fields[name] for name in Reply.__struct_fields__ if name in fields})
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


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _texts(values: Any) -> list[str]:
    listed = [values] if isinstance(values, str) else as_list(values)
    return [value for value in listed if _text(value)]
