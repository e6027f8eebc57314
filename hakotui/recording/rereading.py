"""A run keeps every turn, so it keeps only their places, and reads their texts again on demand."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from hakotui.base.json_text import parse_json
from hakotui.base.values import as_mapping
from hakotui.recording.bodies import Step, unchecked_reply, unchecked_step
from hakotui.recording.events import Failure, Response, decode_event
from hakotui.recording.llm_bodies import add_answer, call_asking
from hakotui.recording.wire import Place, WireCall, WireTurn

ReadBytes = Callable[[int, int], bytes]  # takes an offset and a length


def forget_bodies(turn: WireTurn) -> None:
    for attempt in turn.attempts:
        attempt.step = attempt.reply = None
        if attempt.call:
            attempt.call.call.prompt = attempt.call.call.reply = ""


def with_bodies(turn: WireTurn, read: ReadBytes) -> WireTurn:
    """A copy of a turn with its bodies read again. Raises `ValueError` if the file has changed."""
    attempts = [replace(attempt) for attempt in turn.attempts]
    for attempt in attempts:
        if attempt.call:
            attempt.call = _with_texts(attempt.call, read)
        if turn.gm_off_session and attempt.call:
            attempt.step = Step(turn.session_id, turn.number, turn.speaker, attempt.call.output)
        elif not turn.is_reset:
            attempt.step = unchecked_step(_document(attempt.request_place, read).get("body"))
        if attempt.has_reply and attempt.answer_place:
            attempt.reply = unchecked_reply(_document(attempt.answer_place, read).get("body"))
    return replace(turn, attempts=attempts, is_well_typed=False)


def lines_of(turn: WireTurn, read: ReadBytes) -> list[dict[str, Any]]:
    """A turn's events as they were recorded."""
    exchanges = [each for attempt in turn.attempts for each in (attempt.call, attempt) if each]
    places = (place for each in exchanges for place in (each.request_place, each.answer_place))
    return [_document(place, read) for place in dict.fromkeys(places) if place]


def _with_texts(wire: WireCall, read: ReadBytes) -> WireCall:
    call = call_asking(_document(wire.request_place, read).get("body"))
    answer = decode_event(read(*wire.answer_place)) if wire.answer_place else None
    if not isinstance(answer, Response | Failure):
        raise ValueError("the LLM's answer is no longer there")
    add_answer(call, answer, wire.call.latency_ms)
    return replace(wire, call=call)


def _document(place: Place, read: ReadBytes) -> dict[str, Any]:
    return as_mapping(parse_json(read(*place)))
