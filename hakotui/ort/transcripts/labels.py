"""The lines of a text log that start a message, told from those that only look so."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from hakotui.base.messages import msg
from hakotui.ort.transcripts.conversation import SIDES, ImportNotes, Roles, role_of
from hakotui.ort.transcripts.folds import folds
from hakotui.ort.transcripts.page_text import STAMP, TURN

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
_COUNTER = re.compile(
    rf"(?P<marks>(?:#{{1,6}} )?(?:\*\*)?)"
    rf"(?:[\[(（【]{TURN}[^\])）】]{{0,40}}[\])）】]|{TURN}(?!\d)"
    r"|(?P<bare>#?\d{1,5}[.)]|#\d{1,5}))"
    r"\s*(?:[-–—|:：]\s*)?"
)
_THINK_BLOCK = re.compile(r"<(think|thinking|reasoning)>\n(?:(?!<\1>).)*?</\1>", re.DOTALL)
_INTRODUCES = re.compile(
    r"(?:[:：]|like (?:this|so)|as follows"
    r"|(?:example|sample) (?:dialog(?:ue)?|conversation|exchange)"
    r"|会話例|(?:こんな|次のような|以下のような)\w{0,8})[\W_]{0,4}$",
    re.IGNORECASE,
)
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
    is_spaced: bool = False  # a blank line is above it
    is_introduced: bool = False  # the text above leads up to it, as to an example

    @property
    def form(self) -> tuple[str, bool]:
        return self.style, self.is_announcement


def candidates(lines: list[str], roles: Roles) -> list[Label]:
    """Every line outside a code block that has the shape of a label, whoever it names."""
    found = [label for n, line in enumerate(lines) if (label := _label(n, line.strip(), roles))]
    found = list(_with_surroundings(found, lines))
    code = {*_lines_in_code(lines), *_lines_in_reasoning(lines)}
    outside = [label for label in found if label.line not in code]
    # A log that was pasted inside one fence has no labels outside it.
    return outside if any(label.role for label in outside) or not code else found


def speakers(found: list[Label], notes: ImportNotes) -> list[Label]:
    """A log labels its speakers one way; what looks like a label in another is part of a reply."""
    labels = _without_reasoning_titles([label for label in found if label.role])
    strangers = {label.line for label in found if label.rest and not label.role}
    groups: dict[object, list[Label]] = {}
    for label in labels:
        groups.setdefault((label.form, label.number is None), []).append(label)
    whole = [each for each in map(_unambiguous, groups.values()) if has_both_sides(each)]
    if not whole:
        return _without_quotations(_unambiguous(labels), strangers, notes)
    chosen = min(whole, key=lambda group: group[0].line)
    # Some logs number only some of their labels.
    names = {
        (each.form, each.name.lower()) for each in chosen if each.name.lower() not in _AMBIGUOUS
    }
    lines = {label.line for label in chosen}
    kept = [
        each for each in labels if each.line in lines or (each.form, each.name.lower()) in names
    ]
    return _without_quotations(kept, strangers, notes)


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


def _lines_in_reasoning(lines: list[str]) -> Iterator[int]:
    """A model that reasons often quotes the conversation, labels and all."""
    text = "\n".join(lines)
    spans = [block.span() for block in _THINK_BLOCK.finditer(text)]
    spans += [
        (fold.start, fold.end)
        for fold in folds(text)
        if fold.is_reasoning and text.endswith(">", 0, fold.end)
    ]
    line = position = 0
    for start, end in sorted(spans):
        line, position = line + text.count("\n", position, start), start
        yield from range(line + 1, line + 1 + text.count("\n", start, end))


def _with_surroundings(labels: list[Label], lines: list[str]) -> Iterator[Label]:
    bare = {label.line for label in labels if label.role and not label.rest}
    for label in labels:
        above = next((n for n in range(label.line - 1, -1, -1) if lines[n].strip()), None)
        leads_up = (
            above is not None and above not in bare and _INTRODUCES.search(lines[above][-80:])
        )
        yield replace(label, is_spaced=above != label.line - 1, is_introduced=bool(leads_up))


def _label(index: int, line: str, roles: Roles) -> Label | None:
    line = _TRAILING_STAMP.sub(r"\1", _LEADING_STAMP.sub("", line))
    counter = _COUNTER.match(line)
    label = _plain_label(index, line, roles)
    if not counter or (label and label.role):
        return label
    counted = _plain_label(
        index, counter["marks"] + _LEADING_STAMP.sub("", line[counter.end() :]), roles
    )
    if counted and counter["bare"]:  # a reply's numbered list must not pass for the log's labels
        return replace(counted, style=f"numbered {counted.style}")
    return counted


def _plain_label(index: int, line: str, roles: Roles) -> Label | None:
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


def _without_quotations(
    labels: list[Label], strangers: set[int], notes: ImportNotes
) -> list[Label]:
    """A label that breaks the turn-taking, and is not written like the others, is being quoted.

    So are those of an example dialogue. `strangers` are the lines at which unknown names speak.
    """
    shapes = Counter((label.role, label.name, bool(label.rest)) for label in labels)
    usual = {shape[0]: shape for shape, _ in reversed(shapes.most_common())}
    kept: list[Label] = []
    habits: set[tuple[str, object]] = {("spacing", True)}  # an example is seldom set off more
    is_quoted = False
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        has_no_reply = label.role == "user" and (following is None or following.role == "user")
        odd = {trait for trait, _ in _traits(label) - habits}
        if len(kept) < 2 or kept[-1].role != "assistant":
            is_quoted = False
        elif is_quoted and odd and ("name" in odd or not label.is_spaced):
            pass  # the example goes on
        else:
            is_answered_by_a_stranger = not strangers.isdisjoint((label.line + 1, label.line + 2))
            signs = len(odd) + label.is_introduced + (has_no_reply and is_answered_by_a_stranger)
            # Layout alone varies in a log that was typed by hand.
            is_example = signs > 1 and (has_no_reply or label.is_introduced or "name" in odd)
            is_quoted = (bool(label.rest) and is_example and not label.is_announcement) or (
                has_no_reply and _is_quotation(label, usual["user"], is_last=following is None)
            )
        if is_quoted:
            notes.remark(
                msg(
                    "Line {line} looks like a label, but is read as part of the reply.",
                    line=label.line + 1,
                )
            )
        else:
            # The first label follows no message, so its spacing says nothing.
            habits |= {each for each in _traits(label) if kept or each[0] != "spacing"}
            kept.append(label)
    return kept


def _traits(label: Label) -> set[tuple[str, object]]:
    return {("name", label.name.lower()), ("place", bool(label.rest)), ("spacing", label.is_spaced)}


def _is_quotation(label: Label, usual: tuple[str | None, str, bool], *, is_last: bool) -> bool:
    """Of a label of the user's that no reply follows."""
    # A chat page always shows a reply between two messages of the user.
    if label.is_announcement and (not is_last or label.rest.startswith(_QUOTE_MARKS)):
        return True
    return usual != (label.role, label.name, bool(label.rest)) and _seems_apart(label, usual)


def _seems_apart(label: Label, usual: tuple[str | None, str, bool]) -> bool:
    """People who type a log by hand put a message beside its label or under it, as it fits."""
    return label.is_announcement or label.name.lower() != usual[1].lower()
