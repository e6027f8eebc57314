"""`hakotui ort judge`: the meaning judge on single replies, or on a stored trial's."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, msg_in
from hakotui.cli import common
from hakotui.cli.ort.check import Query, print_finding, queries_of
from hakotui.cli.ort.options import STDIN, motif_option
from hakotui.config.loading import load_settings
from hakotui.models.embedding import load_embedder
from hakotui.ort.anchor import distinct
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.scoring import score_turns
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore
from hakotui.report.ort.trial import reading_lines


@click.command("judge")
@click.argument("text", required=False)
@click.option("--anchor", default="", help="The proposition that TEXT may return to.")
@motif_option
@click.option("--trial", metavar="ID", help="Judge a stored trial's replies; its verdict stays.")
@common.json_option
def judge_command(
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
        raise click.UsageError(str(msg("Give TEXT with --anchor, or --trial ID alone.")))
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
            head = _outcome(reading)
            if trial:
                head = msg("turn {turn}: {finding}", turn=number, finding=head)
            print_finding(head, _evidence(reading, score))
    return 0


def _replies_of(trial: Trial) -> tuple[list[Query], Thresholds]:
    if not (trial.prereg and trial.replies):
        raise InputError(
            msg("trial {trial} has no reply to judge yet; `hakotui ort` resumes it", trial=trial.id)
        )
    queries = [Query(reply.text, trial.anchor, trial.motifs) for reply in trial.replies]
    return queries, trial.prereg.thresholds


def _require_anchor(query: Query) -> None:
    if query.anchor.strip():
        return
    if query.line is None:
        raise InputError(msg("no anchor to judge against; give --anchor TEXT"))
    raise InputError(
        msg('anchor is missing; add "anchor": "…", or give --anchor'), STDIN, query.line
    )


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


def _outcome(reading: Reading) -> Words:
    if reading.returned:
        return msg_in("to the anchor", "return")
    return msg("motif return") if reading.motif_returned else msg("no return")


def _evidence(reading: Reading, score: TurnScore) -> list[Words]:
    figures = {"sim_prop": score.sim_prop, "sim_motif": score.sim_motif}
    cosines = " · ".join(f"{name} {x:.3f}" for name, x in figures.items() if x is not None)
    return [line for line in (*reading_lines(reading), cosines) if line]
