"""How one rate differs between arms that played the same blocks, and how to say it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from hakotui.analysis.blocks import (
    COUNT_OF,
    Block,
    Profile,
    SessionCounts,
    block_of,
    profiles_by_block,
)
from hakotui.analysis.figure import UNKNOWN, Unit, format_change, format_value
from hakotui.analysis.metric_table import RATES
from hakotui.base.differences import Paired, paired_contrast, survivors
from hakotui.base.intervals import Interval

# What a change to the GM is meant to move. They get most of a comparison's 5% of error.
MAIN_RATES = (
    "give_up_rate",
    "avg_retry_steps_extra",
    "impossible_action_rate",
    "stall_rate",
    "heavy_repair_rate",
)


@dataclass(frozen=True)
class Arm:
    """One side of a difference: the sessions of a condition, or of a run's gated turns."""

    name: str
    profiles: Mapping[Block, Profile]
    gm_off: bool
    plays: Mapping[Block, frozenset[Hashable]]  # equal for blocks that repeat each other

    @classmethod
    def of(cls, name: str, sessions: Sequence[SessionCounts]) -> "Arm":
        gm_off = bool(sessions) and not any(each.session.gm_on for each in sessions)
        plays: dict[Block, frozenset[Hashable]] = {}
        for each in sessions:
            block = block_of(each.session)
            plays[block] = plays.get(block, frozenset()) | {each.repeat_key or each.session}
        return cls(name, profiles_by_block(sessions), gm_off, plays)


@dataclass(frozen=True)
class Difference:
    metric: str
    subject: str  # what "is lower" or "is higher" in the sentence
    paired: Paired | None = None
    reason: str | None = None  # why there is no difference, or no interval
    identical: bool = False  # the arms played the same sessions, turn for turn
    never_measured: bool = False  # by an arm that has no GM
    significant: bool = False  # it survived `corrected`; nothing else claims a difference

    @property
    def title(self) -> str:
        return RATES[self.metric].title

    @property
    def unit(self) -> Unit:
        return RATES[self.metric].unit

    @property
    def delta(self) -> float | None:
        return self.paired.delta if self.paired else None

    @property
    def interval(self) -> Interval | None:
        return self.paired.interval if self.paired else None

    @property
    def p_value(self) -> float | None:
        """Uncorrected. Arms that are identical are not tested."""
        return self.paired.p_value if self.paired and not self.identical else None

    @property
    def direction(self) -> Literal["better", "worse"] | None:
        """`None` unless it is significant."""
        if not self.paired or not self.significant:
            return None
        has_risen = self.paired.delta > 0
        return "better" if has_risen == RATES[self.metric].higher_is_better else "worse"

    @property
    def text(self) -> str:
        """`−5.0 (−8.6 to −1.4)`, in points for a rate."""
        if self.delta is None:
            return UNKNOWN
        delta = format_change(self.delta, self.unit)
        if self.interval is None or self.identical:
            return delta
        low, high = (format_change(end, self.unit) for end in self.interval)
        return f"{delta} ({low} to {high})"

    @property
    def sentence(self) -> str:
        if self.paired and self.identical:
            return "identical"
        if not self.paired or not self.paired.interval:
            return f"not judged: {self.reason}"
        if not self.paired.excludes_zero:
            return "no measurable difference"
        if not self.significant:
            return "not significant after correction"
        size = format_value(abs(self.paired.delta), self.unit)
        size = size.replace("%", " points") if self.unit == "rate" else f"{size} a turn"
        return f"{self.subject} is {'higher' if self.paired.delta > 0 else 'lower'} by {size}"

    @property
    def blocks_text(self) -> str:
        """`8 lower, 12 the same`."""
        if not self.paired:
            return ""
        paired = self.paired
        counts = {"lower": paired.lower, "higher": paired.higher, "the same": paired.same}
        return ", ".join(f"{count} {word}" for word, count in counts.items() if count)

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"delta": self.delta, "interval": self.interval}
        if paired := self.paired:
            document |= {"lower": paired.lower, "higher": paired.higher, "same": paired.same}
            document |= {"p_value": self.p_value, "significant": self.significant}
        if self.reason:
            document["reason"] = self.reason
        return document


def difference_of(
    metric: str, arms: Sequence[tuple[float, Arm]], subject: str, identical: bool = False
) -> Difference:
    """The weighted sum of one of `RATES` over (weight, arm) pairs, block by block."""
    without_gm = sorted({arm.name for _, arm in arms if arm.gm_off})
    if without_gm and not RATES[metric].measured_without_gm:
        verb = "measures" if len(without_gm) == 1 else "measure"
        reason = f"{' and '.join(without_gm)} never {verb} it (GM off)"
        return Difference(metric, subject, reason=reason, never_measured=True)
    counted = [
        (weight, {block: COUNT_OF[metric](profile) for block, profile in arm.profiles.items()})
        for weight, arm in arms
    ]
    paired = paired_contrast(
        counted,
        ceiling=1 if RATES[metric].unit == "rate" else inf,
        play_of=lambda block: tuple([arm.plays[block] for _, arm in arms]),
    )
    if paired is None:
        return Difference(metric, subject, reason=_why_unpaired([arm for _, arm in arms]))
    if paired.interval is None:
        reason = "only one block in common" if paired.blocks == 1 else "every seed plays the same"
        return Difference(metric, subject, paired, reason, identical)
    return Difference(metric, subject, paired, identical=identical)


def corrected(
    contrasts: Sequence[Mapping[str, Difference]], primary: str | None = None
) -> list[dict[str, Difference]]:
    """Every contrast of one comparison, with the differences that survive marked significant."""
    tests = [(each.metric, each.p_value) for contrast in contrasts for each in contrast.values()]
    survives = iter(survivors(tests, MAIN_RATES, primary))
    return [
        {name: replace(each, significant=next(survives)) for name, each in contrast.items()}
        for contrast in contrasts
    ]


def _why_unpaired(arms: Sequence[Arm]) -> str:
    if any(all(block in arm.profiles for arm in arms) for block in arms[0].profiles):
        return "not logged or nothing to count"
    return "no scenario and seed in common"
