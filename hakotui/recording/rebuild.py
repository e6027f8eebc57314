"""Rebuilding the runner's record of a turn from its requests and replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from hakotui.files.values import as_list, as_mapping
from hakotui.runs.cards import GIVE_UP_MARK
from hakotui.runs.decoder import decode_turn
from hakotui.runs.outcome import Classifier
from hakotui.runs.turn import RETRY_BUDGET, Attempt, Turn

_SPOKEN_INTENTS = ("SAY", "ASK", "ANSWER")


@dataclass(slots=True)
class Exchange:
    """One attempt on the wire."""

    request: dict[str, Any]
    reply: dict[str, Any] | None  # none while it is awaited, or if it failed
    llm_ms: float | None  # the gap before the request
    gm_ms: float | None


def gives_up(reply: dict[str, Any], retries_done: int) -> bool:
    cards = as_list(reply.get("fact_cards"))
    return retries_done > 0 and any(GIVE_UP_MARK in str(card) for card in cards)


def goes_on(reply: dict[str, Any], retries_done: int) -> bool:
    """Whether the runner answers this reply with another attempt."""
    is_guided = bool(reply.get("suggest_retry") and reply.get("guidance_cards"))
    return is_guided and retries_done < RETRY_BUDGET and not gives_up(reply, retries_done)


def rebuild_turn(exchanges: Sequence[Exchange], classifier: Classifier) -> Turn:
    """Raises `ValueError` if a request or reply does not hold what a turn needs."""
    first, last, retries = exchanges[0], exchanges[-1], len(exchanges) - 1
    identity = {key: last.request.get(key) for key in ("session_id", "turn_number", "speaker")}
    record = (last.reply or {}) | identity | {"raw_output": last.request.get("raw_output")}
    turn = decode_turn(orjson.dumps(record))  # as the runner's log would be read, and as fast
    attempts = turn.attempts = [_attempt(exchange) for exchange in exchanges]
    opening, final = attempts[0], attempts[-1]
    turn.raw_speech, turn.raw_action_intents = opening.speech, opening.intents
    turn.parsed_speech = turn.final_speech = final.speech
    turn.action_intents = turn.final_action_intents = final.intents
    turn.parsed_thought, turn.guidance_cards = final.thought, opening.guidance_cards
    turn.retry_steps, turn.total_generation_calls = retries, retries + 1
    turn.preflight_retry_executed = retries > 0
    turn.llm_latency_ms = _total([exchange.llm_ms for exchange in exchanges])
    turn.gm_latency_ms = _total([exchange.gm_ms for exchange in exchanges])
    turn.latency_ms = _total([turn.llm_latency_ms, turn.gm_latency_ms])
    if last.reply is None or first.reply is None:
        return turn

    turn.preflight_retry_suggested = turn.preflight_triggered = bool(
        first.reply.get("suggest_retry")
    )
    turn.suggest_retry, turn.world_delta = bool(turn.suggest_retry), turn.world_delta or []
    turn.give_up = gives_up(last.reply, retries)
    changed = set(opening.intents) != set(final.intents)
    turn.silent_correction = (
        changed and not turn.give_up and not classifier.apologises(final.speech)
    )
    turn.addressing_violation_raw = classifier.misaddresses(turn.speaker, turn.raw_output)
    turn.addressing_violation_final = classifier.misaddresses(turn.speaker, final.speech)
    moved = "valid" if turn.allowed else "invalid"
    turn.move_validity = moved if "MOVE" in final.intents else "no move"
    return turn


def _total(parts: Sequence[float | None]) -> float | None:
    return None if None in parts else sum(filter(None, parts), 0.0)


def _attempt(exchange: Exchange) -> Attempt:
    reply, output = exchange.reply or {}, _text(exchange.request.get("raw_output")) or ""
    thought, marker, speech = output.rpartition("Output:")
    own_thought = thought.strip().removeprefix("Thought:").strip() if marker else None
    parsed = as_mapping(reply.get("parsed"))
    intents = [
        item if isinstance(item, dict) else {"intent": item}
        for item in as_list(parsed.get("action_intents"))
    ]
    acted = (item for item in intents if item.get("intent") not in _SPOKEN_INTENTS)
    return Attempt(
        speech=_text(parsed.get("speech")) or speech.strip(),
        thought=_text(parsed.get("thought")) if parsed else own_thought,
        intents=_texts([item.get("intent") for item in intents]),
        intent_targets=_texts([item.get("target") for item in acted]),
        guidance_cards=_texts(reply.get("guidance_cards")),
        fact_cards=_texts(reply.get("fact_cards")),
        denied_reason=_text(reply.get("denied_reason")),
    )


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _texts(values: Any) -> list[str]:
    return [value for value in as_list(values) if isinstance(value, str) and value]
