"""Findings about single turns."""

from functools import partial

from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check, count_turns, turn_check
from hakotui.metrics.metric_table import COUNTED
from hakotui.runner import RETRY_BUDGET
from hakotui.runs.outcome import Outcome


def _is_llm_error(turn: Outcome) -> bool:
    return turn.llm_fallback


@check("llm_fallback_turns")
def _llm_errors(subject: Subject) -> Finding:
    everything = subject.scopes.everything
    gated = count_turns(subject.scopes.gated, _is_llm_error)
    return Finding(
        count_turns(everything, _is_llm_error),
        "The LLM call failed and the runner logged its fixed apology as a turn. These turns "
        "cannot fail, so they flatter every rate.",
        partial(everything.rows_where, _is_llm_error),
        incomplete=gated > 0,
        unjudged=gated,
        unjudged_as="LLM errors",
        mend="See why the LLM server failed or timed out, and run the experiment again.",
    )


@check("partly_logged")
def _partly_logged(subject: Subject) -> Finding:
    scopes, gated = subject.scopes, subject.scopes.gated
    criteria = (each for gate in subject.gates.values() for each in gate.criteria)
    deciding = {each.rule.metric for each in criteria if each.rule.decides}
    names = sorted(name for name in deciding & COUNTED.keys() if gated[name].unlogged)

    def lacks_one(turn: Outcome) -> bool:
        metrics = (COUNTED[name] for name in names)
        return any(m.among.holds(turn) is not False and m.amount(turn) is None for m in metrics)

    def is_unjudged(turn: Outcome) -> bool:
        return scopes.lacks_gate_field(turn) and not turn.llm_fallback  # those are counted above

    return Finding(
        count_turns(gated, lacks_one),
        "Some turns lack a field that others have. They are left out of that figure, so the "
        "verdict is incomplete.",
        partial(gated.rows_where, lacks_one),
        tuple(f"{name}: {gated[name].note}" for name in names),
        incomplete=True,
        unjudged=count_turns(gated, is_unjudged),
        unjudged_as="lacking a field",
        mend="Log the field for every turn.",
    )


def _steps_contradict(turn: Outcome) -> bool:
    logged, implied = turn.logged_repair_steps, turn.implied_repair_steps
    return logged is not None and implied is not None and min(logged, 3) != implied  # 3 is 3+


turn_check(
    "give_up_card_without_retry",
    lambda turn: turn.give_up_card and not turn.retried and not turn.give_up,
    "The GM put a GIVE_UP card on turns that were never retried. Any retry that gets the card "
    "is logged as a give-up, so this run's give-ups are suspect.",
)
turn_check(
    "give_up_before_budget",
    lambda turn: turn.give_up and turn.retry_steps in range(RETRY_BUDGET),
    f"Turns gave up after fewer than {RETRY_BUDGET} retries, so give_up_rate may be too high "
    "and retry_success_rate too low.",
)
turn_check(
    "allowed_while_blocked",
    lambda turn: turn.still_blocked and turn.allowed and not turn.give_up,
    "Turns ended still blocked (told to retry), yet were allowed and not given up. They count "
    "as retry successes, and in neither give-ups nor denials.",
)
turn_check(
    "retries_past_budget",
    lambda turn: max(turn.retry_steps or 0, (turn.generation_calls or 1) - 1) > RETRY_BUDGET,
    f"Turns were retried more than {RETRY_BUDGET} times, so give_up_rate may be too low.",
)
turn_check(
    "repair_steps_contradict_method",
    _steps_contradict,
    "The logged repair steps do not fit the repair method. Gate-Resilience counts the larger.",
)
turn_check(
    "silent_correction_contradicted",
    lambda turn: turn.silent_contradicted,
    "Turns logged as silent corrections apologise, gave up, or changed no action, so "
    "Gate-3B's silent_correction_rate is too high.",
)
