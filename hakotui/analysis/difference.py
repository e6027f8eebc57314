"""How one rate differs between arms that played the same blocks, and how to say it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from math import inf
from typing import Any, Literal

from hakotui.analysis.blocks import Block, SessionCounts, block_of, total_of
from hakotui.analysis.corrected import corrector_in
from hakotui.analysis.figure import UNKNOWN, Cause, Unit, format_change, format_size
from hakotui.analysis.metric_kinds import LOPSIDED, Counted, FlagRate, Metric
from hakotui.base.differences import Paired, Unpaired, paired_contrast, survivors
from hakotui.base.intervals import Count, Interval
from hakotui.base.messages import Message, Words, english, listed, msg
from hakotui.labelling.estimate import Estimate, corrected_difference
from hakotui.runs.run import Run
from hakotui.runs.sessions import Session

# What a change to the GM is meant to move. They get most of a comparison's 5% of error.
MAIN_RATES = (
    "give_up_rate",
    "avg_retry_steps_extra",
    "impossible_action_rate",
    "stall_rate",
    "heavy_repair_rate",
)


class Side(Enum):
    """What a difference's sentence is about, where that is no named condition."""

    AFTER = auto()  # the second of two compared runs
    LATER_RUN = auto()  # in a step of history
    WITH_INJECTION = auto()
    WITH_GM = auto()
    WITH_BOTH = auto()


@dataclass(frozen=True)
class Arm:
    """One side of a difference: the sessions of a condition, or of a run's gated turns."""

    name: str
    gm_off: bool
    blocks: Mapping[Block, Sequence[SessionCounts]]  # a repeat within a block is there once
    plays: Mapping[Block, frozenset[Hashable]]  # equal for blocks that repeat each other
    run: Run | None = None  # without it, no question's rate can be corrected
    sessions: Sequence[Session] = ()
    _estimates: dict[str, Estimate | None] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, name: str, sessions: Sequence[SessionCounts], run: Run | None = None) -> "Arm":
        gm_off = bool(sessions) and not any(each.session.gm_on for each in sessions)
        played: dict[Block, dict[Hashable, SessionCounts]] = {}
        for each in sessions:
            played.setdefault(block_of(each.session), {})[each.repeat_key or each.session] = each
        blocks = {block: list(distinct.values()) for block, distinct in played.items()}
        plays = {block: frozenset(keys) for block, keys in played.items()}
        return cls(name, gm_off, blocks, plays, run, [each.session for each in sessions])

    def counts(self, rate: str) -> dict[Block, Count]:
        return {block: total_of(sessions, rate) for block, sessions in self.blocks.items()}

    def estimate(self, flag: str) -> Estimate | None:
        """A question's rate, corrected by this side's own labels; `None` if it was not asked."""
        if flag not in self._estimates:
            self._estimates[flag] = None
            if (run := self.run) and (correct := corrector_in(run, flag)):
                rows = (row for each in self.sessions for row in run.sessions.get(each, ()))
                self._estimates[flag] = correct.estimate([(run, rows)])
        return self._estimates[flag]

    def signature(self, rates: Iterable[Counted]) -> tuple[object, ...]:
        """Equal for arms that give every rate the same difference."""
        parts: list[object] = [self.gm_off]
        for rate in rates:
            parts.append(self.counts(rate.name))
            if isinstance(rate, FlagRate) and (estimate := self.estimate(rate.flag.name)):
                parts.append([(each.judged, each.labels) for each in estimate.strata])
        return tuple(parts)


@dataclass(frozen=True)
class Difference:
    rate: Metric
    subject: Side | str  # what is lower or higher; a `str` is a condition
    paired: Paired | None = None
    reason: Words | None = None  # why there is no difference, or no interval
    identical: bool = False  # the arms played the same sessions, turn for turn
    never_measured: bool = False  # by an arm that has no GM
    significant: bool = False  # it survived `corrected`; nothing else claims a difference

    @property
    def metric(self) -> str:
        return self.rate.name

    @property
    def title(self) -> Words:
        return self.rate.title

    @property
    def unit(self) -> Unit:
        return self.rate.unit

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
        return "better" if has_risen == self.rate.higher_is_better else "worse"

    @property
    def text(self) -> Words:
        """`−5.0 (−8.6 to −1.4)`, in points for a rate."""
        if self.delta is None:
            return UNKNOWN
        delta = format_change(self.delta, self.unit)
        if self.interval is None or self.identical:
            return delta
        low, high = (format_change(end, self.unit) for end in self.interval)
        return msg("{delta} ({low} to {high})", delta=delta, low=low, high=high)

    @property
    def sentence(self) -> Words:
        if self.paired and self.identical:
            return msg("identical")
        if not self.paired or not self.paired.interval:
            return msg("not judged: {reason}", reason=self.reason)
        if not self.paired.excludes_zero:
            return msg("no measurable difference")
        if not self.significant:
            return msg("not significant after correction")
        amount = format_size(abs(self.paired.delta), self.unit)
        size: Words = amount
        if self.unit == "rate":
            size = msg("{size} points", size=amount)
        elif self.unit != "score":
            size = msg("{size} a turn", size=amount)
        higher, lower = _claims(self.subject, size)
        return higher if self.paired.delta > 0 else lower

    @property
    def blocks_text(self) -> Words:
        """`8 lower, 12 the same`."""
        if not (paired := self.paired):
            return ""
        counts = (
            (paired.lower, msg("{count} lower", count=paired.lower)),
            (paired.higher, msg("{count} higher", count=paired.higher)),
            (paired.same, msg("{count} the same", count=paired.same)),
        )
        return listed(words for count, words in counts if count)

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"delta": self.delta, "interval": self.interval}
        if paired := self.paired:
            if isinstance(paired, Unpaired):
                document["corrected"] = True
            else:
                document |= {"lower": paired.lower, "higher": paired.higher, "same": paired.same}
            document |= {"p_value": self.p_value, "significant": self.significant}
        if self.reason:
            document["reason"] = english(self.reason)
        return document


