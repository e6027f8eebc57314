"""`hakotui gate` for programs: JSON, and JUnit XML that is red exactly when the exit code is."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.findings import Finding
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_table import BREAKDOWNS
from hakotui.analysis.scopes import ScopeFigures
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, clauses, english, sentences
from hakotui.recording.runner import experiment_of
from hakotui.report.gate import refusal
from hakotui.report.junit import add_case, junit_bytes, xml_line, xml_lines

_MAX_LISTED_TURNS = 1000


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


def gate_junit(
    assessments: Sequence[Assessment], *, strict: bool, unsearched: Sequence[InputError]
) -> bytes:
    """A suite per run and a case per gate. `strict` adds a case for the release evidence."""
    root = Element("testsuites", name="hakotui gate")
    for assessment, classname in zip(assessments, _classnames(assessments), strict=True):
        suite = SubElement(root, "testsuite", name=xml_line(assessment.run.name))
        for gate in assessment.gates.values():
            add_case(suite, classname, gate.title, *_outcome(gate, assessment), _criteria(gate))
        if strict:
            tag = "error" if assessment.incomplete else None
            add_case(suite, classname, "Release evidence", tag, clauses(assessment.doubts), [])
        SubElement(suite, "system-out").text = xml_lines(
            [f"{each.code} ({each.count}): {english(each.message)}" for each in assessment.findings]
        )
    for problem in unsearched:
        suite = SubElement(root, "testsuite", name=xml_line(str(problem.path)))
        add_case(suite, str(problem.path), "Readable", "error", problem.problem, [])
    return junit_bytes(root)


def _figures_json(figures: ScopeFigures) -> dict[str, Any]:
    return {
        "metrics": {name: figures[name].as_json() for name in figures.metrics},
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
        "target": criterion.bare_target or None,
        "close": criterion.close,
        "changed_threshold": criterion.changed,
        **criterion.figure.as_json(),
    }
    if criterion.close:
        document["sessions_to_settle"] = criterion.sessions_to_settle
    return document


def _finding_json(finding: Finding) -> dict[str, Any]:
    turns = sorted((row.session.id, row.number) for row in finding.rows()[:_MAX_LISTED_TURNS])
    return {
        "code": finding.code,
        "count": finding.count,
        "message": finding.message,
        "details": finding.details,
        "mend": finding.mend,
        "turns": [{"session_id": session, "turn_number": number} for session, number in turns],
    }


def _classnames(assessments: Sequence[Assessment]) -> list[str]:
    """CI matches cases across builds by these, so an experiment's newest run drops its time."""
    names: dict[str, None] = {}
    for run in (each.run for each in assessments):
        choices = (experiment_of(run.name), run.name, str(run.location.path))
        free = (name for name in choices if name and name not in names)
        names[next(free, f"{run.name} {len(names)}")] = None
    return list(names)


def _outcome(gate: Gate, assessment: Assessment) -> tuple[str | None, Words]:
    """The child element that marks a gate's case, and its message."""
    if gate.name == "3A" and (refused := refusal(assessment, strict=False)):
        return "error", refused
    if gate.status == "pass":
        return None, ""
    if gate.name != "3A":
        return "skipped", f"{gate.status}; only Gate-3A blocks a release"
    message = sentences([assessment.explanation, assessment.mend])
    return "failure" if gate.status == "fail" else "error", message


def _criteria(gate: Gate) -> list[str]:
    return [
        f"{each.rule.metric} {english(each.figure.summary)}, "
        f"target {english(each.target)}: {each.status}"
        for each in gate.criteria
        if each.rule.decides
    ]
