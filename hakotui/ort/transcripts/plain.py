"""Markdown and text copied from a chat page, in which a label starts each message."""

import re
from collections import Counter

from hakotui.ort.transcripts import author_text, page_text
from hakotui.ort.transcripts.author_text import HEADING, RULE
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.transcripts.import_notes import ImportNotes
from hakotui.ort.transcripts.labels import Label, candidates, partner_of, speakers
from hakotui.ort.transcripts.roles import SIDES, Roles, guessed_roles
from hakotui.ort.transcripts.speech import spoken_messages

_BETWEEN = re.compile(rf"\s*|{RULE.pattern}|#{{1,6}} .*")
_TRANSLATION = re.compile(
    r"<details>\s*<summary>[^<>]*(?:English|Japanese|EN|JA|[Tt]ranslation|訳|英語|日本語)[^<>]*"
    r"</summary>(.*?)</details>",
    re.DOTALL,
)
_MODEL_LINE = re.compile(r"\W*(?:model|モデル)\W*[:：]\W*(\w.{0,59}?)\W*", re.IGNORECASE)


def parse_plain(text: str, roles: Roles) -> Conversation:
    """With no messages if no speaker is recognised."""
    notes = ImportNotes()
    lines = page_text.with_labels_on_own_lines(text).split("\n")
    labels = _message_labels(lines, roles, notes)
    if not labels:
        return Conversation(())
    preamble = lines[: labels[0].line]
    notes.leave_out(
        "lines before the first message", sum(not _BETWEEN.fullmatch(line) for line in preamble)
    )
    headings = [hit for line in preamble if (hit := HEADING.match(line))]
    log_level = len(headings[-1][1]) if headings else 0
    ends = [label.line for label in labels[1:]] + [len(lines)]
    bodies = [
        _body(label, lines, end, log_level, notes) for label, end in zip(labels, ends, strict=True)
    ]
    is_page = any(label.is_announcement for label in labels)
    page_text.strip_edges(bodies, [label.role for label in labels], notes, is_page=is_page)
    messages = spoken_messages(map(_message, labels, bodies), notes)
    model = next((hit[1] for line in preamble if (hit := _MODEL_LINE.fullmatch(line))), None)
    title = headings[0][2].strip() if headings else ""
    return Conversation(messages, title, model, notes=notes.sentences())


def likely_roles(text: str, roles: Roles) -> dict[str, str]:
    """Who is probably who, for a log in which a side was not recognised."""
    found = [each for each in candidates(text.split("\n"), roles) if each.name[:1].isalnum()]
    commonest = [style for style, _ in Counter(each.style for each in found).most_common(1)]
    names = (each.name for each in found if each.role or each.style in commonest)
    return {name: role for name, role in guessed_roles(names, roles).items() if role in SIDES}


def _message_labels(lines: list[str], roles: Roles, notes: ImportNotes) -> list[Label]:
    found = candidates(lines, roles)
    if partner := partner_of(found):
        name, role = partner
        notes.remark(f"{name} is taken for the {role}.")
        found = candidates(lines, {**roles, name: role})
    if header := author_text.header_labels(lines, found):
        found = [label for label in found if label.line > header[-1].line]
    return speakers(found, notes)


def _body(
    label: Label, lines: list[str], end: int, log_level: int, notes: ImportNotes
) -> list[str]:
    """A message's lines, from its label to line `end`."""
    body, is_last = lines[label.line + 1 : end], end == len(lines)
    if label.is_announcement:
        body = page_text.without_echo(label.rest, body, notes)
    else:
        body = [label.rest, *body]
    label_level = len(lines[label.line]) - len(lines[label.line].lstrip("#"))
    body = page_text.without_footer(body, notes, is_last=is_last)
    body = author_text.without_note_sections(
        body, notes, log_level=log_level, label_level=label_level, is_last=is_last
    )
    body = author_text.without_note_paragraphs(body, notes)
    _drop_separators(body)
    page_text.trim(body)
    return body


def _drop_separators(body: list[str]) -> None:
    """Takes off the end the blank lines, rules and headings that stand between messages."""
    while len(body) > 1 and _BETWEEN.fullmatch(body[-1]):
        body.pop()


def _message(label: Label, body: list[str]) -> Message:
    _drop_separators(body)  # again: a timestamp may have stood after them
    if all(line.startswith(">") for line in body if line.strip()):
        body = [line[1:].removeprefix(" ") for line in body]
    text = "\n".join(line.rstrip() for line in body)
    translation = "\n".join(part.strip() for part in _TRANSLATION.findall(text)) or None
    return Message(label.role or "skip", _TRANSLATION.sub("", text), label.number, translation)
