"""`hakotui match query`."""

import io
import sys
from pathlib import Path
from typing import cast

import click

from hakotui.cli import common
from hakotui.cli.match.options import (
    matcher_option,
    parse_threshold,
    world_with_objects,
)
from hakotui.config.loading import load_settings
from hakotui.config.matcher import MatcherName
from hakotui.errors import InputError
from hakotui.matcher.audit import audit_entry
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.queries import read_queries
from hakotui.matcher.reports.as_text import match_text
from hakotui.matcher.result import Objects


@click.command("query")
@click.argument("text")
@click.option("--world", type=common.PATH, metavar="FILE", help="A world, or a JSON list of names.")
@click.option("--threshold", metavar="N", help="The lowest score to suggest (default 0.7).")
@matcher_option
@common.json_option
def query(
    text: str, world: Path | None, threshold: str | None, method: MatcherName | None, as_json: bool
) -> int:
    """Suggest the object of a world that TEXT denotes.

    With - for TEXT, reads one {"query": "...", "world": [names]} per line of standard input.
    """
    settings = load_settings()
    lowest = (
        settings.matcher.threshold if threshold is None else parse_threshold(threshold, "threshold")
    )
    objects = Objects.of(world_with_objects(world)) if world else None
    if text == "-":
        if sys.stdin is None:
            raise InputError("standard input is closed; pipe the queries in")
        queries = read_queries(cast(io.BufferedReader, sys.stdin.buffer), objects)
    elif objects is None:
        raise InputError("no world to match against; give --world FILE")
    else:
        if not text.isprintable():  # in an ASCII locale, UTF-8 arrives undecoded
            text = text.encode(errors="surrogateescape").decode(errors="replace")
        queries = iter([(text, objects)])
    matcher = Matcher(settings, "query")
    for phrase, among in queries:
        match = matcher.match(Operation(phrase, among, method or settings.matcher.method, lowest))
        if as_json:
            common.print_json(audit_entry(match, matcher.origin), indent=False)
        else:
            print(match_text(match), flush=True)
    return 0
