"""`hakotui match query`, `eval` and `gaps`."""

import io
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import cast, get_args

import click

from hakotui.analysis.assessment import assess, started_at
from hakotui.analysis.flags import flags_for
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.base.storage import data_folder
from hakotui.base.values import as_number
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.settings import MatcherName, Settings
from hakotui.matcher.evaluation import Evaluation, compared
from hakotui.matcher.gaps import GapSurvey
from hakotui.matcher.labels import Labels, case_of
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.outlook import EvaluationReport
from hakotui.matcher.queries import read_labelled, read_queries
from hakotui.matcher.result import Objects, audit_entry
from hakotui.matcher.samples import SampleCollector
from hakotui.report.gate import problem_lines
from hakotui.report.matcher.evaluation import evaluation_document, match_document
from hakotui.report.matcher.evaluation_data import report_files, summary_json
from hakotui.report.matcher.gaps import gaps_document, gaps_json
from hakotui.report.output import write_outputs
from hakotui.runs.borrowing import Lenders
from hakotui.runs.formats.world_files import read_world
from hakotui.runs.reader import read_run
from hakotui.runs.run import Run
from hakotui.runs.world import World

_matcher_option = click.option(
    "--matcher",
    "method",
    type=click.Choice(get_args(MatcherName)),
    help="baseline: plain ratio. embedding: the default, then a model (downloaded once).",
)


@click.command("query")
@click.argument("text")
@click.option("--world", type=common.PATH, metavar="FILE", help="A world, or a JSON list of names.")
@click.option("--threshold", metavar="N", help="The lowest score to suggest (default 0.7).")
@_matcher_option
@common.json_option
def query(
    text: str, world: Path | None, threshold: str | None, method: MatcherName | None, as_json: bool
) -> int:
    """Suggest the object of a world that TEXT denotes.

    With - for TEXT, reads one {"query": "...", "world": [names]} per line of standard input.
    """
    settings = load_settings()
    lowest = (
        settings.matcher.threshold
        if threshold is None
        else _parse_threshold(threshold, "threshold")
    )
    objects = Objects.of(_world_with_objects(world)) if world else None
    if text == "-":
        if sys.stdin is None:
            raise InputError(msg("standard input is closed; pipe the queries in"))
        queries = read_queries(cast(io.BufferedReader, sys.stdin.buffer), objects)
    elif objects is None:
        raise InputError(msg("no world to match against; give --world FILE"))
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
            common.print_document(match_document(match))
            sys.stdout.flush()  # a script may be waiting for this answer
    return 0


@click.command("eval")
@click.argument("more", nargs=-1, type=common.PATH, metavar="")
@click.option(
    "--run",
    "paths",
    multiple=True,
    type=common.PATH,
    metavar="PATH...",
    help="Runs or results folders (default: the newest run in ./results).",
)
@click.option("--thresholds", metavar="A,B", help="The grid (default 0.7,0.75,0.8,0.85,0.9).")
@click.option("--output", type=common.PATH, metavar="DIR", help="Where the four files go.")
@click.option("--labelled", type=common.PATH, metavar="FILE", help="Cases, as JSON lines or CSV.")
@click.option("--world", type=common.PATH, metavar="FILE", help="For runs or cases with no world.")
@common.scenarios_option
@_matcher_option
@common.json_option
def evaluate(
    more: Sequence[Path],
    paths: Sequence[Path],
    thresholds: str | None,
    output: Path | None,
    labelled: Path | None,
    world: Path | None,
    scenarios: Path | None,
    method: MatcherName | None,
    as_json: bool,
) -> int:
    """Score the matcher on runs' blocked targets, or on labelled cases."""
    settings = load_settings()
    grid = settings.matcher.thresholds if thresholds is None else _parse_grid(thresholds)
    fallback = _world_with_objects(world) if world else None
    cases = read_labelled(labelled, Objects.of(fallback) if fallback else None) if labelled else []
    paths = [*paths, *more]
    runs = _read_runs(paths, settings, scenarios) if paths or not labelled else []
    collectors, labels = [SampleCollector(run, fallback) for run in runs], Labels()
    for damage in labels.damage:
        common.warn(msg("label left out: {problem}", problem=damage))
    for collector in collectors:
        collector.catch_up()
        cases += [case_of(sample, labels) for sample in collector.samples]
    if cases and all(case.sample.objects is None for case in cases):
        location, row = cases[0].sample.location, cases[0].sample.row
        mend = msg("give --scenarios DIR or --world FILE")
        if scenarios or settings.monitor.scenarios:
            mend = msg("the scenario folder lacks it too, so give --world FILE")
        problem = msg(
            "kept no world for scenario {scenario}; {mend}",
            scenario=row and row.session.scenario,
            mend=mend,
        )
        raise InputError(problem, location.path if location else None)

    matchers = compared(method or settings.matcher.method)
    evaluation = Evaluation(cases, Matcher(settings, "eval"), matchers, grid)
    assessments = [assess(run, settings) for run in runs]
    for line in (line for each in assessments for line in problem_lines(each)):
        common.warn(line)
    without_target = sum(collector.without_target for collector in collectors)
    name = labelled and labelled.name.encode(errors="replace").decode()
    report = EvaluationReport(evaluation, assessments, name or None, without_target)
    folder = output or data_folder() / "matcher" / f"eval_{datetime.now():%Y%m%d_%H%M%S_%f}"
    write_outputs(folder, report_files(report))
    if as_json:
        common.print_json(summary_json(report))
    else:
        common.print_document(evaluation_document(report))
        sys.stdout.flush()
    common.warn(
        msg(
            "wrote summary.json, summary.md, samples.json and audit.jsonl to {folder}",
            folder=folder,
        )
    )
    return 0


