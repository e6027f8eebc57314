"""Everything countable about a turn. Few outcomes are distinct, so turns share them."""

from enum import Enum, auto
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hakotui.recording.runner import NO_BREAK
from hakotui.runs.turn import Turn

_STEPS_BY_METHOD = {NO_BREAK: 0, "STRIP": 1, "TRAILING_CUT": 2, "FALLBACK": 3}

Unsettled = Literal["pending", "crash", "schema", "abandoned", "passage"]  # the last of a report


class Exempt(Enum):
    """A flag's answer for a turn that it is not about. The turn is left out of its rate."""

    TURN = auto()

    def __bool__(self) -> bool:
        return False


Answer = bool | Exempt | None  # `None` is unknown


class Outcome(Struct, frozen=True, kw_only=True, cache_hash=True, gc=False):
    """`None` is never logged, or, where the GM was off, not applicable."""

    gm_on: bool = True
    unsettled: Unsettled | None = None  # not a turn yet
    allowed: bool | None = None
    denied_reason: str | None = None
    hard_denied: bool | None = None
    stalled: bool | None = None
    violation_raw: bool | None = None
    violation_final: bool | None = None

    preflight_triggered: bool | None = None
    retry_suggested: bool | None = None
    retried: bool | None = None
    retry_steps: int | None = None
    generation_calls: int | None = None
    give_up: bool | None = None
    still_blocked: bool | None = None
    silent_correction: bool | None = None
    block_codes: frozenset[str] = frozenset()  # of any attempt, by reason or by card

    break_type: str | None = None
    repair_method: str | None = None
    repaired: bool | None = None
    logged_repair_steps: int | None = None

    move_blocked: bool | None = None
    move_given_up: bool | None = None
    change_not_applied: bool = False  # an allowed GET, PUT or MOVE, with an empty world_delta
    give_up_card: bool = False
    llm_fallback: bool = False
    silent_contradicted: bool = False
    says_nothing: bool = False
    at_token_limit: bool = False

    answers: tuple[tuple[str, Answer], ...] = ()  # by flag; `Run.outcome_of` adds the late ones

    def answer(self, flag: str) -> Answer:
        for name, answer in self.answers:
            if name == flag:
                return answer
        return None

    @property
    def flags(self) -> tuple[str, ...]:
        """The names of the flags whose answer is yes."""
        return tuple([name for name, answer in self.answers if answer])

    @property
    def format_break(self) -> bool | None:
        return None if self.break_type is None else self.break_type != NO_BREAK

    @property
    def implied_repair_steps(self) -> int | None:
        return _STEPS_BY_METHOD.get(self.repair_method or "")

    @property
    def repair_steps(self) -> int | None:
        """The runner logs 0 beside a method that took steps, so the larger one counts."""
        known = [n for n in (self.logged_repair_steps, self.implied_repair_steps) if n is not None]
        return max(known, default=None)


@lru_cache(maxsize=16384)
def with_answers(outcome: Outcome, answers: tuple[tuple[str, Answer], ...]) -> Outcome:
    """The outcome with these answers added, or put in place of earlier ones."""
    return replace(outcome, answers=tuple(dict((*outcome.answers, *answers)).items()))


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
