"""The numbers kept for every turn. A metric names one of them as its column."""

from operator import attrgetter
from typing import Any

from msgspec import Struct

from hakotui.runs.turn import Turn


class Numbers(Struct, frozen=True, gc=False):
    """`None` is never logged. A column is a field here and an argument in `numbers_of`."""

    moves: int | None = None  # counted from world_delta; the rest are logged
    total_latency_ms: float | None = None
    llm_latency_ms: float | None = None
    gm_latency_ms: float | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    tokens_per_second: float | None = None
    cut_replies: int | None = None
    failed_llm_calls: int | None = None


COLUMNS = Numbers.__struct_fields__
LOGGED_AS = tuple(  # the `Turn` fields that fill columns
    name for name in Turn.__struct_fields__ if name in COLUMNS or name == "latency_ms"
)


def numbers_of(turn: Turn, moves: int | None) -> Numbers:
    return Numbers(
        moves,
        turn.latency_ms,
        turn.llm_latency_ms,
        turn.gm_latency_ms,
        turn.prompt_tokens,
        turn.reply_tokens,
        turn.tokens_per_second,
        turn.cut_replies,
        turn.failed_llm_calls,
    )


def column(name: str) -> "attrgetter[Any]":
    """A function from a `Row` to its number in the column `name`, or to `None`."""
    if name not in COLUMNS:
        raise KeyError(f"no column is called {name}")
    return attrgetter(f"numbers.{name}")
