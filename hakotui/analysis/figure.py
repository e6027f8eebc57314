"""One measured value, with what is needed to judge it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from hakotui.base.intervals import BlockRate, Count, wilson_interval
from hakotui.base.messages import Message, Words, english, listed, msg, plural

Unit = Literal["rate", "count", "mean", "ms", "number", "score"]
UNKNOWN = "–"
_INSTEAD_OF_ZERO = {"0.0%": "<0.1%", "0.0 ms": "<0.1 ms", "0.000": "<0.001", "0.00": "<0.01"}


class Basis(StrEnum):
    """Where a value comes from, if it was not measured from the turns."""

    INFERRED = "inferred"
    REPORTED = "reported"
    GM_OFF = "GM off"  # the runner's zero for something that only the GM can find

    @property
    def words(self) -> Message:
        return {
            Basis.INFERRED: msg("inferred"),
            Basis.REPORTED: msg("reported"),
            Basis.GM_OFF: msg("GM off"),
        }[self]


class Cause(StrEnum):
    """Why a figure has no value. Code compares the member; people get its `words`."""

    GM_OFF = "GM off"
    NOT_LOGGED = "not logged"
    NO_TURNS = "no turns"
    NO_TURN_LOG = "no turn log"
    NO_RETRY = "no turn was retried"
    NO_FORMAT_BREAK = "no format break"
    PER_CONDITION_ONLY = "reported per condition only"
    NO_MOVE = "no applied move"
    NO_WORLD_DELTA = "world_delta not logged"
    NO_WORLD = "no world for the scenario, in the run or a scenario folder"
    NO_START_ROOM = "the room it started from is not known"
    NOT_COMPLETE = "unknown until the run is complete"
    NOT_ASKED = "not asked of this run"
    FEW_LABELS = "too few labels"
    LOG_CUT = "the turn log stops before the end of the run"

    @property
    def words(self) -> Message:
        return {
            Cause.GM_OFF: msg("GM off"),
            Cause.NOT_LOGGED: msg("not logged"),
            Cause.NO_TURNS: msg("no turns"),
            Cause.NO_TURN_LOG: msg("no turn log"),
            Cause.NO_RETRY: msg("no turn was retried"),
            Cause.NO_FORMAT_BREAK: msg("no format break"),
            Cause.PER_CONDITION_ONLY: msg("reported per condition only"),
            Cause.NO_MOVE: msg("no applied move"),
            Cause.NO_WORLD_DELTA: msg("world_delta not logged"),
            Cause.NO_WORLD: msg("no world for the scenario, in the run or a scenario folder"),
            Cause.NO_START_ROOM: msg("the room it started from is not known"),
            Cause.NOT_COMPLETE: msg("unknown until the run is complete"),
            Cause.NOT_ASKED: msg("not asked of this run"),
            Cause.FEW_LABELS: msg("too few labels"),
            Cause.LOG_CUT: msg("the turn log stops before the end of the run"),
        }[self]


JUDGED_AS = {"y": "yes", "n": "no", "?": "unknown"}
LABELLED_AS = {"y": "yes", "n": "no", "?": "unsure"}


@dataclass(frozen=True)
class Correction:
    """What a corrected rate rests on. Answers are `y`, `n` and `?`."""

    judged: Mapping[str, int]  # turns, by the judge's answer
    confusion: Mapping[tuple[str, str], int]  # labels, by the judge's answer and the people's
    blocks: int
    labels_to_halve: int | None = None  # none without a rate, or if no number would do

    @property
    def labels(self) -> int:
        return sum(self.confusion.values())

    @property
    def counts(self) -> Count:
        """The judge's yes, of the turns that it answered."""
        yes = self.judged.get("y", 0)
        return yes, yes + self.judged.get("n", 0)

    @property
    def text(self) -> Words:
        yes, answered = self.counts
        return plural(
            "judge {yes}/{answered}, {count} label",
            "judge {yes}/{answered}, {count} labels",
            self.labels,
            yes=yes,
            answered=answered,
        )

    def as_json(self) -> dict[str, Any]:
        yes, answered = self.counts
        confusion = {
            judged: {name: self.confusion.get((row, key), 0) for key, name in LABELLED_AS.items()}
            for row, judged in JUDGED_AS.items()
        }
        unknown = self.judged.get("?", 0)
        return {
            "judged": {"numerator": yes, "denominator": answered, "unknown": unknown},
            "labels": self.labels,
            "confusion": confusion,
            "labels_to_halve": self.labels_to_halve,
        }


