"""The JSON of `hakotui gate --json`."""

from typing import Any

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.findings import Finding
from hakotui.metrics.gates import Criterion, Gate
from hakotui.metrics.metric_table import BREAKDOWNS, METRICS
from hakotui.metrics.scope_figures import ScopeFigures

MAX_LISTED_TURNS = 1000


def run_json(assessment: Assessment, *, sessions: bool = False) -> dict[str, Any]:
    scopes = assessment.scopes
    document = {
        "name": assessment.run.name,
        "state": assessment.state,
        "verdict": assessment.verdict,
        "provisional": assessment.provisional,
        "incomplete": assessment.incomplete,
        "explanation": assessment.explanation,
        "mend": assessment.mend,
        "doubts": assessment.doubts,
        "changed_thresholds": assessment.changed_thresholds,
        "model": assessment.run.info.model,
        "turns": assessment.turns,
        "gated_conditions": list(filter(None, scopes.gated_conditions)),
        "gates": {name: _gate_json(gate) for name, gate in assessment.gates.items()},
        **_figures_json(scopes.gated),
        "by_condition": {name: _figures_json(each) for name, each in scopes.by_condition.items()},
        "by_scenario": {name: _figures_json(each) for name, each in scopes.by_scenario.items()},
        "findings": [_finding_json(finding) for finding in assessment.findings],
    }
    if sessions:
        ordered = sorted(assessment.run.sessions, key=lambda session: session.id)
        document["by_session"] = {s.id: _figures_json(scopes.of_session(s)) for s in ordered}
    return document


def _figures_json(figures: ScopeFigures) -> dict[str, Any]:
    return {
        "metrics": {name: figures[name].as_json() for name in METRICS},
        "breakdowns": {name: figures.breakdown(name) for name in BREAKDOWNS},
    }


def _gate_json(gate: Gate) -> dict[str, Any]:
    return {
        "status": gate.status,
        "close": gate.close,
        "changed_threshold": gate.changed,
        "note": gate.note,
        "withheld": gate.withheld,
        "criteria": [_criterion_json(criterion) for criterion in gate.criteria],
    }


def _criterion_json(criterion: Criterion) -> dict[str, Any]:
    document = {
        "metric": criterion.rule.metric,
        "decides": criterion.rule.decides,
        "status": criterion.status,
        "target": criterion.target.removesuffix(" *") or None,
        "close": criterion.close,
        "changed_threshold": criterion.changed,
        **criterion.figure.as_json(),
    }
    if criterion.close:
        document["sessions_to_settle"] = criterion.sessions_to_settle
    return document


def _finding_json(finding: Finding) -> dict[str, Any]:
    turns = sorted((row.session.id, row.number) for row in finding.rows()[:MAX_LISTED_TURNS])
    return {
        "code": finding.code,
        "count": finding.count,
        "message": finding.message,
        "details": finding.details,
        "mend": finding.mend,
        "turns": [{"session_id": session, "turn_number": number} for session, number in turns],
    }
