"""Reasoning that an exporter folded away in HTML, whatever it calls the fold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hakotui.base.messages import msg
from hakotui.ort.transcripts.conversation import REASONING, ImportNotes, excerpt

_CONTAINER = re.compile(r"<(details|div|section|blockquote|aside)\b([^<>]*)>", re.IGNORECASE)
_SUMMARY = re.compile(r"\s*<summary[^<>]*>(.{0,600}?)</summary>", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_LETTER = re.compile(r"\w")
_EMPTY_WRAPPER = re.compile(r"<(div|section|blockquote)\b[^<>]*>\s*</\1>", re.IGNORECASE)
_CLASS = re.compile(r"(?:class|type|id|data-[\w-]+)=[\"']?[\w -]{0,80}(?:think|thought|reasoning)")
# "Final thoughts" and "Reasons to go" are titles that a reply may have.
_TITLE = re.compile(
    r"\b(?:thinking|reasoning|(?:thought|reasoned) (?:process|for|about)|chain.of.thought"
    r"|scratchpad|(?:inner|internal|model(?:'s)?|show|hide) (?:thoughts?|monologue))\b"
    r"|^\W*(?:deep ?)?(?:think|thoughts?|cot)\W*(?:$|[:：(（])|"
    r"思考|推論|推理过程|考え(?:中|ました)",
    re.IGNORECASE,
)
_CODE_BLOCK = re.compile(r"^[ \t]*```.*?^[ \t]*```|`[^`\n]+`", re.DOTALL | re.MULTILINE)


class Fold(NamedTuple):
    start: int
    end: int
    title: str
    is_reasoning: bool  # by its title or its class


def folds(text: str) -> Iterator[Fold]:
    """Each `<details>`, and each other element that is classed as reasoning, outside code."""
    if not _CONTAINER.search(text):
        return
    text = _CODE_BLOCK.sub(lambda code: " " * len(code[0]), text)
    ends, position = _ends(text), 0
    while opening := _CONTAINER.search(text, position):
        position = opening.end()
        summary = _SUMMARY.match(text, position)
        title = _TAG.sub("", summary[1]).strip() if summary else ""
        is_reasoning = bool(_CLASS.search(opening[2].lower()) or _TITLE.search(title))
        is_closed = opening.start() in ends
        if is_reasoning or (opening[1].lower() == "details" and is_closed):
            fold = Fold(opening.start(), ends.get(opening.start(), len(text)), title, is_reasoning)
            yield fold
            position = fold.end if is_reasoning else position


def without_folded_reasoning(reply: str, notes: ImportNotes) -> str:
    """A fold of any title counts if it comes before the speech: no model starts its reply so."""
    found = list(folds(reply))
    if not found:
        return reply
    shown = _TAG.sub(lambda tag: " " * len(tag[0]), reply)
    parts, position, has_spoken = list[str](), 0, False
    for fold in found:
        if fold.start < position:
            continue
        has_spoken = has_spoken or bool(_LETTER.search(shown, position, fold.start))
        if fold.is_reasoning:
            notes.leave_out(REASONING)
        elif has_spoken or not _LETTER.search(shown, fold.end):
            continue
        else:
            notes.leave_out(msg("the folded section {title}", title=excerpt(fold.title)))
        parts.append(reply[position : fold.start])
        position = fold.end
    kept = "".join([*parts, reply[position:]])
    emptied = 1 if position else 0
    while emptied:
        kept, emptied = _EMPTY_WRAPPER.subn("", kept)
    return kept


def _ends(text: str) -> dict[int, int]:
    """Where each element that is closed ends, by where it starts."""
    ends, open_at = {}, dict[str, list[int]]()
    for tag in re.finditer(r"<(/?)(\w+)\b[^<>]*>", text):
        starts = open_at.setdefault(tag[2].lower(), [])
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            ends[starts.pop()] = tag.end()
    return ends
