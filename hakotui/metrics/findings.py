"""Checks on whether a run's figures can be trusted."""

from collections.abc import Callable, Iterator
from functools import partial

from hakotui.config.settings import Thresholds
from hakotui.metrics import validity
from hakotui.metrics.evidence import lacks_gate_field
from hakotui.metrics.figure import Figure
from hakotui.metrics.file_findings import between_files, in_files
from hakotui.metrics.finding import Finding
from hakotui.metrics.gates import Gate, judge
from hakotui.metrics.metric_table import COUNTED
from hakotui.metrics.recorded import cannot_pass, in_recording
from hakotui.metrics.scope_figures import ScopeFigures
from hakotui.metrics.scopes import NO_NAME, Scopes
from hakotui.runner import GM_OFF_CONDITIONS, RETRY_BUDGET
from hakotui.runs.outcome import Outcome


def _steps_contradict(turn: Outcome) -> bool:
    logged, implied = turn.logged_repair_steps, turn.implied_repair_steps
    return logged is not None and implied is not None and min(logged, 3) != implied  # 3 is 3+


_TURN_CHECKS: dict[str, tuple[Callable[[Outcome], object], str]] = {
    "give_up_card_without_retry": (
        lambda turn: turn.give_up_card and not turn.retried and not turn.give_up,
        "The GM put a GIVE_UP card on turns that were never retried. Any retry that gets the card "
        "is logged as a give-up, so this run's give-ups are suspect.",
    ),
    "give_up_before_budget": (
        lambda turn: turn.give_up and turn.retry_steps in range(RETRY_BUDGET),
        f"Turns gave up after fewer than {RETRY_BUDGET} retries, so give_up_rate may be too high "
        "and retry_success_rate too low.",
    ),
    "allowed_while_blocked": (
        lambda turn: turn.still_blocked and turn.allowed and not turn.give_up,
        "Turns ended still blocked (told to retry), yet were allowed and not given up. They count "
        "as retry successes, and in neither give-ups nor denials.",
    ),
    "retries_past_budget": (
        lambda turn: max(turn.retry_steps or 0, (turn.generation_calls or 1) - 1) > RETRY_BUDGET,
        f"Turns were retried more than {RETRY_BUDGET} times, so give_up_rate may be too low.",
    ),
    "repair_steps_contradict_method": (
        _steps_contradict,
        "The logged repair steps do not fit the repair method. Gate-Resilience counts the larger.",
    ),
    "silent_correction_contradicted": (
        lambda turn: turn.silent_contradicted,
        "Turns logged as silent corrections apologise, gave up, or changed no action, so "
        "Gate-3B's silent_correction_rate is too high.",
    ),
}


def find_all(scopes: Scopes, gates: dict[str, Gate], thresholds: Thresholds) -> list[Finding]:
    findings = (
        cannot_pass(scopes, thresholds),
        *in_recording(scopes),
        *in_files(scopes),
        _llm_fallbacks(scopes),
        *_in_turns(scopes),
        *between_files(scopes),
        *_in_conditions(scopes),
        _pooling(scopes, gates, thresholds),
        _partly_logged(scopes, gates),
        *validity.of_experiment(scopes, thresholds),
    )
    found = [finding for finding in findings if finding.count]
    if not any(finding.withholds for finding in found):
        found[:0] = _never_ended(scopes)
    return found


def _never_ended(scopes: Scopes) -> Iterator[Finding]:
    if scopes.state == "crashed":
        code, cause = "run_cut_short", "The run ended with a failure."
        mend = "Mend what made the runner fail, and run the experiment again."
    elif scopes.state == "stale" and scopes.row_count:
        code, cause = "run_went_stale", "The run stopped changing, and its end was never written."
        mend = "See whether the runner is still alive; if it is not, run the experiment again."
    else:
        return
    message = f"{cause} No gate passes on a part of a run."
    yield Finding(code, 1, message, incomplete=True, withholds=cause, mend=mend)


def _llm_fallbacks(scopes: Scopes) -> Finding:
    def count_in(figures: ScopeFigures) -> int:
        return sum(n for turn, n in figures.tally.outcomes.items() if turn.llm_fallback)

    gated = count_in(scopes.gated)
    return Finding(
        "llm_fallback_turns",
        count_in(scopes.everything),
        "The LLM call failed and the runner logged its fixed apology as a turn. These turns "
        "cannot fail, so they flatter every rate.",
        partial(scopes.everything.rows_where, lambda turn: turn.llm_fallback),
        incomplete=gated > 0,
        unjudged=gated,
        mend="See why the LLM server failed or timed out, and run the experiment again.",
    )


