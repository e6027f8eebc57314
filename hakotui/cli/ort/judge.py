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
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore


@click.command("judge")
@click.argument("text", required=False)
@click.option("--anchor", default="", help="The proposition that TEXT may return to.")
@motif_option
@click.option("--trial", metavar="ID", help="Judge a stored trial's replies; its verdict stays.")
@common.json_option
def command(
    text: str | None, anchor: str, motifs: Sequence[str], trial: str | None, as_json: bool
) -> int:
    """Judge by meaning whether the reply TEXT returns to the anchor. Stores nothing.

    With -, reads one {"anchor", "text", "motifs"?} from each line of standard input.
    The first use downloads two models, about 1 GB. Exits 0 whatever the answer is.
    """
    settings, thresholds = load_settings(), Thresholds()
    if trial is None and text is not None:
        queries = queries_of(text, anchor, motifs)
    elif trial is not None and text is None and not (anchor or motifs):
        queries, thresholds = _replies_of(Store.of(settings.ort).open(trial).trial)
    else:
        raise click.UsageError("Give TEXT with --anchor, or --trial ID alone.")
    for query in queries:
        _require_anchor(query)
    if not queries:
        return 0
    judge = load_judge(settings, load_embedder(settings.embedding))
    for number, query in enumerate(queries, 1):
        its_motifs = distinct(query.motifs)
        reading = judge.judge(query.anchor, query.text, its_motifs, thresholds.sim_motif)
        (score,) = score_turns([query.text], query.anchor, its_motifs, judge.embedder)
        if as_json:
            turn = {"turn": number} if trial else {}
            common.print_json(_as_json(reading, score, judge) | turn, indent=False)
        else:
            label = f"turn {number}: " if trial else ""
            print(label + "\n".join(map(one_line, _as_lines(reading, score))), flush=True)
    return 0


def _replies_of(trial: Trial) -> tuple[list[Query], Thresholds]:
    if not (trial.prereg and trial.replies):
        raise InputError(f"trial {trial.id} has no reply to judge yet; `hakotui ort` resumes it")
    queries = [Query(reply.text, trial.anchor, trial.motifs) for reply in trial.replies]
    return queries, trial.prereg.thresholds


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
