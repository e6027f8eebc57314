"""A document as lines: styled ones for a pane, and plain ones for a terminal."""

import sys
from collections.abc import Iterator

from hakotui.language.terminal import one_line, visible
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
    Verbatim,
)
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    fit,
    joined,
    spans_of,
    styled,
    table,
    width_of,
    wrap,
)


def as_pane(document: Document, width: int) -> list[list[Span]]:
    """Lines of at most `width` cells. Prose is wrapped. A table goes on below if its first
    columns name its rows, and is otherwise cut."""
    blocks = (part for block in document for part in _folded(block, width))
    return list(_lines(blocks, width, cuts_rows=True))


def as_text(document: Document, width: int | None = None) -> str:
    """Nothing is cut. Prose is wrapped at `width`, if the terminal's is known."""
    lines = _lines(document, width or sys.maxsize, cuts_rows=False)
    return "\n".join("".join(part for part, _ in line).rstrip() for line in lines)


def _folded(block: Block, width: int) -> Iterator[Block]:
    """Tables that each have the naming columns, and as many of the others as fit."""
    if not (isinstance(block, Table) and block.naming):
        yield block
        return
    names = list(range(block.naming))
    shown = names
    for column in range(block.naming, len(block.header)):
        wider = _rows(block.with_columns([*shown, column]))
        if shown != names and any(width_of(row) > width for row in wider):
            yield block.with_columns(shown)
            shown = names
        shown = [*shown, column]
    yield block.with_columns(shown)


def _lines(document: Document, width: int, *, cuts_rows: bool) -> Iterator[list[Span]]:
    before: Block | None = None
    for block in document:
        if isinstance(block, Table):
            lines = [fit(row, width) if cuts_rows else list(spans_of(row)) for row in _rows(block)]
        elif isinstance(block, Verbatim) and not cuts_rows:
            lines = [styled(line, "") for line in visible(block.text).splitlines()]
        else:
            lines = [line for each in _paragraphs(block) for line in wrap(each, width)]
        if lines:
            if before and not _belong_together(before, block):
                yield []
            yield from lines
            before = block


def _belong_together(before: Block, block: Block) -> bool:
    """No blank line parts a heading from what it heads, or a list from what it remarks on."""
    if isinstance(before, Heading):
        return not isinstance(block, Heading)
    introduces = isinstance(before, Prose) or (isinstance(before, Table) and not any(before.header))
    return introduces and isinstance(block, Bullets)


def _rows(block: Table) -> list[Text]:
    rows: list[list[Text]] = [
        [cell.drawn() if isinstance(cell, IntervalBar) else cell for cell in row]
        for row in block.rows
    ]
    if rows and any(block.header):
        rows.insert(0, [styled(title, "dim") for title in block.header])
    return table(rows, right_from=block.right_from)


def _paragraphs(
    block: Heading | Prose | Bullets | Fields | Quotation | Verbatim,
) -> list[Paragraph]:
    match block:
        case Heading():
            return [styled(one_line(block.text), "bold")]
        case Prose():
            return list(block.lines)
        case Bullets():
            return [Hanging(styled("- ", "dim"), item) for item in block.items]
        case Fields():
            room = max((width_of(label) for label, _ in block.pairs), default=0) + 2
            return [Hanging(fit(styled(label, "dim"), room), text) for label, text in block.pairs]
        case Quotation():
            source = block.source and styled(block.source, "bold")
            return [Hanging(styled("│ ", "dim"), joined([source, block.text], "  "))]
        case Verbatim():
            return [block.text.rstrip("\n")]