@click.command("gaps")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@common.scenarios_option
@common.json_option
def gaps(paths: Sequence[Path], scenarios: Path | None, as_json: bool) -> None:
    """List what the characters reach for and the worlds lack, most frequent first."""
    settings = load_settings()
    runs = sorted(common.read_runs(paths, settings, scenarios), key=started_at, reverse=True)
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    labels = Labels()
    for problem in (*causes, *labels.damage):
        common.warn(msg("left out: {problem}", problem=problem))
    assessments = [assess(run, settings) for run in runs]
    survey = GapSurvey(Matcher(settings, "gaps"))
    for _ in survey.read(assessments, Lenders(runs)):
        pass
    report = survey.report(assessments, labels)
    if as_json:
        common.print_json(gaps_json(report))
    else:
        common.print_document(gaps_document(report))


@click.group("match", no_args_is_help=False, commands=[query, evaluate, gaps])
def match_command() -> None:
    """Suggest which object a blocked target meant, evaluate that, and list what worlds lack."""


def _world_with_objects(path: Path) -> World:
    world = read_world(path)
    if not world.objects:
        raise InputError(msg("has no objects; list them under props or objects"), path)
    return world


def _parse_grid(text: str) -> list[float]:
    parts = text.replace("、", ",").replace("，", ",").replace(",", " ").split()
    return [_parse_threshold(part, "thresholds") for part in parts or [""]]


def _parse_threshold(text: str, option: str) -> float:
    try:
        value = as_number(text)
    except ValueError:
        value = None
    if value is None or not 0 <= value <= 1:
        raise InputError(
            msg(
                "--{option}: {given!r} is not from 0 to 1; write it as 0.8",
                option=option,
                given=text[:40],
            )
        )
    return value


def _read_runs(paths: Sequence[Path], settings: Settings, scenarios: Path | None) -> list[Run]:
    if paths:
        runs = list(common.read_runs(paths, settings, scenarios))
    else:
        if not Path("results").is_dir():
            raise InputError(msg("no such folder; give --run PATH or --labelled FILE"), "results")
        locations, _ = common.find_runs([Path("results")])
        worlds = common.load_scenarios(scenarios, settings)
        # Of the runs whose names tell when they started, only the last needs reading.
        dated = sorted((each for each in locations if each.started), key=lambda e: str(e.started))
        rivals = [*dated[-1:], *(each for each in locations if not each.started)]
        runs = [
            max(
                (read_run(each, settings, worlds, flags_for(settings)) for each in rivals),
                key=started_at,
            )
        ]
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    return runs