@dataclass(frozen=True)
class Figure:
    unit: Unit
    value: float | None = None
    numerator: int | None = None
    denominator: int | None = None
    interval: tuple[float, float] | None = None  # 95%
    basis: Basis | None = None
    note: Words | None = None  # why it is unknown, or what qualifies it
    upper_bound: float | None = None
    unlogged: int = 0  # turns left out because they lack a field that others have
    by_block: BlockRate | None = None  # what the interval rests on, for a rate over turns
    cause: Cause | None = None  # why it is unknown
    correction: Correction | None = None  # if labels decide the value, which then has no numerator

    @classmethod
    def unknown(cls, unit: Unit, cause: Cause) -> "Figure":
        return cls(unit, note=cause.words, cause=cause)

    @property
    def gm_off(self) -> bool:
        """Whether it is missing, or is the runner's empty zero, because the GM was off."""
        return self.basis is Basis.GM_OFF or self.cause is Cause.GM_OFF

    @property
    def blocks(self) -> int | None:
        if self.correction:
            return self.correction.blocks
        return self.by_block.blocks if self.by_block else None

    def sessions_to_settle(self, target: float) -> int | None:
        """Further blocks, on new seeds, that should take the interval clear of `target`.

        `None` if it is clear already, or the value is too near the target for any number to do.
        """
        if self.by_block is None:
            return None
        return self.by_block.blocks_to_settle(target) or None

    @property
    def text(self) -> str:
        return format_value(self.value, self.unit)

    @property
    def counts(self) -> str:
        has_counts = self.value is not None and self.unit in ("rate", "mean")
        return f"{self.numerator}/{self.denominator}" if has_counts and not self.correction else ""

    @property
    def interval_range(self) -> str:
        """`3.0–12.5%`, or nothing."""
        if self.interval is None:
            return ""
        low, high = self.interval
        start = format_size(low, self.unit)
        return f"{start}–{format_value(high, self.unit)}"

    @property
    def interval_text(self) -> Words:
        if self.interval and self.blocks == 1:
            return msg("{interval} (1 scenario-seed pair)", interval=self.interval_range)
        return self.interval_range

    @property
    def summary(self) -> Words:
        """`6.3% (9/144)`, `0 (inferred)` or `–`."""
        judged = self.correction.text if self.correction else None
        detail = listed([self.counts, self.basis and self.basis.words, judged])
        return msg("{value} ({detail})", value=self.text, detail=detail) if detail else self.text

    def as_json(self) -> dict[str, Any]:
        optional = {
            "numerator": self.numerator,
            "denominator": self.denominator,
            "interval": self.interval,
            "blocks": self.blocks,
            "design_effect": self.by_block.design_effect if self.by_block else None,
            "basis": self.basis,
            "reason" if self.value is None else "note": self.note and english(self.note),
            "upper_bound": self.upper_bound,
        }
        known = {"value": self.value} | {k: v for k, v in optional.items() if v is not None}
        if self.correction:
            return known | {"interval": self.interval} | self.correction.as_json()
        return known


def format_value(value: float | None, unit: Unit) -> str:
    if value is None:
        return UNKNOWN
    text = _rounded(value, unit)
    return _INSTEAD_OF_ZERO.get(text, text) if value else text


def format_size(value: float, unit: Unit) -> str:
    """As `format_value`, but a rate is in points, without the percent sign."""
    return format_value(value, unit).removesuffix("%")


def _rounded(value: float, unit: Unit) -> str:
    if unit == "rate":
        # Half up, as people round by hand: 9/144 is 6.3%.
        return f"{value * 100 + 1e-9:.1f}%"
    if unit == "ms":
        return f"{value:,.0f} ms" if value >= 10 else f"{value:.1f} ms"
    if unit == "score":
        return f"{value:.2f}"
    if unit == "number":  # a per-turn quantity, such as tokens or a similarity
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:.3f}" if unit == "mean" else f"{value:,.0f}"


def format_change(change: float, unit: Unit) -> str:
    """`+1.5`, `−0.020` or `0.0`; a rate's change is in points."""
    size = format_size(abs(change), unit)
    if not change:
        return size
    if size.startswith("<"):  # a sign before it would not read
        small = abs(change) * (100 if unit == "rate" else 1)
        if small < 1e-4:
            return "≈0"
        size = f"{small:.1g} ms" if unit == "ms" else f"{small:.1g}"
    return ("+" if change > 0 else "−") + size


def block_figure(unit: Unit, total: int, turns: int, by_block: BlockRate) -> Figure:
    """The value is over all turns; the interval, which counts repeats once, always holds it."""
    value, (low, high) = total / turns, by_block.interval
    return Figure(unit, value, total, turns, (min(low, value), max(high, value)), by_block=by_block)


def rate(numerator: int, denominator: int) -> Figure:
    """For independent trials. Turns are not: see `block_figure`."""
    interval = wilson_interval(numerator, denominator)
    return Figure("rate", numerator / denominator, numerator, denominator, interval)
