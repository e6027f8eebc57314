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

# Only what could be read as syntax is escaped: people and assistants read the source too.
_SYNTAX = re.compile(
    r"""
      [\\`|]
    | (?<![^\W_])_ | _(?![^\W_])      # inside a word it is plain, as in metric names
    | (?<![ ])\* | \*(?![ ])          # between spaces it is plain
    | \](?=[(\[:]|$)                  # what makes brackets a link
    | \[(?=[ xX]\]|[!^\[])            # a task, an alert, a footnote, a wiki link
    | :(?=//) | (?<=www)\. | @        # a bare address, or a mention
    | (?<![^\s\#])\#(?=\#*$)          # the end of a heading
    """,
    re.VERBOSE,
)
_PAIRED = "~$"  # plain unless a paragraph has two
_HTML = re.compile(r"&(?=#?\w+;)|<(?![\s\d=])")
_BLOCK_START = re.compile(r"[-+#]+(?=\s|$)|[-=:][-=:\s]*$|>")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)](\s|$))")


def as_markdown(document: Document) -> str:
    """Of a span's tones, `bold` and `code` show."""
    return "\n\n".join(filter(None, map(_block, document))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {_inline(block.text)}"
        case Prose():
            return "  \n".join(_line(_inline(line, *block.lines)) for line in block.lines)
        case Bullets():
            return "\n".join(f"- {_line(_inline(item))}" for item in block.items)
        case Fields():
            return "\n".join(f"- {_labelled(label, value)}" for label, value in block.pairs)
        case Quotation():
            return "> " + (
                _labelled(block.source, block.text) if block.source else _line(_inline(block.text))
            )
        case Verbatim():
            return fenced(block.text)
        case Table():
            return _table(block) if block.rows else ""


def _labelled(label: Words, value: Text) -> str:
    marked = _inline(styled(label, "bold"), label, value)
    return _line(str(msg("{label}: {value}", label=marked, value=_inline(value, label, value))))


def _table(block: Table) -> str:
    rule = ["--:" if index >= block.right_from else "---" for index in range(len(block.header))]
    header, *rows = (f"| {' | '.join(map(_cell, row))} |" for row in (block.header, *block.rows))
    return "\n".join([header, f"|{'|'.join(rule)}|", *rows])


def _cell(cell: Cell) -> str:
    if isinstance(cell, IntervalBar):
        return f"`{cell.drawn().replace(' ', chr(0xA0))}`"  # plain spaces would collapse
    # A table is split at its bars before code is looked for.
    return _inline([(text, "" if "|" in text else tones) for text, tones in spans_of(cell)])


def _inline(text: Text, *paragraph: Text) -> str:
    """Neighbouring spans are escaped as one, so that no syntax can form between them.

    `paragraph` is all the text that it is rendered with, itself included, if there is more.
    """
    around = "".join(part for each in paragraph or [text] for part, _ in spans_of(each))
    paired = "".join(mark for mark in _PAIRED if around.count(mark) > 1)
    pieces = []
    for look, spans in groupby(spans_of(text), lambda span: _look_of(span[1])):
        whole = "".join(part for part, _ in spans)
        core = whole.strip()
        if core and look == "code":
            marked = _code(core)
        else:
            marked = f"**{_escaped(core, paired)}**" if core and look else _escaped(core, paired)
        start = whole.index(core)
        pieces += [" " * bool(start), marked, " " * (start + len(core) < len(whole))]
    return "".join(pieces).strip()


def _look_of(tones: str) -> str:
    return next((look for look in ("code", "bold") if look in tones.split()), "")


def _code(text: str) -> str:
    marks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(marks) > 1 else ""
    return f"{marks}{pad}{one_line(text)}{pad}{marks}"


def escape(text: str) -> str:
    """One line that renders as `text`, wherever in a paragraph or a table cell it is put."""
    return _line(_escaped(text, _PAIRED))


def _escaped(text: str, paired: str) -> str:
    plain = _SYNTAX.sub(r"\\\g<0>", visible(text).strip())
    for mark in paired:
        plain = plain.replace(mark, f"\\{mark}")
    plain = _HTML.sub(lambda found: "&amp;" if found[0] == "&" else "&lt;", plain)
    return plain.replace("\n", "<br>")


def _line(marked: str) -> str:
    """At the start of a line more is syntax: a list, a heading, a rule, a quotation."""
    return f"\\{marked}" if _BLOCK_START.match(marked) else _LIST_NUMBER.sub(r"\1\\", marked)


def fenced(text: str) -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{visible(text)}\n{fence}"
