"""The five gates and the overall verdict."""

import operator
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from typing import Literal

from hakotui.analysis.figure import Figure, Unit
from hakotui.base.messages import Message, Words, msg, msg_in, plural
from hakotui.config.settings import Thresholds

Status = Literal["pass", "warn", "fail", "unknown"]
Verdict = Literal["full_pass", "p0_pass", "p0_blocked", "undetermined"]

GATE_TITLES: dict[str, Words] = {
    "3A": "3A",
    "3B": "3B",
    "retry": msg_in("gate", "Retry"),
    "resilience": msg_in("gate", "Resilience"),
    "nav": msg_in("gate", "Nav"),
}
VERDICT_TITLES: dict[Verdict, Message] = {
    "full_pass": msg("FULL PASS"),
    "p0_pass": msg("P0 PASS"),
    "p0_blocked": msg("P0 BLOCKED"),
    "undetermined": msg("UNDETERMINED"),
}
STATUS_WORDS: dict[Status, Message] = {
    "pass": msg("pass"),
    "warn": msg("warn"),
    "fail": msg("fail"),
    "unknown": msg("unknown"),
}
CLOSE, CHANGED_THRESHOLD = msg_in("to a target", "close"), msg("changed threshold")
STATUS_SYMBOLS: dict[Status, str] = {"pass": "✓", "warn": "!", "fail": "✗", "unknown": "–"}
CLOSE_PASS_SYMBOL = "≈"  # in place of the tick, which only a sure pass gets
_HOLDS = {"<": operator.lt, ">": operator.gt, "≤": operator.le}
_WORST_FIRST: tuple[Status, ...] = ("fail", "unknown", "warn", "pass")


@dataclass(frozen=True)
class Rule:
    """What a gate asks of one metric."""

    metric: str
    comparison: str = ""  # none for a figure that is only shown
    threshold: str | None = None  # its key in the config; without one the limit is 0
    fail_threshold: str | None = None  # between the two the gate warns
    decides: bool = True


@dataclass(frozen=True)
class Criterion:
    """A rule, and how a run's figure meets it."""

    rule: Rule
    figure: Figure
    status: Status | None  # `None` if it has no target
    bare_target: Words  # `< 10%`; empty if it has none
    close: bool  # its interval crosses the target
    changed: bool  # the config changed its target
    limits: tuple[float, ...] = ()
    withheld: Words | None = None  # why it is unknown although its figure meets the target

    @property
    def target(self) -> Words:
        """With a `*` if the config changed it."""
        return msg("{target} *", target=self.bare_target) if self.changed else self.bare_target

    @property
    def sessions_to_settle(self) -> int | None:
        """For a close criterion, the further sessions that should clear every limit it crosses.

        `None` too if the figure is so near a limit that no number would.
        """
        if not (self.close and self.figure.interval):
            return None
        low, high = self.figure.interval
        needs = [self.figure.sessions_to_settle(at) for at in self.limits if low <= at <= high]
        return None if None in needs else max(filter(None, needs), default=None)

    @property
    def symbol(self) -> str:
        """Blank for a figure that does not decide its gate."""
        return _symbol(self.status, self.close) if self.status and self.rule.decides else " "

    def closeness(self, *, advises_sessions: bool) -> Words:
        """A remark for its row; empty unless it is close."""
        if not self.close:
            return ""
        if not advises_sessions:
            return CLOSE
        if sessions := self.sessions_to_settle:
            return plural(
                "close: about {count} more session would settle it",
                "close: about {count:,} more sessions would settle it",
                sessions,
            )
        return msg("close: too near the target for more sessions to settle it")

    @property
    def way_to_settle(self) -> Message:
        """What more sessions would do for a close criterion."""
        if sessions := self.sessions_to_settle:
            return plural(
                "{metric} is close: about {count} more session would settle it.",
                "{metric} is close: about {count:,} more sessions would settle it.",
                sessions,
                metric=self.rule.metric,
            )
        return msg(
            "{metric} is close: too near the target for more sessions to settle it.",
            metric=self.rule.metric,
        )


@dataclass(frozen=True)
class Gate:
    name: str
    criteria: tuple[Criterion, ...]
    status: Status
    close: bool
    changed: bool
    note: Words | None

    @property
    def title(self) -> Message:
        return msg("Gate-{name}", name=GATE_TITLES[self.name])

    @property
    def quiet(self) -> bool:
        """Gate-3B blocks no release and fails on nearly every run, so it raises no alarm."""
        return self.name == "3B"

    @property
    def withheld(self) -> Words | None:
        """Why the gate is unknown although its known figures meet their targets."""
        reasons = (each.withheld for each in self.criteria if each.rule.decides)
        return next(filter(None, reasons), None) if self.status == "unknown" else None

    @property
    def marks(self) -> list[Message]:
        marks = {CLOSE: self.close, CHANGED_THRESHOLD: self.changed}
        return [mark for mark, applies in marks.items() if applies]

    @property
    def symbol(self) -> str:
        return _symbol(self.status, self.close)

    @property
    def suffix(self) -> str:
        """`*` for a changed threshold."""
        return "*" if self.changed else ""

    @property
    def badge(self) -> Message:
        return msg(
            "{symbol} {status}{marks}",
            symbol=self.symbol,
            status=msg("n/a") if self.status == "unknown" else STATUS_WORDS[self.status],
            marks=self.suffix,
        )


