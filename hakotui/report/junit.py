"""JUnit XML, as GitLab's, GitHub's and Jenkins's readers take it."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, english, msg
from hakotui.language.terminal import one_line
from hakotui.runs.discovery import enclosing_run
from hakotui.runs.formats.location import RunLocation

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NO_TIME = "0"  # some readers refuse a report without times
_NOT_XML = re.compile("[\ufffe\uffff]")


def check_junit_path(path: Path, locations: Sequence[RunLocation]) -> None:
    if path.exists() and not path.is_file():
        raise InputError(msg("is not a regular file; give --junit a file name"), path)
    is_input = any(path.resolve() == location.path.resolve() for location in locations)
    if is_input or enclosing_run(path.parent) or enclosing_run(path.resolve().parent):
        raise InputError(
            msg("is in a run, which stays untouched; give --junit another place"), path
        )


def add_case(
    suite: Element,
    classname: str,
    name: Words,
    tag: str | None,
    message: Words,
    lines: Sequence[Words],
) -> None:
    """`tag` is `failure`, `error` or `skipped`; a case without one passed."""
    case = SubElement(
        suite, "testcase", classname=xml_line(classname), name=xml_line(name), time=_NO_TIME
    )
    if tag:  # GitLab shows the body, and not the attribute
        SubElement(case, tag, message=xml_line(message)).text = xml_lines([message, *lines])
    if lines:
        SubElement(case, "system-out").text = xml_lines(lines)


def junit_bytes(root: Element) -> bytes:
    """The `testsuites` element as a file, with its counts filled in."""
    for element in (root, *root):
        element.set("time", _NO_TIME)
        for attribute, counted in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{counted}"))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def xml_lines(lines: Sequence[Words]) -> str:
    return "\n".join(map(xml_line, lines))


def xml_line(text: Words) -> str:
    return _NOT_XML.sub("\ufffd", one_line(english(text)))
