"""The lines of a text log that start a message, told from those that only look so."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from hakotui.base.messages import msg
from hakotui.ort.transcripts.conversation import SIDES, ImportNotes, Roles, role_of
from hakotui.ort.transcripts.page_text import STAMP

_ASIDE = rf"(?:[(（][^()（）]{{0,60}}[)）]|\[{STAMP}\])?"
_NAME = rf"(?P<name>[^\s*:：#>\[\]【】()（）][^*:：\[\]【】()（）]{{0,59}}){_ASIDE}\s?"
_STYLES = {
    "heading": re.compile(rf"#{{1,6}}\s*\**{_NAME}\**[:：]?\**\s*(?P<rest>)$"),
    "bold": re.compile(
        rf"(?:[-*>] )?\*\*{_NAME}(?:[:：]\s?\*\*|\*\*\s?{_ASIDE}(?:[:：]|(?=\s|$)))"
        r"(?P<rest>.*)"
    ),
    "bracket": re.compile(rf"[\[【]{_NAME}[\]】](?!\()[:：]?(?P<rest>.*)"),
    "colon": re.compile(rf"{_NAME}[:：](?!//)(?P<rest>.*)"),
    "alone": re.compile(rf"{_NAME}(?P<rest>)$"),
}
_LEADING_STAMP = re.compile(rf"^[\[(]?{STAMP}[\])]?\s+(?:[-–—|]\s+)?|^\[[\d\s:/.T-]+\]\s*")
_TRAILING_STAMP = re.compile(rf"^([^:：]{{1,60}}?)\s+(?:[-–—|·•@]\s*|at )?{STAMP}(?=\**[:：]?\**$)")
# How chat pages announce a message to screen readers.
_SAID = re.compile(
    r"(?: said| responded| asked| replied| ?の(?:発言|回答|返答|応答|プロンプト|入力))\W*$",
    re.IGNORECASE,
)
_DECORATION = re.compile(r"^\W+|(?<=\w)\W+$")
_NUMBERED = re.compile(r"(.*?\D)[ #-]?(\d{1,6})")
_QUOTE_MARKS = tuple("\"'“‘「『>")
# Replies use these as labels of their own, as in a quiz.
_AMBIGUOUS = {"q", "a", "u", "g", "me", "model", "prompt", "response", "質問", "回答", "応答"}
_REASONING = ("reasoning", "thinking")


@dataclass(frozen=True)
class Label:
    line: int
    style: str
    name: str  # as written, without its number or decoration
    role: str | None  # none for a name that is not known
    number: int | None
    rest: str  # of the line
    is_announcement: bool  # as in "You said:"

    @property
    def form(self) -> tuple[str, bool]:
        return self.style, self.is_announcement


def candidates(lines: list[str], roles: Roles) -> list[Label]:
    """Every line outside a code block that has the shape of a label, whoever it names."""
    found = [label for n, line in enumerate(lines) if (label := _label(n, line.strip(), roles))]
    code = set(_lines_in_code(lines))
    outside = [label for label in found if label.line not in code]
    # A log that was pasted inside one fence has no labels outside it.
    return outside if any(label.role for label in outside) or not code else found


def speakers(found: list[Label], notes: ImportNotes) -> list[Label]:
    """A log labels its speakers one way; what looks like a label in another is part of a reply."""
    labels = _without_reasoning_titles([label for label in found if label.role])
    groups: dict[object, list[Label]] = {}
    for label in labels:
        groups.setdefault((label.form, label.number is None), []).append(label)
    whole = [each for each in map(_unambiguous, groups.values()) if has_both_sides(each)]
    if not whole:
        return _without_quotations(_unambiguous(labels), notes)
    chosen = min(whole, key=lambda group: group[0].line)
    # Some logs number only some of their labels.
    names = {
        (each.form, each.name.lower()) for each in chosen if each.name.lower() not in _AMBIGUOUS
    }
    lines = {label.line for label in chosen}
    kept = [
        each for each in labels if each.line in lines or (each.form, each.name.lower()) in names
    ]
    return _without_quotations(kept, notes)


def partner_of(found: list[Label]) -> tuple[str, str] | None:
    """If one side has no known name, the name that takes turns with the other, and its role."""
    known = [label for label in found if label.role in SIDES]
    if not known:
        return None
    (role, form), count = Counter((each.role, each.form) for each in known).most_common(1)[0]
    alike = [label for label in found if label.form == form]
    if has_both_sides(alike) or (count < 2 and not form[1]):
        return None
    pairs = pairwise(alike) if role == "user" else pairwise(reversed(alike))
    names = Counter(other.name for one, other in pairs if one.role == role and not other.role)
    for name, turns in names.most_common(1):
        if turns >= max(count - 1, 1 if form[1] else 2):
            return name, "assistant" if role == "user" else "user"
    return None


def has_both_sides(labels: list[Label]) -> bool:
    return set(SIDES) <= {label.role for label in labels}


def _lines_in_code(lines: list[str]) -> Iterator[int]:
    start, fence = 0, ""
    for index, line in enumerate(lines):
        if marks := re.match(r"\s*(`{3,})[^`]*$", line):
            if not fence:
                start, fence = index, marks[1]
            elif len(marks[1]) >= len(fence):
                yield from range(start, index)
                fence = ""


def _label(index: int, line: str, roles: Roles) -> Label | None:
    line = _TRAILING_STAMP.sub(r"\1", _LEADING_STAMP.sub("", line))
    unknown = None
    for style, pattern in _STYLES.items():
        if hit := pattern.match(line):
            written = hit["name"].strip()
            name, is_announcement = _SAID.subn("", written)
            name, number, role = _identify(name, roles)
            role = role or role_of(written, roles)
            label = Label(
                index, style, name, role, number, hit["rest"].strip(), bool(is_announcement)
            )
            if role:
                return label
            if name and (style != "alone" or is_announcement):
                unknown = unknown or label
    return unknown


def _identify(name: str, roles: Roles) -> tuple[str, int | None, str | None]:
    """A label's name without its decoration and number, that number, and its role."""
    if role := role_of(name, roles) or role_of(name := _DECORATION.sub("", name), roles):
        return name, None, role
    if parts := _NUMBERED.fullmatch(name):
        return parts[1].strip(), int(parts[2]), role_of(parts[1], roles)
    return name, None, None


