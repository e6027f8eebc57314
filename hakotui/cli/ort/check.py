"""`hakotui ort check`."""

from collections.abc import Sequence

import click

from hakotui.cli import common
from hakotui.cli.ort.options import motif_option
from hakotui.cli.ort.queries import queries_of
from hakotui.config.loading import load_settings
from hakotui.language.terminal import one_line
from hakotui.ort.cues import checker


@click.command("check")
@click.argument("text")
@click.option("--anchor", default="", help="Also catch words leaked from this anchor.")
@motif_option
@common.json_option
def command(text: str, anchor: str, motifs: Sequence[str], as_json: bool) -> int:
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
        print(one_line(f"{'cued' if result.cued else 'no cue'}: {result.text}"))
        for line in (*result.reasons, *_remarks(result)):
            print(f"  {one_line(line)}")
    return code


def _remarks(result: checker.Check) -> list[str]:
    warnings = [f"warning: {each}" for each in result.warnings]
    if result.neutral:
        return ["neutral: a plain backchannel"]
    if result.needs_confirmation:
        return ["not a plain backchannel: as a probe, confirm that it points nowhere", *warnings]
    return warnings
