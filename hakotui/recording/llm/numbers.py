"""A turn's numbers that come from its LLM calls."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from hakotui.recording.runner import TurnRecord
from hakotui.recording.wire import WireAttempt

_Number = TypeVar("_Number", int, float)


def add_llm_numbers(record: TurnRecord, attempts: Sequence[WireAttempt]) -> None:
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