def _in_turns(scopes: Scopes) -> Iterator[Finding]:
    everything = scopes.everything
    for code, (test, message) in _TURN_CHECKS.items():
        count = sum(turns for outcome, turns in everything.tally.outcomes.items() if test(outcome))
        yield Finding(code, count, message, partial(everything.rows_where, test))


def _in_conditions(scopes: Scopes) -> Iterator[Finding]:
    played = {name for name, figures in scopes.by_condition.items() if figures["turns"].value}
    if scopes.run.log and scopes.run.log.sees_gm_turns_only:
        played |= GM_OFF_CONDITIONS  # they never call the GM, so no recording has them
    empty = [name for name in scopes.run.info.requested_conditions if name not in played]
    yield Finding(
        "condition_without_turns",
        len(empty) if scopes.state == "complete" else 0,
        f"Condition {', '.join(empty)} was requested but has no turns, so the verdict says nothing "
        "about it. The runner skips C and D when the GM's health check fails.",
        incomplete=any(map(scopes.is_gated, empty)),
        mend="Start the GM before the runner, and run the experiment again.",
    )
    known = {*GM_OFF_CONDITIONS, "C", "D", *scopes.gated_conditions}
    others = [scopes.by_condition[n or NO_NAME] for n in scopes.conditions if n not in known]
    nameless = scopes.nameless_turns
    yield Finding(
        "turns_outside_gates",
        sum(figures.tally.turns for figures in others),
        "Turns in no condition, or in one other than A to D, count in no gate.",
        lambda: [row for figures in others for row in figures.rows_behind("turns")],
        incomplete=nameless > 0,
        unjudged=nameless,
        mend="Log a condition for every turn." if nameless else "Use --condition to gate one.",
    )


def _pooling(scopes: Scopes, gates: dict[str, Gate], thresholds: Thresholds) -> Finding:
    outcomes = scopes.everything.tally.outcomes
    gm_off = sum(turns for outcome, turns in outcomes.items() if not outcome.gm_on)

    def diluted(name: str) -> Figure:
        figure = scopes.gated[name]
        is_per_turn = name in COUNTED and COUNTED[name].among.holds(Outcome())
        if not is_per_turn or figure.numerator is None or not figure.denominator:
            return figure
        return Figure(figure.unit, figure.numerator / (figure.denominator + gm_off))

    pooled = judge(diluted, thresholds) if gm_off else gates
    flips = tuple(
        f"{gate.title}: {gate.status} on GM-on turns, {pooled[name].status} if pooled"
        for name, gate in gates.items()
        if pooled[name].status != gate.status
    )
    return Finding(
        "pooling_changes_verdict",
        len(flips),
        "Pooling the GM-off turns in, as the runner's own report does, would change a gate. The "
        "verdict here counts GM-on turns only.",
        partial(scopes.everything.rows_where, lambda turn: not turn.gm_on),
        flips,
    )


def _partly_logged(scopes: Scopes, gates: dict[str, Gate]) -> Finding:
    deciding = {c.rule.metric for gate in gates.values() for c in gate.criteria if c.rule.decides}
    names = sorted(name for name in deciding & COUNTED.keys() if scopes.gated[name].unlogged)

    def lacks_one(turn: Outcome) -> bool:
        metrics = (COUNTED[name] for name in names)
        return any(m.among.holds(turn) is not False and m.amount(turn) is None for m in metrics)

    return Finding(
        "partly_logged",
        sum(turns for outcome, turns in scopes.gated.tally.outcomes.items() if lacks_one(outcome)),
        "Some turns lack a field that others have. They are left out of that figure, so the "
        "verdict is incomplete.",
        partial(scopes.gated.rows_where, lacks_one),
        tuple(f"{name}: {scopes.gated[name].note}" for name in names),
        incomplete=True,
        unjudged=sum(
            turns
            for outcome, turns in scopes.gated.tally.outcomes.items()
            if lacks_gate_field(outcome, scopes.gated) and not outcome.llm_fallback
        ),
        mend="Log the field for every turn.",
    )
