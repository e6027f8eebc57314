"""The numbers kept for every turn. A metric names one of them as its column."""

from operator import attrgetter
from typing import Any

from msgspec import Struct


class Numbers(Struct, frozen=True, gc=False):
    """`None` is never logged. A logged number is one field here and one in `LOGGED_AS`."""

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
LOGGED_AS = (  # the logged columns' `Turn` fields, in order
    *("latency_ms", "llm_latency_ms", "gm_latency_ms", "prompt_tokens", "reply_tokens"),
    *("tokens_per_second", "cut_replies", "failed_llm_calls"),
)


def column(name: str) -> "attrgetter[Any]":
    """A function from a `Row` to its number in the column `name`, or to `None`."""
    if name not in COLUMNS:
        raise KeyError(f"no column is called {name}")
    return attrgetter(f"numbers.{name}")
