"""Users' text in Markdown, where it must stay text."""

import re
from collections.abc import Sequence

from hakotui.language.terminal import visible

# An underscore inside a word is plain already, and metric names are full of them.
_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@|(?<!\S)#")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    """One line that renders as `text`, in a paragraph or a table cell."""
    plain = _SYNTAX.sub(r"\\\g<0>", visible(text).strip()).translate(_ENTITIES)
    if re.match(r"[-+=]|\d+[.)](\s|$)", plain):
        plain = _BLOCK_START.sub(r"\1\\\2", plain)
    return plain.replace("\n", "<br>")


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Every cell is escaped here."""
    header, *body = ("| " + " | ".join(map(escape, row)) + " |" for row in rows)
    return "\n".join([header, "|" + "---|" * len(rows[0]), *body])


def fenced(text: str) -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{visible(text)}\n{fence}"
