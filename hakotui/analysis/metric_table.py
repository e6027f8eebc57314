"""Every metric. A new one is one entry here; gates, screens, JSON and reports follow."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from hakotui.analysis.figure import Cause
from hakotui.analysis.metric_kinds import (
    Counted,
    Denominator,
    Group,
    Metric,
    OfColumn,
    OfCrashes,
    OfMoves,
    TotalOfColumn,
)
from hakotui.analysis.moves import MoveResult
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.dialogue.flags import FLAGS
from hakotui.runs.outcome import Outcome


def _denied(turn: Outcome) -> bool | None:
    return None if turn.allowed is None else not turn.allowed


def _extra_calls(turn: Outcome) -> int | None:
    return None if turn.generation_calls is None else max(turn.generation_calls - 1, 0)


def _retry_succeeded(turn: Outcome) -> bool | None:
    if turn.allowed is None or turn.give_up is None:
        return None
    return turn.allowed and not turn.give_up


def _retry_unblocked(turn: Outcome) -> bool | None:
    if turn.still_blocked is None:
        return None
    return _retry_succeeded(turn) and not turn.still_blocked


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


def _latency(kind: str, title: str, part: str) -> Iterator[Metric]:
    """The median, 95th percentile and mean of one latency column."""
    column = f"{kind}_latency_ms"
    for statistic, quantile, word in (
        ("p50", 0.5, "median"),
        ("p95", 0.95, "95th percentile"),
        ("avg", None, "mean"),
    ):
        yield OfColumn(
            f"{column}_{statistic}",
            f"{title}, {statistic}",
            Group.LATENCY,
            "ms",
            f"The {word} of {part} per turn.",
            column,
            quantile,
            needs_gm=kind == "gm",
            reported_as=statistic if kind == "total" else None,
        )


_RETRIED = Denominator(lambda turn: turn.retried, Cause.NO_RETRY)
_FORMAT_BREAKS = Denominator(lambda turn: turn.format_break, Cause.NO_FORMAT_BREAK)

# fmt: off
_ENTRIES: tuple[Metric, ...] = (
    Counted("turns", "Turns", Group.RUN, "count", "Turns played.", lambda _: 1,
            needs_gm=False, higher_is_better=True, reported=lambda totals: totals.turns or 0),
    OfCrashes("gm_crash_count", "GM crashes", Group.RUN, "count",
              "Times the GM failed a step or a reset."),

    Counted("give_up_rate", "Give-ups", Group.RETRIES, "rate",
            "Turns that ended in GIVE_UP.", lambda turn: turn.give_up),
    Counted("avg_retry_steps_extra", "Extra LLM calls", Group.RETRIES, "mean",
            "Extra LLM calls per turn.", _extra_calls),
    Counted("retry_success_rate", "Retry success", Group.RETRIES, "rate",
            "Retried turns that ended allowed and not given up.",
            _retry_succeeded, _RETRIED, higher_is_better=True),
    Counted("retry_success_strict_rate", "Strict retry success", Group.RETRIES, "rate",
            "Retry successes that did not end still blocked.",
            _retry_unblocked, _RETRIED, higher_is_better=True),
    Counted("silent_correction_rate", "Silent corrections", Group.RETRIES, "rate",
            "Turns corrected without an apology, of all turns.",
            lambda turn: turn.silent_correction, higher_is_better=True),
    Counted("silent_correction_rate_per_retry", "Silent per retry", Group.RETRIES, "rate",
            "Turns corrected without an apology, of retried turns.",
            lambda turn: turn.silent_correction, _RETRIED, higher_is_better=True),
    Counted("preflight_triggered", "Caught by preflight", Group.RETRIES, "count",
            "Turns in which preflight found an impossible action.",
            lambda turn: turn.preflight_triggered),
    Counted("preflight_retry_suggested", "Retries suggested", Group.RETRIES, "count",
            "Turns for which the GM suggested a retry.", lambda turn: turn.retry_suggested),
    Counted("preflight_retry_executed", "Retried turns", Group.RETRIES, "count",
            "Turns that were retried.", lambda turn: turn.retried),
    Counted("still_blocked_count", "Still blocked", Group.RETRIES, "count",
            "Turns that ended with the GM still asking for a retry.",
            lambda turn: turn.still_blocked),

    Counted("impossible_action_rate", "Denials", Group.DENIALS, "rate",
            "Turns that the GM finally denied.", _denied,
            needs_gm=False, zero_without_gm=True, reported=lambda totals: totals.denied),
    Counted("hard_denied_count", "Hard denials", Group.DENIALS, "count",
            "Turns denied outright, with no retry offered.", lambda turn: turn.hard_denied),
    Counted("preflight_hard_denied", "Denied after retries", Group.DENIALS, "count",
            "Turns still denied after the last retry allowed.", _denied_after_budget),
    Counted("missing_object_rate", "Missing objects", Group.DENIALS, "rate",
            "Turns with an attempt blocked as MISSING_OBJECT.", _missing_object,
            may_count=lambda turn: turn.retried and not turn.block_codes),

    Counted("format_break_total", "Format breaks", Group.FORMAT, "count",
            "Turns whose output broke the format.", lambda turn: turn.format_break),
    Counted("format_repaired_total", "Repaired breaks", Group.FORMAT, "count",
            "Format breaks that the GM repaired.", _repaired),
    Counted("repair_success_rate", "Repair success", Group.FORMAT, "rate",
            "Format breaks that were repaired.", _repaired, _FORMAT_BREAKS, higher_is_better=True),
    Counted("heavy_repair_rate", "Heavy repairs", Group.FORMAT, "rate",
            "Turns that took two or more repair steps.", _heavy_repair),

    *(Counted(f"{name}_rate", flag.title, Group.DIALOGUE, "rate", flag.meaning, attrgetter(name),
              needs_gm=flag.needs_gm) for name, flag in FLAGS.items()),
    Counted("stall_rate", "Stalls", Group.DIALOGUE, "rate",
            "Turns whose stall score is above the threshold.", lambda turn: turn.stalled,
            needs_gm=False, zero_without_gm=True),
    Counted("addressing_violation_rate_raw", "Raw misaddressing", Group.DIALOGUE, "rate",
            "Wrong forms of address in the raw output.", lambda turn: turn.violation_raw,
            needs_gm=False),
    Counted("addressing_violation_rate_final", "Final misaddressing", Group.DIALOGUE, "rate",
            "Wrong forms of address in the final speech.", lambda turn: turn.violation_final,
            needs_gm=False),

    OfMoves("checked_move_count", "Checked moves", Group.MOVES, "count",
            "Applied moves that could be checked against the world's exits.",
            (MoveResult.LEGAL, MoveResult.ILLEGAL), higher_is_better=True),
    OfMoves("illegal_move_count", "Illegal moves", Group.MOVES, "count",
            "Applied moves that follow no exit.", (MoveResult.ILLEGAL,)),
    Counted("blocked_move_count", "Blocked moves", Group.MOVES, "count",
            "Turns that tried a move which the GM refused.", lambda turn: turn.move_blocked),
    Counted("abandoned_move_count", "Abandoned moves", Group.MOVES, "count",
            "Thoughts that give a move up, by the word list.", lambda turn: turn.move_given_up),

    OfColumn("prompt_tokens_avg", "Prompt tokens", Group.LLM, "number",
             "The mean per turn, retries included.", "prompt_tokens"),
    OfColumn("reply_tokens_avg", "Reply tokens", Group.LLM, "number",
             "The mean per turn, retries included.", "reply_tokens"),
    OfColumn("tokens_per_second_p50", "Tokens a second", Group.LLM, "number",
             "The median speed at which a turn's replies were written.", "tokens_per_second", 0.5,
             higher_is_better=True),
    TotalOfColumn("llm_cut_count", "Replies cut", Group.LLM, "count",
                  "LLM replies that stopped at the token limit.", "cut_replies"),
    TotalOfColumn("llm_failed_count", "Failed LLM calls", Group.LLM, "count",
                  "LLM calls that got an error or no reply.", "failed_llm_calls"),

    *_latency("total", "Latency", "the whole time"),
    *_latency("llm", "LLM latency", "the LLM's time"),
    *_latency("gm", "GM latency", "the GM's time"),
)
# fmt: on

METRICS = {metric.name: metric for metric in _ENTRIES}
COUNTED = {name: metric for name, metric in METRICS.items() if isinstance(metric, Counted)}
RATES = {name: metric for name, metric in COUNTED.items() if metric.unit != "count"}
GROUPS = {group: [each for each in _ENTRIES if each.group is group] for group in Group}

BREAKDOWNS: dict[str, Callable[[Outcome], str | int | None]] = {
    "denial_reasons": lambda turn: (turn.denied_reason or "no reason") if _denied(turn) else None,
    "break_types": lambda turn: turn.break_type if turn.format_break else None,
    "repair_methods": lambda turn: turn.repair_method if turn.format_break else None,
    "repair_steps": lambda turn: turn.repair_steps,
    "generation_calls": lambda turn: turn.generation_calls,
}