def _unambiguous(labels: list[Label]) -> list[Label]:
    plain = [each for each in labels if each.name.lower() not in _AMBIGUOUS - {"u", "g"}]
    return plain if has_both_sides(plain) else labels


def _without_reasoning_titles(labels: list[Label]) -> list[Label]:
    """Under a reply's label, Thinking is a part of that reply and not a speaker."""
    titles = {
        label.line
        for before, label in pairwise(labels)
        if before.role == "assistant" and label.name.lower() in _REASONING
    }
    return [label for label in labels if label.line not in titles]


def _without_quotations(labels: list[Label], notes: ImportNotes) -> list[Label]:
    """A label that breaks the turn-taking, and is not written like the others, is being quoted."""
    shapes = Counter((label.role, label.name, bool(label.rest)) for label in labels)
    usual = {shape[0]: shape for shape, _ in reversed(shapes.most_common())}
    kept: list[Label] = []
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        is_unusual = usual[label.role] != (label.role, label.name, bool(label.rest))
        if kept and label.role == "user" and kept[-1].role == "assistant":
            has_no_reply = following is None or following.role == "user"
            quotes = label.is_announcement and label.rest.startswith(_QUOTE_MARKS)
            is_quoted = has_no_reply and (
                quotes or (is_unusual and _seems_apart(label, usual["user"]))
            )
            # A chat page always shows a reply between two messages of the user.
            is_quoted |= label.is_announcement and following is not None and has_no_reply
            if is_quoted:
                notes.remark(
                    msg(
                        "Line {line} looks like a label, but is read as part of the reply.",
                        line=label.line + 1,
                    )
                )
                continue
        kept.append(label)
    return kept


def _seems_apart(label: Label, usual: tuple[str | None, str, bool]) -> bool:
    """People who type a log by hand put a message beside its label or under it, as it fits."""
    return label.is_announcement or label.name.lower() != usual[1].lower()
