"""Findings on whether the experiment can show what it was run to show."""

from functools import partial

from hakotui.analysis.figure import Figure
from hakotui.analysis.findings.registry import Finding, Subject, check, count_turns
from hakotui.analysis.gates import judge
from hakotui.analysis.metric_table import COUNTED
from hakotui.analysis.scopes import NO_NAME, Scopes
from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row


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


_SAME_GM = (("A", "B"), ("C", "D"))
_WHAT_DIFFERS = {
    ("A", "B"): "injection with the GM off",
    ("C", "D"): "injection with the GM on",
    ("A", "C"): "the GM without injection",
    ("B", "D"): "the GM with injection",
}


def identical_groups(scopes: Scopes) -> list[tuple[str, ...]]:
    """Conditions that played the same dialogue on every scenario and seed that they share."""
    groups: list[set[str]] = []
    for pair, counts in scopes.sessions.condition_pairs.items():
        if counts.identical and counts.identical == counts.shared:
            joined = [group for group in groups if not group.isdisjoint(pair)]
            groups = [group for group in groups if group not in joined]
            groups.append(set(pair).union(*joined))
    return sorted(tuple(sorted(group)) for group in groups)


@check("identical_conditions", needs_gates=False)
def _identical_conditions(subject: Subject) -> Finding:
    scopes = subject.scopes
    # A GM that never had to step in leaves a session as it was, so a few are to be expected.
    pairs = {
        pair: counts
        for pair, counts in scopes.sessions.condition_pairs.items()
        if counts.identical * 2 > counts.shared or (counts.identical and pair in _SAME_GM)
    }
    details = []
    for (first, second), counts in pairs.items():
        line = f"{first} and {second}: identical in {counts.identical} of {counts.shared} sessions"
        if factor := _WHAT_DIFFERS.get((first, second)):
            line += f", in which {factor} changed nothing"
        details.append(line)
    whole = [" = ".join(group) for group in identical_groups(scopes)]
    if whole:
        message = (
            f"{' and '.join(whole)}, turn for turn: the same experiment under two names, so "
            "the design cannot show an effect of what sets them apart."
        )
    else:
        message = "Conditions play the same dialogue on some seeds, where no effect can show."
    message += " Intervals count a repeated session once."
    if any(counts.previews for counts in pairs.values()):
        message += " This rests on 50-character previews of the text."

    def rows() -> list[Row]:
        names = {name for pair in pairs for name in pair}
        return [row for row in scopes.rows() if row.session.condition in names]

    return Finding(
        sum(counts.identical for counts in pairs.values()),
        message,
        rows,
        tuple(details),
        mend="Check that the runner's condition reaches the prompt.",
    )


@check("simulated_model")
def _simulated_model(subject: Subject) -> Finding:
    return Finding(
        int(subject.run.info.simulated),
        "The runner made the dialogue up and called no LLM, so the figures say nothing about a "
        "model.",
        shortfall="the model is simulated",
        mend="Run the experiment with --mode real.",
    )


@check("too_few_sessions")
def _too_few_sessions(subject: Subject) -> Finding | None:
    scopes, needed = subject.scopes, subject.thresholds.min_sessions
    distinct = scopes.gated.blocks.distinct_sessions
    repeats = scopes.gated.blocks.sessions - distinct
    if distinct >= needed or _sessions_planned(scopes) - repeats >= needed:
        return None
    besides = f" ({repeats} more repeat them)" if repeats else ""
    return Finding(
        distinct,
        f"The gates rest on {distinct} distinct session(s){besides}; a pass needs {needed}. "
        "Turns of one session share a history, so longer sessions do not make up for it.",
        shortfall=f"{distinct} distinct gated session(s) of the {needed} needed",
        mend=f"Run {needed - distinct} more session(s), on new seeds or scenarios.",
    )


def _sessions_planned(scopes: Scopes) -> int:
    """The gated sessions that a live run has announced; 0 for any other run."""
    progress, conditions = scopes.run.status.progress, scopes.run.info.requested_conditions
    if scopes.state != "live" or not (progress and conditions):
        return 0
    return progress.sessions * sum(map(scopes.is_gated, conditions)) // len(conditions)


@check("dirty_gm_version")
def _dirty_gm_version(subject: Subject) -> Finding:
    return Finding(
        int(subject.run.info.gm_dirty),
        "The GM ran with uncommitted changes, so the verdict is not that of any commit.",
    )
