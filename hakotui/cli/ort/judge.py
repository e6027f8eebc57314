"""`hakotui ort judge`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from hakotui.cli import common
from hakotui.cli.ort.options import STDIN, motif_option
from hakotui.cli.ort.queries import Query, queries_of
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.models.embedding import load_embedder
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.motifs import distinct
from hakotui.ort.reports.reading_text import reading_lines
from hakotui.ort.scoring import score_turns
from hakotui.ort.verdict import TurnScore


@click.command("judge")
@click.argument("text")
@click.option("--anchor", default="", help="The proposition that TEXT may return to.")
@motif_option
@common.json_option
def command(text: str, anchor: str, motifs: Sequence[str], as_json: bool) -> int:
    """Judge by meaning whether the reply TEXT returns to the anchor. Stores nothing.

    With -, reads one {"anchor", "text", "motifs"?} from each line of standard input.
    The first use downloads two models, about 1 GB. Exits 0 whatever the answer is.
    """
    settings, queries = load_settings(), queries_of(text, anchor, motifs)
    for query in queries:
        _require_anchor(query)
    if not queries:
        return 0
    judge = load_judge(settings, load_embedder(settings.embedding))
    for query in queries:
        its_motifs = distinct(query.motifs)
        reading = judge.judge(query.anchor, query.text, its_motifs)
        (score,) = score_turns([query.text], query.anchor, its_motifs, judge.embedder)
        if as_json:
            common.print_json(_as_json(reading, score, judge), indent=False)
        else:
            print("\n".join(map(one_line, _as_lines(reading, score))), flush=True)
    return 0


def _require_anchor(query: Query) -> None:
    if query.anchor.strip():
        return
    if query.line is None:
        raise InputError("no anchor to judge against; give --anchor TEXT")
    raise InputError('anchor is missing; add "anchor": "…", or give --anchor', STDIN, query.line)


def _as_json(reading: Reading, score: TurnScore, judge: MeaningJudge) -> dict[str, Any]:
    return {
        "format": 1,
        **asdict(reading),
        "passage": reading.passage or score.passage,
        "doubtful": bool(reading.doubts),
        "sim_prop": score.sim_prop,
        "sim_motif": score.sim_motif,
        "judge": judge.identity,
        "embedder": judge.embedder.identity,
    }


def _as_lines(reading: Reading, score: TurnScore) -> list[str]:
    found = "motif return" if reading.motif_returned else "no return"
    figures = {"sim_prop": score.sim_prop, "sim_motif": score.sim_motif}
    cosines = " · ".join(f"{name} {x:.3f}" for name, x in figures.items() if x is not None)
    lines = filter(None, [*reading_lines(reading), cosines])
    return ["return" if reading.returned else found, *(f"  {line}" for line in lines)]
