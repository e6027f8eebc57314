"""The GM's replies: which fields differ, which part of the GM sets each, and the turn they make."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from msgspec.structs import asdict

from hakotui.base.messages import Words, msg, msg_in
from hakotui.base.values import as_list, as_mapping
from hakotui.recording.rebuild import attempt_fields, is_retried, rebuild
from hakotui.recording.runner import GIVE_UP_MARK, NO_BREAK
from hakotui.recording.wire import WireAttempt, WireTurn, unchecked_reply, unchecked_step
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.turn import Attempt, Turn

Body = dict[str, Any]
Differences = dict[str, tuple[Any, Any]]  # each field's old and new value
FAILURE_FIELD = "failure"


@dataclass(frozen=True)
class Failed:
    """In place of a reply: an error's status, a timeout, or a body that the runner cannot use."""

    problem: Words
    status: int | None = None


Reply = Body | Failed


class Part(StrEnum):
    PARSER = "parser"
    PREFLIGHT = "preflight"
    JUDGE = "judge"
    STALL = "stall"
    OTHER = "other"

    @property
    def words(self) -> Words:
        return {
            Part.PARSER: msg("parser"),
            Part.PREFLIGHT: msg("preflight"),
            Part.JUDGE: msg_in("a part of the GM", "judge"),
            Part.STALL: msg_in("a part of the GM", "stall"),
            Part.OTHER: msg_in("a part of the GM", "other"),
        }[self]


_FIELDS_BY_PART = {
    Part.JUDGE: (
        *("allowed", "denied_reason", "hard_deny", "world_delta", "soft_correction"),
        *("resolution_method", "resolved_target", "normalized_action.apply_success"),
        *("normalized_action.fail_reason", "normalized_action.suggestion"),
    ),
    Part.PREFLIGHT: ("suggest_retry", "guidance_cards"),
    Part.PARSER: (
        *("parsed", "normalized_action", "format_break_type", "repair_method", "repaired"),
        *("repair_steps", "repaired_output", "repair_notes", "parser_error", "parse_attempts"),
    ),
    Part.STALL: ("stall_score",),
}
_PART_OF = {name: part for part, names in _FIELDS_BY_PART.items() for name in names}
# What the runner takes an absent field to be.
DEFAULTS: Body = {
    **{n: [] for n in ("world_delta", "fact_cards", "guidance_cards", "parsed.action_intents")},
    **dict.fromkeys(("format_break_type", "repair_method"), NO_BREAK),
    **dict.fromkeys(("suggest_retry", "repaired"), False),
    "repair_steps": 0,
    "stall_score": 0.0,
}
_ID_OR_TIMING = re.compile(
    r"(?:^|\.)(?:(?:session|request|trace)_id|timestamp|(?:latency|timing|elapsed)\w*|\w+_ms)(?:\.|$)"
)


def fields_of(reply: Body) -> Body:
    """With an object's own fields as `parsed.speech`, and without ids and timings."""
    flat: Body = {}
    for name, value in reply.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": each for inner, each in value.items()}
        else:
            flat[name] = value
    return {name: value for name, value in flat.items() if not _ID_OR_TIMING.search(name)}


def value_in(fields: Mapping[str, Any], name: str) -> Any:
    value = fields.get(name)
    return DEFAULTS.get(name) if value is None else value


def differences(old: Reply, new: Reply) -> Differences:
    """Failing again with the same status is no difference."""
    if isinstance(old, Failed) or isinstance(new, Failed):
        if isinstance(old, Failed) and isinstance(new, Failed) and old.status == new.status:
            return {}
        was, now = (each.problem if isinstance(each, Failed) else None for each in (old, new))
        return {FAILURE_FIELD: (was, now)}
    if old == new:
        return {}
    before, after = fields_of(old), fields_of(new)
    pairs = {name: (value_in(before, name), value_in(after, name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def fields_by_part(changed: Differences) -> dict[Part, list[str]]:
    """The changed fields under the part that sets each, in the order of the parts."""
    found: dict[Part, list[str]] = {part: [] for part in Part}
    for name in changed:
        if name != "fact_cards":
            part = _PART_OF.get(name) or _PART_OF.get(name.partition(".")[0], Part.OTHER)
            found[part].append(name)
    if "fact_cards" in changed:  # preflight, the judge and the stall detector all write these
        old, new = (list(map(str, as_list(cards))) for cards in changed["fact_cards"])
        moved = [card for card in (*old, *new) if (card in old) != (card in new)]
        if any(GIVE_UP_MARK in card for card in moved):
            found[Part.PREFLIGHT].append("fact_cards")
        if not moved or any(GIVE_UP_MARK not in card for card in moved):
            is_stall = found[Part.STALL] and not found[Part.JUDGE]
            found[Part.STALL if is_stall else Part.JUDGE].append("fact_cards")
    return {part: names for part, names in found.items() if names}


def stops(reply: Body, attempt: int) -> bool:
    """Whether it denies the attempt, asks for another, or gives up. Attempts count from 1."""
    cards = as_list(reply.get("fact_cards")) if attempt > 1 else ()
    gives_up = any(GIVE_UP_MARK in str(card) for card in cards)
    return reply.get("allowed") is False or bool(reply.get("suggest_retry")) or gives_up


def asks_again(reply: Reply, attempt: int) -> bool:
    """Whether the runner answers this reply with another attempt."""
    usable = None if isinstance(reply, Failed) else unchecked_reply(reply)
    return usable is not None and is_retried(usable, attempt - 1)


def turn_of(attempts: Sequence[tuple[Body, Reply]]) -> Turn | None:
    """The runner's record of these requests and replies; `None` if one of them is unusable.

    Its `silent_correction` takes no account of apologies.
    """
    try:
        wired = [
            WireAttempt((0, 0), 0, None, unchecked_step(request), reply=unchecked_reply(reply))
            for request, reply in attempts
        ]
        if not all(each.reply for each in wired):
            return None
        rebuilt = Turn(turn_number=0)
        rebuild(rebuilt, WireTurn(attempts[0][0]["session_id"], 0, None, wired, state=None))
        turn = turn_from({k: value for k, value in asdict(rebuilt).items() if value is not None})
    except ValueError:
        return None
    turn.attempts = [Attempt(**attempt_fields(each)) for each in wired]
    return turn


def intent_names(reply: Body) -> list[Any]:
    listed = as_list(as_mapping(reply.get("parsed")).get("action_intents"))
    return [as_mapping(each).get("intent", each) for each in listed]