def difference_of(
    rate: Counted, arms: Sequence[tuple[float, Arm]], subject: Side | str, identical: bool = False
) -> Difference:
    """The weighted sum of a rate over (weight, arm) pairs, block by block."""
    without_gm = sorted({arm.name for _, arm in arms if arm.gm_off})
    if without_gm and not rate.measured_without_gm:
        *others, last = without_gm
        reason = msg("{name} never measures it (GM off)", name=last)
        if others:
            reason = msg(
                "{others} and {last} never measure it (GM off)", others=listed(others), last=last
            )
        return Difference(rate, subject, reason=reason, never_measured=True)
    if isinstance(rate, FlagRate) and any(rate.is_lopsided_in(arm.run) for _, arm in arms):
        return Difference(rate, subject, reason=LOPSIDED)
    if isinstance(rate, FlagRate) and rate.is_corrected:
        return _of_corrected_rates(rate, arms, subject, identical)
    paired = paired_contrast(
        [(weight, arm.counts(rate.name)) for weight, arm in arms],
        ceiling=1 if rate.unit == "rate" else inf,
        play_of=lambda block: tuple([arm.plays[block] for _, arm in arms]),
        cautious=rate.is_cautious,
    )
    if paired is None:
        return Difference(rate, subject, reason=_why_unpaired([arm for _, arm in arms]))
    if paired.interval is None:
        reason = (
            msg("only one scenario-seed pair in common")
            if paired.blocks == 1
            else msg("every seed plays the same")
        )
        return Difference(rate, subject, paired, reason, identical)
    return Difference(rate, subject, paired, identical=identical)


def _of_corrected_rates(
    rate: FlagRate, arms: Sequence[tuple[float, Arm]], subject: Side | str, identical: bool
) -> Difference:
    """Labels are too few to pair by block, so each side's whole rate counts."""
    name = rate.flag.name
    sides = [(weight, each) for weight, arm in arms if (each := arm.estimate(name))]
    if len(sides) < len(arms):
        return Difference(rate, subject, reason=Cause.NOT_ASKED.words)
    if not all(each.size for _, each in sides):
        return Difference(rate, subject, reason=msg("not logged or nothing to count"))
    if (difference := corrected_difference(sides)) is None:
        reason = msg("each side needs its own labels: hakotui label {name} PATH", name=name)
        return Difference(rate, subject, reason=reason)
    if identical:  # two samples of the same turns differ by chance alone
        return Difference(rate, subject, replace(difference, delta=0.0), identical=True)
    if difference.interval is None:
        return Difference(rate, subject, difference, msg("a side has only one scenario-seed pair"))
    return Difference(rate, subject, difference)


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


def _claims(subject: Side | str, size: Words) -> tuple[Message, Message]:
    """That the subject is higher by `size`, and that it is lower."""
    match subject:
        case Side.AFTER:
            return msg("after is higher by {size}", size=size), msg(
                "after is lower by {size}", size=size
            )
        case Side.LATER_RUN:
            return msg("it is higher by {size}", size=size), msg("it is lower by {size}", size=size)
        case Side.WITH_INJECTION:
            return msg("with injection it is higher by {size}", size=size), msg(
                "with injection it is lower by {size}", size=size
            )
        case Side.WITH_GM:
            return msg("with the GM it is higher by {size}", size=size), msg(
                "with the GM it is lower by {size}", size=size
            )
        case Side.WITH_BOTH:
            return msg("with both it is higher by {size}", size=size), msg(
                "with both it is lower by {size}", size=size
            )
    return msg("{condition} is higher by {size}", condition=subject, size=size), msg(
        "{condition} is lower by {size}", condition=subject, size=size
    )


def _why_unpaired(arms: Sequence[Arm]) -> Message:
    if any(all(block in arm.blocks for arm in arms) for block in arms[0].blocks):
        return msg("not logged or nothing to count")
    return msg("no scenario and seed in common")
