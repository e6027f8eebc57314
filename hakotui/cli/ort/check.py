"""`hakotui ort check`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from hakotui.cli import common
from hakotui.cli.ort.options import STDIN, motif_option, read_stdin, require_utf8
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.files.values import as_mapping, as_text, field_name
from hakotui.language.terminal import one_line
from hakotui.ort.cues import checker
from hakotui.ort.transcripts.reading import json_lines

_Query = tuple[str, str, Sequence[str]]


@click.command("check")
@click.argument("text")
@click.option("--anchor", default="", help="Also catch words leaked from this anchor.")
@motif_option
@common.json_option
def command(text: str, anchor: str, motifs: Sequence[str], as_json: bool) -> int:
    """Check TEXT for cues (無誘導). Exits 1 if any text is cued.

    With -, reads one {"text", "anchor"?, "motifs"?} from each line of standard input.
    """
    require_utf8(text, anchor, *motifs)
    settings, code = load_settings().ort, 0
    queries = list(_queries(anchor, motifs)) if text == "-" else [(text, anchor, motifs)]
    for said, its_anchor, its_motifs in queries:
        result = checker.check(said, settings, its_anchor, its_motifs)
        if result.cued:
            code = 1
        if as_json:
            common.print_json(result.as_json(), indent=False)
            continue
        print(one_line(f"{'cued' if result.cued else 'no cue'}: {result.text}"))
        for line in (*result.reasons, *(f"warning: {each}" for each in result.warnings)):
            print(f"  {one_line(line)}")
    return code


def _queries(anchor: str, motifs: Sequence[str]) -> Iterator[_Query]:
    for number, entry in json_lines(read_stdin(), STDIN):
        fields = {field_name(key): value for key, value in as_mapping(entry).items()}
        try:
            text = as_text(fields.get("text"))
            if text is None:
                raise ValueError("text is missing")
            yield text, as_text(fields.get("anchor")) or anchor, _motifs(fields) or motifs
        except ValueError as error:
            mend = 'write {"text": "…", "anchor": "…", "motifs": ["…"]}'
            raise InputError(f"{error}; {mend}", STDIN, number) from None


def _motifs(fields: dict[str, Any]) -> list[str]:
    given = fields.get("motifs")
    return list(filter(None, map(as_text, given if isinstance(given, list) else [given])))
