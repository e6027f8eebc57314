"""Findings about which conditions the gates count."""

from functools import partial

from hakotui.metrics.figure import Figure
from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import Subject, check, count_turns
from hakotui.metrics.gates import judge
from hakotui.metrics.metric_table import COUNTED
from hakotui.metrics.scopes import NO_NAME
from hakotui.runner import GM_OFF_CONDITIONS
from hakotui.runs.outcome import Outcome


@check("condition_without_turns")
def _condition_without_turns(subject: Subject) -> Finding | None:
    scopes, run = subject.scopes, subject.run
    if scopes.state != "complete":
        return None
    played = {name for name, figures in scopes.by_condition.items() if figures["turns"].value}
    if run.log and run.log.sees_gm_turns_only:
        played |= GM_OFF_CONDITIONS
    empty = [name for name in run.info.requested_conditions if name not in played]
    return Finding(
        len(empty),
        f"Condition {', '.join(empty)} was requested but has no turns, so the verdict says nothing "
        "about it. The runner skips C and D when the GM's health check fails.",
        incomplete=any(map(scopes.is_gated, empty)),
        mend="Start the GM before the runner, and run the experiment again.",
    )


@check("turns_outside_gates")
def _turns_outside_gates(subject: Subject) -> Finding:
    scopes = subject.scopes
    known = {*GM_OFF_CONDITIONS, "C", "D", *scopes.gated_conditions}
    others = [scopes.by_condition[n or NO_NAME] for n in scopes.conditions if n not in known]
    nameless = scopes.nameless_turns
    return Finding(
        sum(figures.tally.turns for figures in others),
        "Turns in no condition, or in one other than A to D, count in no gate.",
        lambda: [row for figures in others for row in figures.rows_behind("turns")],
        incomplete=nameless > 0,
        unjudged=nameless,
        unjudged_as="in no condition",
        mend="Log a condition for every turn." if nameless else "Use --condition to gate one.",
    )


@check("pooling_changes_verdict")
def _pooling(subject: Subject) -> Finding | None:
    scopes = subject.scopes
    gm_off = count_turns(scopes.everything, _is_gm_off)
    if not gm_off:
        return None

    def diluted(name: str) -> Figure:
        figure = scopes.gated[name]
        is_per_turn = name in COUNTED and COUNTED[name].among.holds(Outcome())
        if not is_per_turn or figure.numerator is None or not figure.denominator:
            return figure
        return Figure(figure.unit, figure.numerator / (figure.denominator + gm_off))

    pooled = judge(diluted, subject.thresholds)
    flips = tuple(
        f"{gate.title}: {gate.status} on GM-on turns, {pooled[name].status} if pooled"
        for name, gate in subject.gates.items()
        if pooled[name].status != gate.status
    )
    return Finding(
        len(flips),
        "Pooling the GM-off turns in, as the runner's own report does, would change a gate. The "
        "verdict here counts GM-on turns only.",
        partial(scopes.everything.rows_where, _is_gm_off),
        flips,
    )


def _is_gm_off(turn: Outcome) -> bool:
    return not turn.gm_on
