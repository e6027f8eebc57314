"""`hakotui gate` for programs: JSON, and JUnit XML that is red exactly when the exit code is."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.findings import Finding
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_table import BREAKDOWNS
from hakotui.analysis.scopes import ScopeFigures
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, clauses, english, sentences
from hakotui.language.terminal import one_line
from hakotui.recording.runner import experiment_of
from hakotui.report.gate import refusal

_MAX_LISTED_TURNS = 1000
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NO_TIME = "0"  # some readers refuse a report without times
_NOT_XML = re.compile("[\ufffe\uffff]")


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
        suite = SubElement(root, "testsuite", name=_safe(assessment.run.name))
        for gate in assessment.gates.values():
            _add_case(suite, classname, gate.title, *_outcome(gate, assessment), _criteria(gate))
        if strict:
            tag = "error" if assessment.incomplete else None
            _add_case(suite, classname, "Release evidence", tag, clauses(assessment.doubts), [])
        SubElement(suite, "system-out").text = _lines(
            [f"{each.code} ({each.count}): {english(each.message)}" for each in assessment.findings]
        )
    for problem in unsearched:
        suite = SubElement(root, "testsuite", name=_safe(str(problem.path)))
        _add_case(suite, str(problem.path), "Readable", "error", problem.problem, [])
    for element in (root, *root):
        element.set("time", _NO_TIME)
        for attribute, counted in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{counted}"))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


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


def _add_case(
    suite: Element, classname: str, name: Words, tag: str | None, message: Words, lines: list[str]
) -> None:
    case = SubElement(
        suite, "testcase", classname=_safe(classname), name=_safe(name), time=_NO_TIME
    )
    if tag:  # GitLab shows the body, and not the attribute
        SubElement(case, tag, message=_safe(message)).text = _lines([message, *lines])
    if lines:
        SubElement(case, "system-out").text = _lines(lines)


def _lines(lines: Sequence[Words]) -> str:
    return "\n".join(map(_safe, lines))


def _safe(text: Words) -> str:
    return _NOT_XML.sub("\ufffd", one_line(english(text)))
