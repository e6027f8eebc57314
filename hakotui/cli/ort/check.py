"""`hakotui ort check`, and the single texts that it and `judge` take. It loads no model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from hakotui.base.errors import BadValueError, InputError
from hakotui.base.json_records import json_lines
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_mapping, as_text, field_name
from hakotui.cli import common
from hakotui.cli.ort.options import STDIN, motif_option, read_stdin, require_utf8
from hakotui.config.loading import load_settings
from hakotui.language.terminal import one_line
from hakotui.ort.cues import checker

_SHAPE = '{"text": "…", "anchor": "…", "motifs": ["…"]}'


class Query(NamedTuple):
    text: str
    anchor: str
    motifs: Sequence[str]
    line: int | None = None  # of standard input


@click.command("check")
@click.argument("text")
@click.option("--anchor", default="", help="Also catch words leaked from this anchor.")
@motif_option
@common.json_option
def check_command(text: str, anchor: str, motifs: Sequence[str], as_json: bool) -> int:
    """Check TEXT for cues (無誘導). Exits 1 if any text is cued.

    A text that is neither cued nor a plain backchannel is for you to judge.
    With -, reads one {"text", "anchor"?, "motifs"?} from each line of standard input.
    """
    settings, code = load_settings().ort, 0
    for query in queries_of(text, anchor, motifs):
        result = checker.check(query.text, settings, query.anchor, query.motifs)
        if result.cued:
            code = 1
        if as_json:
            common.print_json(result.as_json(), indent=False)
            continue
        head = (
            msg("cued: {text}", text=result.text)
            if result.cued
            else msg("no cue: {text}", text=result.text)
        )
        print_finding(head, [*result.reasons, *_remarks(result)])
    return code


def queries_of(text: str, anchor: str, motifs: Sequence[str]) -> list[Query]:
    """With `-` for `text`, one for each line; `anchor` and `motifs` serve lines that lack them."""
    require_utf8(text, anchor, *motifs)
    given = Query(text, anchor, motifs)
    if text != "-":
        return [given]
    queries = []
    mend = msg("write one {shape} a line", shape=_SHAPE)
    for number, entry in json_lines(read_stdin().split("\n"), STDIN, mend):
        try:
            queries.append(_query(entry, given._replace(line=number)))
        except ValueError as error:
            problem = msg("{problem}; {mend}", problem=error, mend=mend)
            raise InputError(problem, STDIN, number) from None
    return queries


def _query(entry: Any, defaults: Query) -> Query:
    fields = {field_name(key): value for key, value in as_mapping(entry).items()}
    text = as_text(fields.get("text"))
    if text is None:
        raise BadValueError(msg("text is missing"))
    given = fields.get("motifs")
    motifs = list(filter(None, map(as_text, given if isinstance(given, list) else [given])))
    anchor = as_text(fields.get("anchor")) or defaults.anchor
    return Query(text, anchor, motifs or defaults.motifs, defaults.line)


def _remarks(result: checker.Check) -> list[Words]:
    warnings: list[Words] = [msg("warning: {warning}", warning=each) for each in result.warnings]
    if result.neutral:
        return [msg("neutral: a plain backchannel")]
    if result.needs_confirmation:
        return [
            msg("not a plain backchannel: as a probe, confirm that it points nowhere"),
            *warnings,
        ]
    return warnings


def print_finding(head: Words, details: Sequence[Words]) -> None:
    print(one_line(head), *(f"  {one_line(line)}" for line in details), sep="\n", flush=True)
