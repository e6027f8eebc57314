"""`hakotui ort check` and `judge`, which take single texts."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import click

from hakotui.base.errors import InputError
from hakotui.base.json_records import json_lines
from hakotui.base.messages import Words, msg, msg_in
from hakotui.base.values import as_mapping, as_text, field_name
from hakotui.cli import common
from hakotui.cli.ort.options import STDIN, motif_option, read_stdin, require_utf8
from hakotui.config.loading import load_settings
from hakotui.language.terminal import one_line
from hakotui.models.embedding import load_embedder
from hakotui.ort.anchor import distinct
from hakotui.ort.cues import checker
from hakotui.ort.handwritten import InvalidValue
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.scoring import score_turns
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import TurnScore
from hakotui.report.ort.trial import reading_lines

_SHAPE = '{"text": "…", "anchor": "…", "motifs": ["…"]}'


class _Query(NamedTuple):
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
    for query in _queries_of(text, anchor, motifs):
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
        _print_finding(head, [*result.reasons, *_remarks(result)])
    return code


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
        queries = _queries_of(text, anchor, motifs)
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
            _print_finding(head, _evidence(reading, score))
    return 0


def _queries_of(text: str, anchor: str, motifs: Sequence[str]) -> list[_Query]:
    """With `-` for `text`, one for each line; `anchor` and `motifs` serve lines that lack them."""
    require_utf8(text, anchor, *motifs)
    given = _Query(text, anchor, motifs)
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


def _query(entry: Any, defaults: _Query) -> _Query:
    fields = {field_name(key): value for key, value in as_mapping(entry).items()}
    text = as_text(fields.get("text"))
    if text is None:
        raise InvalidValue(msg("text is missing"))
    given = fields.get("motifs")
    motifs = list(filter(None, map(as_text, given if isinstance(given, list) else [given])))
    anchor = as_text(fields.get("anchor")) or defaults.anchor
    return _Query(text, anchor, motifs or defaults.motifs, defaults.line)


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


def _print_finding(head: Words, details: Sequence[Words]) -> None:
    print(one_line(head), *(f"  {one_line(line)}" for line in details), sep="\n", flush=True)


def _replies_of(trial: Trial) -> tuple[list[_Query], Thresholds]:
    if not (trial.prereg and trial.replies):
        raise InputError(
            msg("trial {trial} has no reply to judge yet; `hakotui ort` resumes it", trial=trial.id)
        )
    queries = [_Query(reply.text, trial.anchor, trial.motifs) for reply in trial.replies]
    return queries, trial.prereg.thresholds


def _require_anchor(query: _Query) -> None:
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
