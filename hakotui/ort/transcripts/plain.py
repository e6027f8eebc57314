"""Markdown and pasted text, in which a label starts each message."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from hakotui.ort.transcripts.conversation import Conversation, Message, Roles, role_of, tidy

_ASIDE = r"(?:[(（][^()（）]{0,60}[)）])?"
_NAME = rf"(?P<name>[^\s*:：#>\[\]【】()（）][^*:：\[\]【】()（）]{{0,39}}){_ASIDE}\s?"
_STYLES = {
    "heading": re.compile(rf"(?P<level>#{{1,6}})\s*\**{_NAME}\**[:：]?\**\s*(?P<rest>)$"),
    "bold": re.compile(
        rf"(?:[-*>] )?\*\*{_NAME}(?:[:：]\s?\*\*|\*\*\s?{_ASIDE}(?:[:：]|(?=\s|$)))"
        r"(?P<rest>.*)"
    ),
    "bracket": re.compile(rf"[\[【]{_NAME}[\]】](?!\()[:：]?(?P<rest>.*)"),
    "colon": re.compile(rf"(?:\[[\d\s:/.T-]+\]\s*)?{_NAME}[:：](?!//)(?P<rest>.*)"),
    "alone": re.compile(rf"{_NAME}(?P<rest>)$"),
}
_DECORATION = re.compile(r"^\W+|(?: said|の発言|\W)+$", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?\D)[ #-]?(\d{1,6})")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_RULE = re.compile(r"\s*(?:[-*_=]\s?){3,}\s*")
_BETWEEN = re.compile(rf"\s*|{_RULE.pattern}|#{{1,6}} .*")
_NOTES = re.compile(r"observation|assessment|^notes?$|観測|観察|所見|備考|判定|考察", re.IGNORECASE)
_FOLDED = re.compile(
    r"<details>\s*<summary>[^<>]*(?:English|Japanese|EN|JA|[Tt]ranslation|訳|英語|日本語)[^<>]*"
    r"</summary>(.*?)</details>",
    re.DOTALL,
)
# Replies use these as labels of their own, as in a quiz.
_AMBIGUOUS = {"q", "a", "u", "g", "me", "model", "prompt", "response", "質問", "回答", "応答"}


@dataclass(frozen=True)
class _Label:
    line: int
    style: str
    name: str
    role: str
    number: int | None
    rest: str


def parse_plain(text: str, roles: Roles) -> Conversation:
    lines = text.split("\n")
    labels = _speakers(list(_labels(lines, roles)))
    if not labels:
        return Conversation(())
    preamble = [hit for line in lines[: labels[0].line] if (hit := _HEADING.match(line))]
    # Of the heading that the log stands under.
    level = len(preamble[-1][1]) if preamble else 0
    ends = [label.line for label in labels[1:]] + [len(lines)]
    messages = (
        _message(label, lines[label.line + 1 : end], level, is_last=end == len(lines))
        for label, end in zip(labels, ends, strict=True)
    )
    return Conversation(tidy(messages), preamble[0][2].strip() if preamble else "")


def unknown_speakers(text: str) -> list[str]:
    """The likeliest names of speakers, for a log in which none was recognised."""
    hits = (
        next(
            filter(None, (_STYLES[style].match(line.strip()) for style in list(_STYLES)[:4])), None
        )
        for line in text.split("\n")
    )
    names = Counter(re.sub(r"\d+$", "", hit["name"].strip()) for hit in hits if hit)
    return [
        name for name, _ in names.most_common(4) if name[:1].isalnum() and not role_of(name, {})
    ]


def _labels(lines: list[str], roles: Roles) -> Iterator[_Label]:
    fences = [index for index, line in enumerate(lines) if line.lstrip().startswith("```")]
    code = {i for pair in zip(fences[::2], fences[1::2], strict=False) for i in range(*pair)}
    found = [label for i, line in enumerate(lines) if (label := _label(i, line.strip(), roles))]
    # A log that was pasted inside one fence has no labels outside it.
    yield from [label for label in found if label.line not in code] or found


def _label(index: int, line: str, roles: Roles) -> _Label | None:
    for style, pattern in _STYLES.items():
        if hit := pattern.match(line):
            name, number = hit["name"].strip(), None
            role = role_of(name, roles) or role_of(name := _DECORATION.sub("", name), roles)
            if not role and (parts := _NUMBERED.fullmatch(name)):
                name, number = parts[1].strip(), int(parts[2])
                role = role_of(name, roles)
            if role:
                return _Label(index, style, name.lower(), role, number, hit["rest"].strip())
    return None


def _speakers(labels: list[_Label]) -> list[_Label]:
    """A log labels its speakers one way; what looks like a label in another is part of a reply."""
    groups: dict[tuple[str, bool], list[_Label]] = {}
    for label in labels:
        groups.setdefault((label.style, label.number is None), []).append(label)
    whole = [each for each in map(_unambiguous, groups.values()) if _has_both_sides(each)]
    if not whole:
        return _unambiguous(labels)
    chosen = min(whole, key=lambda group: group[0].line)
    # Some logs number only some of their labels.
    names = {(label.style, label.name) for label in chosen if label.name not in _AMBIGUOUS}
    lines = {label.line for label in chosen}
    return [each for each in labels if each.line in lines or (each.style, each.name) in names]


def _unambiguous(labels: list[_Label]) -> list[_Label]:
    plain = [label for label in labels if label.name not in _AMBIGUOUS or label.name in "ug"]
    return plain if _has_both_sides(plain) else labels


def _has_both_sides(labels: list[_Label]) -> bool:
    return {"user", "assistant"} <= {label.role for label in labels}


def _message(label: _Label, lines: list[str], level: int, *, is_last: bool) -> Message:
    body = [label.rest]
    for line in lines:
        if heading := _HEADING.match(line):
            before = next((each for each in reversed(body) if each.strip()), "")
            is_high, is_ruled = len(heading[1]) <= level, bool(_RULE.fullmatch(before))
            # Replies have rules and headings too, so one sign alone does not end the log.
            is_notes = bool(_NOTES.search(heading[2]))
            signs = (is_high, is_ruled, is_notes)
            if before and (sum(signs) > 1 if is_last else is_high and is_notes):
                break
        body.append(line)
    while len(body) > 1 and _BETWEEN.fullmatch(body[-1]):
        body.pop()
    if all(line.startswith(">") for line in body if line.strip()):
        body = [line[1:].removeprefix(" ") for line in body]
    text = "\n".join(line.rstrip() for line in body)
    translation = "\n".join(part.strip() for part in _FOLDED.findall(text)) or None
    return Message(label.role, _FOLDED.sub("", text), label.number, translation)
