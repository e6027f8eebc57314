"""Rebuilding the runner's record of a turn from its requests and replies."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from hakotui.recording.runner import GIVE_UP_MARK, NO_BREAK, RETRY_BUDGET, TurnRecord
from hakotui.recording.wire import Parsed, StepReply, WireAttempt, WireTurn

_Number = TypeVar("_Number", int, float)

_MOVE_DENIALS = ("OUT_OF_SCOPE", "INVALID_STATE")
_SPOKEN_INTENTS = ("SAY", "ASK", "ANSWER")


def is_retried(reply: StepReply, retries_done: int) -> bool:
    """Whether the runner answers this reply with another attempt."""
    is_guided = bool(reply.suggest_retry and reply.guidance_cards)
    return is_guided and retries_done < RETRY_BUDGET and not _gives_up(reply, retries_done)


def rebuild(record: TurnRecord, turn: WireTurn) -> None:
    """Fill a blank record as the runner would, from a turn that holds its bodies.

    A turn with no last reply gets no outcome. What depends on word lists is left to the caller:
    addressing violations stay unknown, and `silent_correction` is true despite an apology.
    """
    if turn.gm_off_session:
        _rebuild_without_gm(record, turn)
        return
    first, last, retries = turn.attempts[0], turn.attempts[-1], len(turn.attempts) - 1
    record.session_id = turn.session_id
    if last.step:
        record.speaker, record.raw_output = last.step.speaker, last.step.raw_output
        record.turn_number = turn.number if turn.state else last.step.turn_number
    thought, speech, intents = said = _said(last)
    _, record.raw_speech, first_intents = _said(first) if retries else said
    record.parsed_thought = thought
    record.parsed_speech = record.final_speech = speech
    record.action_intents = record.final_action_intents = intents
    record.raw_action_intents = first_intents
    record.guidance_cards = (
        first.reply.guidance_cards if first.reply and first.reply.suggest_retry else []
    )
    record.retry_steps, record.total_generation_calls = retries, retries + 1
    record.preflight_retry_executed = retries > 0
    _add_latencies(record, turn.attempts)
    if last.call:
        _add_llm_numbers(record, turn.attempts)
    if not (first.reply and last.reply):
        return
    _copy_outcome(record, last.reply)
    record.preflight_retry_suggested = record.preflight_triggered = bool(first.reply.suggest_retry)
    record.give_up = _gives_up(last.reply, retries)
    has_changed = set(first_intents) != set(intents)
    record.silent_correction = retries > 0 and not record.give_up and has_changed
    record.move_validity = _move_validity(last.reply) if "MOVE" in intents else "no move"


def attempt_fields(attempt: WireAttempt) -> dict[str, Any]:
    """What one attempt said, and what the GM answered."""
    reply = attempt.reply or StepReply(allowed=False)
    thought, speech, intents = _said(attempt)
    listed = (reply.parsed or Parsed()).action_intents
    return {
        "speech": speech,
        "thought": thought,
        "intents": intents,
        "intent_targets": [
            each.target for each in listed if each.target and each.intent not in _SPOKEN_INTENTS
        ],
        "guidance_cards": reply.guidance_cards,
        "fact_cards": reply.fact_cards,
        "denied_reason": reply.denied_reason if isinstance(reply.denied_reason, str) else None,
        "llm": attempt.call.call if attempt.call else None,
    }


def _add_llm_numbers(record: TurnRecord, attempts: Sequence[WireAttempt]) -> None:
    """Totals over the attempts. Each is left unknown unless every call that answered gave it."""
    calls = [attempt.call.call for attempt in attempts if attempt.call]
    if len(calls) < len(attempts):
        return
    answered = [call for call in calls if not call.failure]
    record.done_reason = calls[-1].done_reason
    record.failed_llm_calls = len(calls) - len(answered)
    record.llm_latency_ms = _total(call.latency_ms for call in calls)
    record.latency_ms = _total([record.llm_latency_ms, record.gm_latency_ms])
    record.prompt_tokens = _total(call.prompt_tokens for call in answered)
    record.reply_tokens = _total(call.reply_tokens for call in answered)
    record.cut_replies = _total(call.is_cut for call in answered)
    writing_ms = _total(call.generation_ms or call.latency_ms for call in answered)
    if record.reply_tokens is not None and writing_ms:
        record.tokens_per_second = record.reply_tokens / writing_ms * 1000


def _total(parts: Iterable[_Number | None]) -> _Number | None:
    """`None` if there is no part, or one is unknown."""
    listed = list(parts)
    known = [part for part in listed if part is not None]
    return sum(known) if known and len(known) == len(listed) else None


def _gives_up(reply: StepReply, retries_done: int) -> bool:
    return retries_done > 0 and any(GIVE_UP_MARK in card for card in reply.fact_cards)


def _rebuild_without_gm(record: TurnRecord, turn: WireTurn) -> None:
    """The runner neither parses nor retries such a turn: its speech is the whole reply."""
    (attempt,) = turn.attempts
    assert turn.gm_off_session and attempt.call
    output = attempt.call.output
    record.session_id, record.speaker = turn.session_id, turn.speaker
    record.condition, record.scenario, record.seed = turn.gm_off_session
    record.raw_output = record.raw_speech = record.parsed_speech = record.final_speech = output
    record.allowed, record.stall_score, record.world_delta = True, 0.0, []
    record.retry_steps, record.total_generation_calls, record.give_up = 0, 1, False
    _add_llm_numbers(record, turn.attempts)
    record.latency_ms = record.llm_latency_ms


def _copy_outcome(record: TurnRecord, reply: StepReply) -> None:
    record.allowed = reply.allowed
    record.denied_reason = reply.denied_reason
    record.hard_deny = reply.hard_deny
    record.suggest_retry = reply.suggest_retry or False
    record.world_delta = reply.world_delta or []
    record.stall_score = reply.stall_score
    record.fact_cards = reply.fact_cards
    record.format_break_type = reply.format_break_type or NO_BREAK
    record.repair_method = reply.repair_method or NO_BREAK
    record.repaired = reply.repaired
    record.repair_steps = reply.repair_steps
    record.repaired_output = reply.repaired_output
    record.parser_error = reply.parser_error
    record.resolution_method = reply.resolution_method
    record.resolved_target = reply.resolved_target


def _move_validity(reply: StepReply) -> str:
    if reply.allowed:
        return "valid"
    return "invalid" if reply.denied_reason in _MOVE_DENIALS else "denied for another reason"


def _add_latencies(record: TurnRecord, attempts: list[WireAttempt]) -> None:
    llm_ms, gm_ms = attempts[0].llm_ms, attempts[0].gm_ms
    for each in attempts[1:]:
        llm_ms = None if llm_ms is None or each.llm_ms is None else llm_ms + each.llm_ms
        gm_ms = None if gm_ms is None or each.gm_ms is None else gm_ms + each.gm_ms
    record.llm_latency_ms, record.gm_latency_ms = llm_ms, gm_ms
    record.latency_ms = None if llm_ms is None or gm_ms is None else llm_ms + gm_ms


def _said(attempt: WireAttempt) -> tuple[str | None, str, list[str]]:
    """Thought, speech and intents as the GM parsed them; failing that, from the raw output."""
    parsed = attempt.reply.parsed if attempt.reply else None
    if parsed is None:
        return (*_split_output(attempt), [])
    intents = [each.intent for each in parsed.action_intents]
    return parsed.thought or None, parsed.speech or _split_output(attempt)[1], intents


def _split_output(attempt: WireAttempt) -> tuple[str | None, str]:
    output = (attempt.step.raw_output if attempt.step else None) or ""
    thought, marker, speech = output.rpartition("Output:")
    return thought.strip().removeprefix("Thought:").strip() if marker else None, speech.strip()
