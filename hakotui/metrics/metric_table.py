"""Every metric that is counted from turns. A new one is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from hakotui.metrics.figure import Unit
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.outcome import Outcome
from hakotui.runs.turn import RETRY_BUDGET


@dataclass(frozen=True)
class Metric:
    name: str
    unit: Unit
    meaning: str
    amount: Callable[[Outcome], int | None]  # what one turn adds; `None` if it did not log it
    among: Callable[[Outcome], bool | None] = lambda _: True  # the turns of the denominator
    nobody: str = "no turns"  # why, when the denominator is 0
    needs_gm: bool = True
    zero_without_gm: bool = False  # A and B keep the runner's zero, marked "GM off"

    def count(self, turn: Outcome) -> tuple[int, int]:
        """What one turn adds to the numerator and to the denominator."""
        if (self.needs_gm and not turn.gm_on) or not self.among(turn):
            return 0, 0
        amount = self.amount(turn)
        return (0, 0) if amount is None else (int(amount), 1)

    @property
    def measured_without_gm(self) -> bool:
        return not self.needs_gm and not self.zero_without_gm


def _denied(turn: Outcome) -> bool | None:
    return None if turn.allowed is None else not turn.allowed


def _extra_calls(turn: Outcome) -> int | None:
    return None if turn.generation_calls is None else max(turn.generation_calls - 1, 0)


def _retry_succeeded(turn: Outcome) -> bool | None:
    if turn.allowed is None or turn.give_up is None:
        return None
    return turn.allowed and not turn.give_up


def _denied_after_budget(turn: Outcome) -> bool | None:
    if turn.retried is None or turn.allowed is None:
        return None
    spent = turn.retry_steps is None or turn.retry_steps >= RETRY_BUDGET or bool(turn.give_up)
    return turn.retried and spent and not turn.allowed


def _repaired(turn: Outcome) -> bool | None:
    if turn.format_break is None or (turn.format_break and turn.repaired is None):
        return None
    return turn.format_break and turn.repaired


def _heavy_repair(turn: Outcome) -> bool | None:
    return None if turn.repair_steps is None else turn.repair_steps >= 2


def _missing_object(turn: Outcome) -> bool | None:
    return MISSING_OBJECT in turn.block_codes or (None if turn.allowed is None else False)


def _retried(turn: Outcome) -> bool | None:
    return turn.retried


_NO_RETRY = "no turn was retried"

# fmt: off
METRICS = {metric.name: metric for metric in (
    Metric("turns", "count", "Turns played.", lambda _: 1, needs_gm=False),
    Metric("give_up_rate", "rate", "Turns that ended in GIVE_UP.", lambda turn: turn.give_up),
    Metric("avg_retry_steps_extra", "mean", "Extra LLM calls per turn.", _extra_calls),
    Metric("hard_denied_count", "count", "Turns denied outright, with no retry offered.",
           lambda turn: turn.hard_denied),
    Metric("retry_success_rate", "rate", "Retried turns that ended allowed and not given up.",
           _retry_succeeded, _retried, _NO_RETRY),
    Metric("retry_success_strict_rate", "rate", "Retry successes that did not end still blocked.",
           lambda turn: _retry_succeeded(turn) and not turn.still_blocked, _retried, _NO_RETRY),
    Metric("silent_correction_rate", "rate", "Turns corrected without an apology, of all turns.",
           lambda turn: turn.silent_correction),
    Metric("silent_correction_rate_per_retry", "rate",
           "Turns corrected without an apology, of retried turns.",
           lambda turn: turn.silent_correction, _retried, _NO_RETRY),
    Metric("preflight_triggered", "count", "Turns in which preflight found an impossible action.",
           lambda turn: turn.preflight_triggered),
    Metric("preflight_retry_suggested", "count", "Turns for which the GM suggested a retry.",
           lambda turn: turn.retry_suggested),
    Metric("preflight_retry_executed", "count", "Turns that were retried.", _retried),
    Metric("preflight_hard_denied", "count", "Turns still denied after the last retry allowed.",
           _denied_after_budget),
    Metric("still_blocked_count", "count", "Turns that ended with the GM still asking for a retry.",
           lambda turn: None if turn.retried is None else turn.still_blocked),
    Metric("format_break_total", "count", "Turns whose output broke the format.",
           lambda turn: turn.format_break),
    Metric("format_repaired_total", "count", "Format breaks that the GM repaired.", _repaired),
    Metric("repair_success_rate", "rate", "Format breaks that were repaired.",
           _repaired, lambda turn: turn.format_break, "no format break"),
    Metric("heavy_repair_rate", "rate", "Turns that took two or more repair steps.", _heavy_repair),
    Metric("impossible_action_rate", "rate", "Turns that the GM finally denied.",
           _denied, needs_gm=False, zero_without_gm=True),
    Metric("missing_object_rate", "rate", "Turns with an attempt blocked as MISSING_OBJECT.",
           _missing_object),
    Metric("stall_rate", "rate", "Turns whose stall score is above the threshold.",
           lambda turn: turn.stalled, needs_gm=False, zero_without_gm=True),
    Metric("addressing_violation_rate_raw", "rate", "Wrong forms of address in the raw output.",
           lambda turn: turn.violation_raw, needs_gm=False),
    Metric("addressing_violation_rate_final", "rate", "Wrong forms of address in the final speech.",
           lambda turn: turn.violation_final, needs_gm=False),
    Metric("blocked_move_count", "count", "Turns that tried a move which the GM refused.",
           lambda turn: turn.move_blocked),
    Metric("abandoned_move_count", "count", "Thoughts that give a move up, by the word list.",
           lambda turn: turn.move_given_up),
)}
# fmt: on

RATES = {name: metric for name, metric in METRICS.items() if metric.unit != "count"}
RATE_TITLES = {
    "give_up_rate": "Give-ups",
    "avg_retry_steps_extra": "Extra LLM calls",
    "retry_success_rate": "Retry success",
    "retry_success_strict_rate": "Strict retry success",
    "silent_correction_rate": "Silent corrections",
    "silent_correction_rate_per_retry": "Silent per retry",
    "repair_success_rate": "Repair success",
    "heavy_repair_rate": "Heavy repairs",
    "impossible_action_rate": "Denials",
    "missing_object_rate": "Missing objects",
    "stall_rate": "Stalls",
    "addressing_violation_rate_raw": "Raw misaddressing",
    "addressing_violation_rate_final": "Final misaddressing",
}
HIGHER_IS_BETTER = frozenset(name for name in RATES if "success" in name or "silent" in name)

BREAKDOWNS: dict[str, Callable[[Outcome], str | int | None]] = {
    "denial_reasons": lambda turn: (turn.denied_reason or "no reason") if _denied(turn) else None,
    "break_types": lambda turn: turn.break_type if turn.format_break else None,
    "repair_methods": lambda turn: turn.repair_method if turn.format_break else None,
    "repair_steps": lambda turn: turn.repair_steps,
    "generation_calls": lambda turn: turn.generation_calls,
}
