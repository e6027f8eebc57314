"""Withholding a pass that the run does not prove, and saying what is missing."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hakotui.config.settings import Thresholds
from hakotui.metrics.figure import Cause
from hakotui.metrics.findings import Finding
from hakotui.metrics.gates import Gate, judge, withhold
from hakotui.metrics.scope_figures import ScopeFigures
from hakotui.metrics.scopes import Scopes
from hakotui.metrics.tally import Tally
from hakotui.runner import RETRY_BUDGET
from hakotui.runs.outcome import Outcome

_HURT_BY_GIVE_UPS = (
    *("give_up_rate", "avg_retry_steps_extra", "retry_success_rate"),
    *("silent_correction_rate", "silent_correction_rate_per_retry"),
)
_LOGGED_AS = {
    "give_up_rate": "give_up",
    "avg_retry_steps_extra": "total_generation_calls",
    "hard_denied_count": "allowed",
}


class Unknown(NamedTuple):
    missing: str
    mend: str


def on_evidence(
    gates: dict[str, Gate], findings: Sequence[Finding], scopes: Scopes, thresholds: Thresholds
) -> dict[str, Gate]:
    """Takes the gates as the figures alone judge them. Only passes change, to unknown."""
    if reason := next((each.withholds for each in findings if each.withholds), None):
        reason = f"{reason} {_how_far(scopes)}"
        return {name: withhold(gate, reason) for name, gate in gates.items()}
    unjudged = sum(finding.unjudged for finding in findings)
    if not unjudged:
        return gates
    counted = Counter(outcome for each in findings for outcome in each.unjudged_outcomes)
    worst = _with_give_ups(scopes, unjudged, counted)
    at_worst = judge(
        lambda name: (worst if name in _HURT_BY_GIVE_UPS else scopes.gated)[name], thresholds
    )
    kinds = ", ".join(f"{each.unjudged:,} {each.unjudged_as}" for each in findings if each.unjudged)
    reason = f"{unjudged:,} turn(s) cannot be judged ({kinds}); as give-ups they undo the pass."
    # Unjudged turns that are enough to undo Gate-3A could hide a bad repair or move as well.
    if at_worst["3A"].status == "fail" and gates["3A"].status != "fail":
        return {name: withhold(gate, reason) for name, gate in gates.items()}
    return {
        name: withhold(
            gate, reason, {c.rule.metric for c in at_worst[name].criteria if c.status != "pass"}
        )
        for name, gate in gates.items()
    }


def too_little_evidence(findings: Sequence[Finding]) -> Unknown | None:
    """Why no gate can pass even on the whole run, if that is so."""
    causes = sorted(
        (each for each in findings if each.shortfall),
        # The root cause first: a simulation repeats itself, and silent sessions are all alike.
        key=lambda each: (each.code != "simulated_model", each.code == "too_few_sessions"),
    )
    if not causes:
        return None
    reasons = "; ".join(each.shortfall or "" for each in causes)
    return Unknown(f"No gate can pass: {reasons}.", causes[0].mend or "")


def why_unknown(gate: Gate, findings: Sequence[Finding], scopes: Scopes) -> Unknown:
    """For a gate whose status is unknown."""
    is_running = scopes.state in ("waiting", "live")
    again = "Run the experiment again."
    if cause := next((each for each in findings if each.withholds), None):
        return Unknown(f"{cause.withholds} {_how_far(scopes)}", cause.mend or again)
    if gate.withheld:
        cause = max(findings, key=lambda each: each.unjudged)
        return Unknown(gate.withheld, cause.mend or again)
    file_mend = next((each.mend for each in findings if each.incomplete and each.mend), None)
    if not scopes.gated["turns"].value:
        if is_running:
            return Unknown("No GM-on turns to judge yet.", file_mend or "Wait for the run.")
        mend = file_mend or "Run condition C or D, with the GM started before the runner."
        return Unknown("No GM-on turns to judge.", mend)
    criterion = next(each for each in gate.criteria if each.status == "unknown")
    metric, note = criterion.rule.metric, criterion.figure.note
    if criterion.figure.cause is Cause.NOT_LOGGED and metric in _LOGGED_AS:
        mend = f"Use a runner that logs {_LOGGED_AS[metric]}, or run it under hakotui record."
    elif criterion.figure.gm_off:
        mend = "Gate on condition C or D."
    elif is_running:
        mend = "Wait for the run to end. Under hakotui record a run is judged as it goes."
    else:
        mend = "Add the run's turns_log.json, or run it again under hakotui record."
    return Unknown(f"{gate.title} cannot be judged: {metric}, {note}.", file_mend or mend)


def _how_far(scopes: Scopes) -> str:
    held = scopes.gated.tally.turns
    planned = scopes.run.status.planned_gated_turns
    planned = held + scopes.missing_turns if scopes.missing_turns else planned
    of = f" of {planned:,}" if planned and planned >= held else ""
    return f"It got as far as {held:,}{of} gated turn(s)."


def _with_give_ups(scopes: Scopes, unjudged: int, counted: Counter[Outcome]) -> ScopeFigures:
    """Unjudged turns that are among the gated ones become give-ups; the others are added."""
    outcomes: Counter[Outcome] = Counter()
    for outcome, turns in scopes.gated.tally.outcomes.items():
        is_unjudged = outcome.llm_fallback or scopes.lacks_gate_field(outcome)
        doubted = turns if is_unjudged else min(counted[outcome], turns)
        unjudged -= doubted
        if doubted:
            outcomes[_given_up(outcome)] += doubted
        if doubted < turns:
            outcomes[outcome] += turns - doubted
    if unjudged > 0:
        outcomes[_given_up(Outcome(allowed=True))] += unjudged
    return ScopeFigures(Tally(outcomes))


def _given_up(turn: Outcome) -> Outcome:
    calls = max(turn.generation_calls or 0, RETRY_BUDGET + 1)
    return replace(
        turn, give_up=True, retried=True, generation_calls=calls, silent_correction=False
    )