def _symbol(status: Status, close: bool) -> str:
    return CLOSE_PASS_SYMBOL if close and status == "pass" else STATUS_SYMBOLS[status]


def judge(figure_of: Callable[[str], Figure], thresholds: Thresholds) -> dict[str, Gate]:
    """Every gate by name, on the figures alone. `figure_of` takes a metric's name."""
    gates = {}
    for name, rules in _rules(thresholds).items():
        criteria = tuple(_criterion(rule, figure_of(rule.metric), thresholds) for rule in rules)
        gates[name] = _gate(name, criteria, _conflict(thresholds) if name == "3B" else None)
    return gates


def withhold(gate: Gate, reason: Words, metrics: Container[str] | None = None) -> Gate:
    """The gate with its passing criteria unknown: all of them, or those on `metrics`."""
    criteria = tuple(
        replace(each, status="unknown", close=False, withheld=reason)
        if each.status == "pass" and (metrics is None or each.rule.metric in metrics)
        else each
        for each in gate.criteria
    )
    return _gate(gate.name, criteria, gate.note)


def verdict_of(gates: dict[str, Gate]) -> Verdict:
    if gates["3A"].status == "pass":
        return "full_pass" if gates["3B"].status == "pass" else "p0_pass"
    return "p0_blocked" if gates["3A"].status == "fail" else "undetermined"


def _beside(metric: str, comparison: str = "") -> Rule:
    return Rule(metric, comparison, metric if comparison else None, decides=False)


def _rules(thresholds: Thresholds) -> dict[str, tuple[Rule, ...]]:
    silent = ["silent_correction_rate", "silent_correction_rate_per_retry"]
    if thresholds.silent_correction_per == "retry":
        silent.reverse()
    no_crash = Rule("gm_crash_count", "≤", "gm_crash_count")
    return {
        "3A": (
            Rule("give_up_rate", "<", "give_up_rate"),
            Rule("avg_retry_steps_extra", "<", "avg_retry_steps_extra"),
            Rule("hard_denied_count", "≤", "hard_denied_count"),
            no_crash,
        ),
        "3B": (
            Rule("retry_success_rate", ">", "retry_success_rate"),
            _beside("retry_success_strict_rate"),
            Rule(silent[0], ">", "silent_correction_rate"),
            _beside(silent[1]),
        ),
        "retry": (Rule("give_up_rate", "<", "retry_warn", "retry_fail"),),
        "resilience": (
            Rule("heavy_repair_rate", "<", "heavy_repair_rate"),
            no_crash,
            _beside("repair_success_rate", ">"),
        ),
        "nav": (
            Rule("illegal_move_count", "≤"),
            _beside("checked_move_count"),
            _beside("blocked_move_count"),
            _beside("abandoned_move_count"),
        ),
    }


def _gate(name: str, criteria: tuple[Criterion, ...], note: Words | None) -> Gate:
    deciding = [criterion for criterion in criteria if criterion.rule.decides]
    status = next(s for s in _WORST_FIRST if any(c.status == s for c in deciding))
    # A pass is close if any criterion is; a failure only if all that fail are.
    doubts = [criterion.close for criterion in deciding if criterion.status == status]
    close = all(doubts) if status == "fail" else any(doubts)
    changed = any(criterion.changed for criterion in deciding)
    return Gate(name, criteria, status, close, changed, note)


def _criterion(rule: Rule, figure: Figure, thresholds: Thresholds) -> Criterion:
    if not rule.comparison:
        return Criterion(rule, figure, None, "", False, False)
    keys = [key for key in (rule.threshold, rule.fail_threshold) if key]
    limits = [getattr(thresholds, key) for key in keys] or [0]

    def status_at(value: float) -> Status:
        holds = [_HOLDS[rule.comparison](value, limit) for limit in limits]
        return "pass" if holds[0] else "warn" if holds[-1] else "fail"

    status = "unknown" if figure.value is None else status_at(figure.value)
    close = any(status_at(end) != status for end in figure.interval or ())
    sign = "=" if rule.comparison == "≤" and not limits[0] else rule.comparison
    target: Words = f"{sign} {_limit_text(limits[0], figure.unit)}"
    if rule.fail_threshold:
        limit = _limit_text(limits[1], figure.unit)
        target = msg("{target}, fail ≥ {limit}", target=target, limit=limit)
    if rule.threshold == "silent_correction_rate":
        keys.append("silent_correction_per")
    changed = not set(keys).isdisjoint(thresholds.changed())
    return Criterion(rule, figure, status, target, close, changed, tuple(limits))


def _limit_text(limit: float, unit: Unit) -> str:
    return f"{limit * 100:g}%" if unit == "rate" else f"{limit:g}"


def _conflict(thresholds: Thresholds) -> Message | None:
    if thresholds.silent_correction_per == "retry":
        return None
    if thresholds.silent_correction_rate < thresholds.avg_retry_steps_extra:
        return None
    return msg(
        "3A and 3B can never both pass: that many silent corrections over all turns take more "
        'retries than 3A allows. To gate per retry, set silent_correction_per = "retry".'
    )
