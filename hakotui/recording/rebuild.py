"""Rebuilding the runner's record of a turn from its requests and replies."""

from collections.abc import Sequence
from typing import Any, Protocol

from hakotui.files.values import as_list, as_mapping
from hakotui.recording.events import Step
from hakotui.recording.wire import WireAttempt, WireTurn
from hakotui.runner import GIVE_UP_MARK, RETRY_BUDGET

Record = dict[str, Any]  # under the field names of the runner's turn log

_SPOKEN_INTENTS = ("SAY", "ASK", "ANSWER")
_FROM_LAST_REPLY = (
    *("allowed", "denied_reason", "hard_deny", "stall_score", "fact_cards", "world_delta"),
    *("format_break_type", "repair_method", "repaired", "repair_steps", "repaired_output"),
    *("parser_error", "resolution_method", "resolved_target", "suggest_retry"),
)
_NO_STEP = Step()


class SpeechRules(Protocol):
    def apologises(self, speech: str | None) -> bool: ...

    def misaddresses(self, speaker: str | None, text: str | None) -> bool: ...


def gives_up(reply: dict[str, Any], retries_done: int) -> bool:
    return retries_done > 0 and any(
        GIVE_UP_MARK in str(card) for card in as_list(reply.get("fact_cards"))
    )


def goes_on(reply: dict[str, Any], retries_done: int) -> bool:
    """Whether the runner answers this reply with another attempt."""
    is_guided = bool(reply.get("suggest_retry") and reply.get("guidance_cards"))
    return is_guided and retries_done < RETRY_BUDGET and not gives_up(reply, retries_done)


def turn_record(turn: WireTurn, attempts: Sequence[WireAttempt], rules: SpeechRules) -> Record:
    """The record that the runner would log, from attempts that hold their bodies.

    The GM's values are passed on unchecked. A turn with no last reply gets no outcome.
    """
    first, last, retries = attempts[0], attempts[-1], len(attempts) - 1
    step, reply = last.step or _NO_STEP, last.reply
    thought, speech, intents = _said(last)
    _, first_speech, first_intents = _said(first) if retries else (thought, speech, intents)
    first_reply = first.reply or {}
    llm_ms, gm_ms = last.llm_ms, last.gm_ms
    for earlier in attempts[:-1]:
        llm_ms, gm_ms = _sum(llm_ms, earlier.llm_ms), _sum(gm_ms, earlier.gm_ms)
    record = {
        "session_id": turn.session_id,
        "turn_number": turn.number if turn.state else step.turn_number,
        "speaker": step.speaker,
        "raw_output": step.raw_output,
        "parsed_thought": thought,
        "parsed_speech": speech,
        "final_speech": speech,
        "raw_speech": first_speech,
        "action_intents": intents,
        "final_action_intents": intents,
        "raw_action_intents": first_intents,
        "guidance_cards": _texts(first_reply.get("guidance_cards")),
        "retry_steps": retries,
        "total_generation_calls": retries + 1,
        "preflight_retry_executed": retries > 0,
        "llm_latency_ms": llm_ms,
        "gm_latency_ms": gm_ms,
        "latency_ms": _sum(llm_ms, gm_ms),
    }
    if reply is None:
        return record
    record |= {name: reply[name] for name in _FROM_LAST_REPLY if name in reply}
    give_up, was_guided = gives_up(reply, retries), bool(first_reply.get("suggest_retry"))
    has_changed = retries > 0 and set(first_intents) != set(intents)
    moved = "valid" if reply.get("allowed") else "invalid"
    record |= {
        "suggest_retry": reply.get("suggest_retry") or False,
        "world_delta": reply.get("world_delta") or [],
        "preflight_retry_suggested": was_guided,
        "preflight_triggered": was_guided,
        "give_up": give_up,
        "silent_correction": has_changed and not give_up and not rules.apologises(speech),
        "addressing_violation_raw": rules.misaddresses(turn.speaker, _text(step.raw_output)),
        "addressing_violation_final": rules.misaddresses(turn.speaker, speech),
        "move_validity": moved if "MOVE" in intents else "no move",
    }
    return record


def attempt_record(attempt: WireAttempt) -> Record:
    """What one attempt said, and what the GM answered."""
    reply = attempt.reply or {}
    thought, speech, intents = _said(attempt)
    listed = map(as_mapping, as_list(as_mapping(reply.get("parsed")).get("action_intents")))
    targets = [each.get("target") for each in listed if each.get("intent") not in _SPOKEN_INTENTS]
    return {
        "speech": speech,
        "thought": thought,
        "intents": intents,
        "intent_targets": _texts(targets),
        "guidance_cards": _texts(reply.get("guidance_cards")),
        "fact_cards": _texts(reply.get("fact_cards")),
        "denied_reason": _text(reply.get("denied_reason")),
    }


def _said(attempt: WireAttempt) -> tuple[str | None, str, list[str]]:
    """Thought, speech and intents as the GM parsed them; failing that, from the raw output."""
    parsed = attempt.reply.get("parsed") if attempt.reply else None
    if not (parsed and isinstance(parsed, dict)):
        return (*_split_output(attempt), [])
    intents = []
    for listed in as_list(parsed.get("action_intents")):
        intent = listed.get("intent") if isinstance(listed, dict) else listed
        if intent and isinstance(intent, str):
            intents.append(intent)
    speech = _text(parsed.get("speech")) or _split_output(attempt)[1]
    return _text(parsed.get("thought")), speech, intents


def _split_output(attempt: WireAttempt) -> tuple[str | None, str]:
    output = _text((attempt.step or _NO_STEP).raw_output) or ""
    thought, marker, speech = output.rpartition("Output:")
    return thought.strip().removeprefix("Thought:").strip() if marker else None, speech.strip()


def _sum(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _texts(values: Any) -> list[str]:
    if not values:
        return []
    return [value for value in as_list(values) if isinstance(value, str) and value]
