"""Fitting a document's sections onto one page of Markdown, by cutting lists and long texts."""

from collections.abc import Sequence
from typing import NamedTuple

from hakotui.base.messages import msg
from hakotui.language.terminal import one_line
from hakotui.report.blocks import (
    Block,
    Bullets,
    Document,
    Fields,
    Heading,
    IntervalBar,
    Prose,
    Quotation,
    Table,
)
from hakotui.report.markdown import as_markdown
from hakotui.report.styled_text import Span, Text, spans_of


class _Room(NamedTuple):
    items: int  # of a list or a table
    characters: int  # of one text
    columns: int


_ROOMS = (
    *(_Room(20, 400, 7), _Room(14, 300, 6), _Room(10, 240, 6), _Room(7, 200, 6)),
    *(_Room(5, 160, 5), _Room(4, 120, 4), _Room(3, 90, 3), _Room(2, 60, 3), _Room(1, 40, 2)),
)


class Section(NamedTuple):
    blocks: Sequence[Block]
    share: int  # of the page, against the other sections', when it cannot hold them all


def fitted(sections: Sequence[Section], limit: int) -> str:
    """At most `limit` characters, also for a program that counts an emoji as two.

    The section that is furthest over its share is cut first, and every cut shows as `…`.
    """
    steps = [0] * len(sections)
    texts = [_within(each.blocks, _ROOMS[0]) for each in sections]
    while _length(page := "\n".join(text for text in texts if text.strip())) > limit:
        if cuttable := [index for index, step in enumerate(steps) if step + 1 < len(_ROOMS)]:
            index = max(cuttable, key=lambda at: _length(texts[at]) / sections[at].share)
            steps[index] += 1
            texts[index] = _within(sections[index].blocks, _ROOMS[steps[index]])
        else:
            texts.pop()
    return page


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _within(blocks: Sequence[Block], room: _Room) -> str:
    return as_markdown(cut for block in blocks for cut in _cut(block, room))


def _cut(block: Block, room: _Room) -> Document:
    def short(text: Text) -> list[Span]:
        return _clipped(text, room.characters)

    def plain(text: Text) -> str:
        return "".join(part for part, _ in short(text))

    count = 0
    match block:
        case Heading():
            yield Heading(plain(block.text), block.level)
        case Quotation():
            yield Quotation(short(block.text), plain(block.source))
        case Prose():
            count = len(block.lines)
            yield Prose(*map(short, block.lines[: room.items]))
        case Bullets():
            count = len(block.items)
            yield Bullets([short(item) for item in block.items[: room.items]])
        case Fields():
            count = len(block.pairs)
            yield Fields([(plain(label), short(text)) for label, text in block.pairs[: room.items]])
        case Table():
            count = len(block.rows)
            more = ["…"] if len(block.header) > room.columns else []
            rows = [
                [c if isinstance(c, IntervalBar) else short(c) for c in row[: room.columns]] + more
                for row in block.rows[: room.items]
            ]
            yield Table([*map(plain, block.header[: room.columns]), *more], rows, block.right_from)
    if count > room.items:
        yield Prose(msg("… {count:,} more", count=count - room.items))


def _clipped(text: Text, most: int) -> list[Span]:
    """On one line."""
    kept: list[Span] = []
    for part, tone in spans_of(text):
        line = one_line(part[: most + 1].replace("\n", " "))
        if len(line) > most:
            return [*kept, (line[:most] + "…", tone)]
        kept.append((line, tone))
        most -= len(line)
    return kept
