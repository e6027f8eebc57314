"""The JUnit XML of `hakotui gate --junit`: red exactly when the exit code is not 0."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.gates import Gate

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\ufffe\uffff]")


def gate_junit(
    assessments: Sequence[Assessment], *, strict: bool, unsearched: Sequence[InputError]
) -> bytes:
    """A suite per run and a case per gate. `strict` adds a case for the release evidence."""
    root = Element("testsuites", name="hakotui gate")
    for assessment in assessments:
        suite = SubElement(root, "testsuite", name=_safe(assessment.run.name))
        for gate in assessment.gates.values():
            _add_case(suite, gate.title, *_outcome(gate, assessment), _criteria(gate))
        if strict:
            doubts = assessment.doubts
            _add_case(suite, "Release evidence", "error" if doubts else None, "; ".join(doubts), [])
        SubElement(suite, "system-out").text = _lines(
            [f"{each.code} ({each.count}): {each.message}" for each in assessment.findings]
        )
    for problem in unsearched:
        suite = SubElement(root, "testsuite", name=_safe(str(problem.path)))
        _add_case(suite, "Readable", "error", problem.problem, [])
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _outcome(gate: Gate, assessment: Assessment) -> tuple[str | None, str]:
    """The child element that marks a gate's case, and its message."""
    if gate.status == "pass":
        return None, ""
    if gate.name != "3A":
        return "skipped", f"{gate.status}; only Gate-3A blocks a release"
    message = " ".join(filter(None, (assessment.explanation, assessment.mend)))
    return "failure" if gate.status == "fail" else "error", message


def _criteria(gate: Gate) -> list[str]:
    return [
        f"{each.rule.metric} {each.figure.summary}, target {each.target}: {each.status}"
        for each in gate.criteria
        if each.rule.decides
    ]


def _add_case(suite: Element, name: str, tag: str | None, message: str, lines: list[str]) -> None:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=name)
    if tag:
        SubElement(case, tag, message=_safe(message))
    if lines:
        SubElement(case, "system-out").text = _lines(lines)


def _lines(lines: Sequence[str]) -> str:
    return "\n".join(map(_safe, lines))


def _safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", one_line(text))
