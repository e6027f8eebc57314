"""Every metric. A new one is one entry here; gates, screens, JSON and reports follow."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from hakotui.analysis.figure import Cause
from hakotui.analysis.flags import flags_for
from hakotui.analysis.metric_kinds import (
    Counted,
    Denominator,
    FlagRate,
    Group,
    Metric,
    OfColumn,
    OfCrashes,
    OfMoves,
    TotalOfColumn,
)
from hakotui.analysis.moves import MoveResult
from hakotui.base.messages import Words, msg
from hakotui.config.settings import Settings
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.flags import Flag
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Run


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


def _latency(kind: str, titles: tuple[Words, Words, Words], time: Words) -> Iterator[Metric]:
    """The median, 95th percentile and mean of one latency column."""
    column = f"{kind}_latency_ms"
    for statistic, quantile, title, meaning in (
        ("p50", 0.5, titles[0], msg("The median of {time} per turn.", time=time)),
        ("p95", 0.95, titles[1], msg("The 95th percentile of {time} per turn.", time=time)),
        ("avg", None, titles[2], msg("The mean of {time} per turn.", time=time)),
    ):
        yield OfColumn(
            f"{column}_{statistic}",
            title,
            Group.LATENCY,
            "ms",
            meaning,
            column,
            quantile,
            needs_gm=kind == "gm",
            reported_as=statistic if kind == "total" else None,
        )


_RETRIED = Denominator(lambda turn: turn.retried, Cause.NO_RETRY)
_FORMAT_BREAKS = Denominator(lambda turn: turn.format_break, Cause.NO_FORMAT_BREAK)

# fmt: off
_ENTRIES: tuple[Metric, ...] = (
    Counted("turns", msg("Turns"), Group.RUN, "count", msg("Turns played."), lambda _: 1,
            needs_gm=False, higher_is_better=True, reported=lambda totals: totals.turns or 0),
    OfCrashes("gm_crash_count", msg("GM crashes"), Group.RUN, "count",
              msg("Times the GM failed a step or a reset.")),

    Counted("give_up_rate", msg("Give-ups"), Group.RETRIES, "rate",
            msg("Turns that ended in GIVE_UP."), lambda turn: turn.give_up),
    Counted("avg_retry_steps_extra", msg("Extra LLM calls"), Group.RETRIES, "mean",
            msg("Extra LLM calls per turn."), _extra_calls),
    Counted("retry_success_rate", msg("Retry success"), Group.RETRIES, "rate",
            msg("Retried turns that ended allowed and not given up."),
            _retry_succeeded, _RETRIED, higher_is_better=True),
    Counted("retry_success_strict_rate", msg("Strict retry success"), Group.RETRIES, "rate",
            msg("Retry successes that did not end still blocked."),
            _retry_unblocked, _RETRIED, higher_is_better=True),
    Counted("silent_correction_rate", msg("Silent corrections"), Group.RETRIES, "rate",
            msg("Turns corrected without an apology, of all turns."),
            lambda turn: turn.silent_correction, higher_is_better=True),
    Counted("silent_correction_rate_per_retry", msg("Silent per retry"), Group.RETRIES, "rate",
            msg("Turns corrected without an apology, of retried turns."),
            lambda turn: turn.silent_correction, _RETRIED, higher_is_better=True),
    Counted("preflight_triggered", msg("Caught by preflight"), Group.RETRIES, "count",
            msg("Turns in which preflight found an impossible action."),
            lambda turn: turn.preflight_triggered),
    Counted("preflight_retry_suggested", msg("Retries suggested"), Group.RETRIES, "count",
            msg("Turns for which the GM suggested a retry."), lambda turn: turn.retry_suggested),
    Counted("preflight_retry_executed", msg("Retried turns"), Group.RETRIES, "count",
            msg("Turns that were retried."), lambda turn: turn.retried),
    Counted("still_blocked_count", msg("Still blocked"), Group.RETRIES, "count",
            msg("Turns that ended with the GM still asking for a retry."),
            lambda turn: turn.still_blocked),

    Counted("impossible_action_rate", msg("Denials"), Group.DENIALS, "rate",
            msg("Turns that the GM finally denied."), _denied,
            needs_gm=False, zero_without_gm=True, reported=lambda totals: totals.denied),
    Counted("hard_denied_count", msg("Hard denials"), Group.DENIALS, "count",
            msg("Turns denied outright, with no retry offered."), lambda turn: turn.hard_denied),
    Counted("preflight_hard_denied", msg("Denied after retries"), Group.DENIALS, "count",
            msg("Turns still denied after the last retry allowed."), _denied_after_budget),
    Counted("missing_object_rate", msg("Missing objects"), Group.DENIALS, "rate",
            msg("Turns with an attempt blocked as MISSING_OBJECT."), _missing_object,
            may_count=lambda turn: turn.retried and not turn.block_codes),

    Counted("format_break_total", msg("Format breaks"), Group.FORMAT, "count",
            msg("Turns whose output broke the format."), lambda turn: turn.format_break),
    Counted("format_repaired_total", msg("Repaired breaks"), Group.FORMAT, "count",
            msg("Format breaks that the GM repaired."), _repaired),
    Counted("repair_success_rate", msg("Repair success"), Group.FORMAT, "rate",
            msg("Format breaks that were repaired."),
            _repaired, _FORMAT_BREAKS, higher_is_better=True),
    Counted("heavy_repair_rate", msg("Heavy repairs"), Group.FORMAT, "rate",
            msg("Turns that took two or more repair steps."), _heavy_repair),

    Counted("stall_rate", msg("Stalls"), Group.DIALOGUE, "rate",
            msg("Turns whose stall score is above the threshold."), lambda turn: turn.stalled,
            needs_gm=False, zero_without_gm=True),
    Counted("addressing_violation_rate_raw", msg("Raw misaddressing"), Group.DIALOGUE, "rate",
            msg("Wrong forms of address in the raw output."), lambda turn: turn.violation_raw,
            needs_gm=False),
    Counted("addressing_violation_rate_final", msg("Final misaddressing"), Group.DIALOGUE, "rate",
            msg("Wrong forms of address in the final speech."), lambda turn: turn.violation_final,
            needs_gm=False),

    OfMoves("checked_move_count", msg("Checked moves"), Group.MOVES, "count",
            msg("Applied moves that could be checked against the world's exits."),
            (MoveResult.LEGAL, MoveResult.ILLEGAL), higher_is_better=True),
    OfMoves("illegal_move_count", msg("Illegal moves"), Group.MOVES, "count",
            msg("Applied moves that follow no exit."), (MoveResult.ILLEGAL,)),
    Counted("blocked_move_count", msg("Blocked moves"), Group.MOVES, "count",
            msg("Turns that tried a move which the GM refused."), lambda turn: turn.move_blocked),
    Counted("abandoned_move_count", msg("Abandoned moves"), Group.MOVES, "count",
            msg("Thoughts that give a move up, by the word list."),
            lambda turn: turn.move_given_up),

    OfColumn("prompt_tokens_avg", msg("Prompt tokens"), Group.LLM, "number",
             msg("The mean per turn, retries included."), "prompt_tokens"),
    OfColumn("reply_tokens_avg", msg("Reply tokens"), Group.LLM, "number",
             msg("The mean per turn, retries included."), "reply_tokens"),
    OfColumn("tokens_per_second_p50", msg("Tokens a second"), Group.LLM, "number",
             msg("The median speed at which a turn's replies were written."),
             "tokens_per_second", 0.5,
             higher_is_better=True),
    TotalOfColumn("llm_cut_count", msg("Replies cut"), Group.LLM, "count",
                  msg("LLM replies that stopped at the token limit."), "cut_replies"),
    TotalOfColumn("llm_failed_count", msg("Failed LLM calls"), Group.LLM, "count",
                  msg("LLM calls that got an error or no reply."), "failed_llm_calls"),

    *_latency("total", (msg("Latency, p50"), msg("Latency, p95"), msg("Latency, avg")),
              msg("the whole time")),
    *_latency("llm", (msg("LLM latency, p50"), msg("LLM latency, p95"), msg("LLM latency, avg")),
              msg("the LLM's time")),
    *_latency("gm", (msg("GM latency, p50"), msg("GM latency, p95"), msg("GM latency, avg")),
              msg("the GM's time")),
)
# fmt: on


class Metrics(Mapping[str, Metric]):
    """The built-in metrics and the rates of some flags, by name, in the order shown."""

    def __init__(self, flags: Iterable[Flag] = ()) -> None:
        flag_rates = [FlagRate.of(flag) for flag in flags]
        entries = [*flag_rates, *_ENTRIES]
        self.groups = {group: [each for each in entries if each.group is group] for group in Group}
        self._by_name = {each.name: each for group in self.groups.values() for each in group}
        if len(self._by_name) < len(entries):
            raise ValueError("a flag's rate has the name of another metric")
        self.flag_rates = {rate.name: rate.flag for rate in flag_rates}
        # Those that are counted per turn, and so have block intervals and paired differences.
        self.rates = {
            name: metric
            for name, metric in self._by_name.items()
            if isinstance(metric, Counted) and metric.unit != "count"
        }

    def __getitem__(self, name: str) -> Metric:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


BUILT_IN = Metrics()  # all but the flags' rates
COUNTED = {name: metric for name, metric in BUILT_IN.items() if isinstance(metric, Counted)}
_metrics_with = lru_cache(maxsize=32)(Metrics)


def metrics_among(runs: Iterable[Run]) -> Metrics:
    """Every metric that one of the runs has."""
    flags = {name: flag for run in runs for name, flag in run.flags.items()}
    return _metrics_with(tuple(flags.values()))


def metrics_for(settings: Settings) -> Metrics:
    """The metrics that every run has when it is read with these settings."""
    return _metrics_with(tuple(flag for flag in flags_for(settings).values() if not flag.costly))


BREAKDOWNS: dict[str, Callable[[Outcome], str | int | None]] = {
    "denial_reasons": lambda turn: (turn.denied_reason or "no reason") if _denied(turn) else None,
    "break_types": lambda turn: turn.break_type if turn.format_break else None,
    "repair_methods": lambda turn: turn.repair_method if turn.format_break else None,
    "repair_steps": lambda turn: turn.repair_steps,
    "generation_calls": lambda turn: turn.generation_calls,
}
