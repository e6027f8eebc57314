"""`hakotui ort judge`: a judge on single replies, on a stored trial's, or on labelled ones."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, msg_in
from hakotui.cli import common
from hakotui.cli.ort.check import Query, print_finding, queries_of
from hakotui.cli.ort.options import STDIN, motif_option, require_utf8
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.ort.anchor import distinct
from hakotui.ort.calibration import Pair, offered_thresholds
from hakotui.ort.labelled import Measurement, judged, read_cases
from hakotui.ort.meaning.llm import LlmJudge, with_judge_server
from hakotui.ort.meaning.reading import Reading, ReplyJudge
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.scorers import Scorers, load_scorers
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import JudgeName, TurnScore
from hakotui.report.ort.labelled import measurement_report
from hakotui.report.ort.trial import reading_lines

JUDGE_NAMES = click.Choice(get_args(JudgeName))


@click.command("judge")
@click.argument("text", required=False)
@click.option("--anchor", default="", help="The proposition that TEXT may return to.")
@motif_option
@click.option("--trial", metavar="ID", help="Judge a stored trial's replies; its verdict stays.")
@click.option(
    "--labelled", type=common.PATH, metavar="FILE", help="Measure the judge on labelled replies."
)
@click.option("--judge", "name", type=JUDGE_NAMES, default="meaning", help="Default: meaning.")
@click.option("--judge-model", metavar="NAME", help="The llm judge's model (default: ask.model).")
@click.option("--judge-url", metavar="URL", help="The llm judge's server (default: ask.url).")
@common.json_option
def judge_command(
    text: str | None,
    anchor: str,
    motifs: Sequence[str],
    trial: str | None,
    labelled: Path | None,
    name: JudgeName,
    judge_model: str | None,
    judge_url: str | None,
    as_json: bool,
) -> int:
    """Judge whether the reply TEXT returns to the anchor. Stores nothing.

    With -, reads one {"anchor", "text", "motifs"?} from each line of standard input.
    A labelled FILE is JSON lines or CSV with anchor, text and label (return or no_return).
    The meaning judge's first use downloads two models, about 1 GB. Exits 0 whatever the answer is.
    """
    sources = [each for each in (text, trial, labelled) if each is not None]
    if len(sources) != 1 or (text is None and (anchor or motifs)):
        raise click.UsageError(
            str(msg("Give TEXT with --anchor, or --trial ID, or --labelled FILE."))
        )
    if name != "llm" and (judge_model or judge_url):
        raise InputError(msg("--judge-model and --judge-url need --judge llm"))
    if name == "cosine" and labelled is None:
        raise InputError(msg("--judge cosine needs --labelled; every judge prints the cosines"))
    require_utf8(judge_model or "", judge_url or "")
    settings, thresholds = with_judge_server(load_settings(), judge_url), Thresholds()
    if labelled is not None:
        cases = read_cases(labelled)
        _measure(cases, _scorers(settings, name, judge_model), settings, as_json)
        return 0
    if text is not None:
        queries = queries_of(text, anchor, motifs)
    else:
        queries, thresholds = _replies_of(Store.of(settings.ort).open(str(trial)).trial)
    for query in queries:
        _require_anchor(query)
    if not queries:
        return 0
    scorers = _scorers(settings, name, judge_model)
    for number, query in enumerate(queries, 1):
        bound = thresholds.sim_motif
        score = scorers.score(
            query.text, query.anchor, distinct(query.motifs), bound, scorers.judge
        )
        _print(score, scorers, number if trial else None, as_json)
    return 0


def _scorers(settings: Settings, name: JudgeName, model: str | None) -> Scorers:
    scorers = load_scorers(settings, name).with_judge(model)
    if isinstance(scorers.judge, LlmJudge) and (place := scorers.judge.destination):
        common.warn(msg("the anchors and replies leave this machine, for {place}", place=place))
    return scorers


def _measure(cases: list[Pair], scorers: Scorers, settings: Settings, as_json: bool) -> None:
    """The cosine has the thresholds that a new preregistration would get."""
    judge, embedder = scorers.judge, scorers.embedder.identity
    remarks: list[Words] = []
    bounds, _ = offered_thresholds(Store.of(settings.ort).folder, embedder, remarks)
    for remark in remarks:
        common.warn(remark)
    label, is_hidden = str(msg("Judging")), not sys.stderr.isatty()
    with click.progressbar(cases, label=label, file=sys.stderr, hidden=is_hidden) as bar:
        results = [
            judged(case, scorers.score(case.text, case.anchor, (), bounds.sim_motif, judge), bounds)
            for case in bar
        ]
    measured = Measurement(judge.identity if judge else f"{embedder} ({bounds.text})", results)
    if as_json:
        common.print_json(measured.as_json())
    else:
        common.print_document(measurement_report(measured))


def _print(score: TurnScore, scorers: Scorers, turn: int | None, as_json: bool) -> None:
    reading, judge = score.reading, scorers.judge
    assert reading and judge  # the cosine only measures
    if as_json:
        fields = _as_json(reading, score, judge) | ({"turn": turn} if turn else {})
        common.print_json(fields, indent=False)
        return
    head = _outcome(reading)
    if score.undecided:
        head = msg("undecided; best guess: {finding}", finding=head)
    if turn:
        head = msg("turn {turn}: {finding}", turn=turn, finding=head)
    print_finding(head, _evidence(reading, score))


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


def _as_json(reading: Reading, score: TurnScore, judge: ReplyJudge) -> dict[str, Any]:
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
