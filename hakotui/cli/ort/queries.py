"""The texts that `ort check` and `ort judge` take, as an argument or on standard input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hakotui.cli.ort.options import STDIN, read_stdin, require_utf8
from hakotui.errors import InputError
from hakotui.files.jsontext import parse_json
from hakotui.files.values import as_mapping, as_text, field_name

_SHAPE = '{"text": "…", "anchor": "…", "motifs": ["…"]}'


class Query(NamedTuple):
    text: str
    anchor: str
    motifs: Sequence[str]
    line: int | None = None  # of standard input


def queries_of(text: str, anchor: str, motifs: Sequence[str]) -> list[Query]:
    """With `-` for `text`, one for each line; `anchor` and `motifs` serve lines that lack them."""
    require_utf8(text, anchor, *motifs)
    given = Query(text, anchor, motifs)
    if text != "-":
        return [given]
    queries = []
    for number, line in enumerate(read_stdin().split("\n"), 1):
        if line := line.removeprefix("\ufeff").strip():
            try:
                queries.append(_query(parse_json(line), given._replace(line=number)))
            except ValueError as error:
                raise InputError(f"{error}; write one {_SHAPE} a line", STDIN, number) from None
    return queries


def _query(entry: Any, defaults: Query) -> Query:
    fields = {field_name(key): value for key, value in as_mapping(entry).items()}
    text = as_text(fields.get("text"))
    if text is None:
        raise ValueError("text is missing")
    listed = fields.get("motifs")
    motifs = list(filter(None, map(as_text, listed if isinstance(listed, list) else [listed])))
    anchor = as_text(fields.get("anchor")) or defaults.anchor
    return Query(text, anchor, motifs or defaults.motifs, defaults.line)
