"""A document as Markdown, in which users' text stays text."""

import re
from itertools import groupby

from hakotui.base.messages import Words, msg
from hakotui.language.terminal import one_line, visible
from hakotui.report.blocks import (
    Block,
    Bullets,
    Cell,
    Document,
    Fields,
    Heading,
    IntervalBar,
    Prose,
    Quotation,
    Table,
    Verbatim,
)
from hakotui.report.styled_text import Text, spans_of, styled

# An underscore inside a word is plain already, and metric names are full of them.
_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@|(?<!\S)#")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_markdown(document: Document) -> str:
    """Of a span's tones, `bold` and `code` show."""
    return "\n\n".join(filter(None, map(_block, document))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {_inline(block.text)}"
        case Prose():
            return "  \n".join(map(_inline, block.lines))
        case Bullets():
            return "\n".join(f"- {_inline(item)}" for item in block.items)
        case Fields():
            return "\n".join(f"- {_labelled(label, value)}" for label, value in block.pairs)
        case Quotation():
            return "> " + (
                _labelled(block.source, block.text) if block.source else _inline(block.text)
            )
        case Verbatim():
            return fenced(block.text)
        case Table():
            return _table(block) if block.rows else ""


def _labelled(label: Words, value: Text) -> str:
    return str(msg("{label}: {value}", label=_inline(styled(label, "bold")), value=_inline(value)))


def _table(block: Table) -> str:
    rule = ["--:" if index >= block.right_from else "---" for index in range(len(block.header))]
    header, *rows = (f"| {' | '.join(map(_cell, row))} |" for row in (block.header, *block.rows))
    return "\n".join([header, f"|{'|'.join(rule)}|", *rows])


def _cell(cell: Cell) -> str:
    if isinstance(cell, IntervalBar):
        return f"`{cell.drawn().replace(' ', chr(0xA0))}`"  # plain spaces would collapse
    # A table is split at its bars before code is looked for.
    return _inline([(text, "" if "|" in text else tones) for text, tones in spans_of(cell)])


def _inline(text: Text) -> str:
    """Neighbouring spans are escaped as one, so that no syntax can form between them."""
    pieces = []
    for look, spans in groupby(spans_of(text), lambda span: _look_of(span[1])):
        whole = "".join(part for part, _ in spans)
        core = whole.strip()
        marked = {"code": _code, "bold": _bold, "": escape}[look](core) if core else ""
        start = whole.index(core)
        pieces += [" " * bool(start), marked, " " * (start + len(core) < len(whole))]
    return "".join(pieces).strip()


def _look_of(tones: str) -> str:
    return next((look for look in ("code", "bold") if look in tones.split()), "")


def _bold(text: str) -> str:
    return f"**{escape(text)}**"


def _code(text: str) -> str:
    marks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(marks) > 1 else ""
    return f"{marks}{pad}{one_line(text)}{pad}{marks}"


def escape(text: str) -> str:
    """One line that renders as `text`, in a paragraph or a table cell."""
    plain = _SYNTAX.sub(r"\\\g<0>", visible(text).strip()).translate(_ENTITIES)
    if re.match(r"[-+=]|\d+[.)](\s|$)", plain):
        plain = _BLOCK_START.sub(r"\1\\\2", plain)
    return plain.replace("\n", "<br>")


def fenced(text: str) -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{visible(text)}\n{fence}"
