"""`hakotui match eval`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.match.options import matcher_option, parse_grid, world_with_objects
from hakotui.config.loading import load_settings
from hakotui.config.matcher import MatcherName
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.storage import data_folder
from hakotui.matcher.evaluation import Evaluation, compared
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.queries import read_labelled
from hakotui.matcher.reports.as_json import summary_json
from hakotui.matcher.reports.as_text import summary_text
from hakotui.matcher.reports.evaluation_report import EvaluationReport
from hakotui.matcher.reports.files import report_files
from hakotui.matcher.result import Objects
from hakotui.matcher.samples import SampleCollector
from hakotui.matcher.truth import case_of
from hakotui.metrics.assessment import assess, started_at
from hakotui.report.gate_text import problem_lines
from hakotui.report.output import write_outputs
from hakotui.runs.reader import read_run
from hakotui.runs.run import Run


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
@matcher_option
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
    grid = settings.matcher.thresholds if thresholds is None else parse_grid(thresholds)
    fallback = world_with_objects(world) if world else None
    cases = read_labelled(labelled, Objects.of(fallback) if fallback else None) if labelled else []
    paths = [*paths, *more]
    runs = _read_runs(paths, settings, scenarios) if paths or not labelled else []
    collectors, labels = [SampleCollector(run, fallback) for run in runs], Labels()
    for damage in labels.damage:
        common.warn(f"label left out: {damage}")
    for collector in collectors:
        collector.catch_up()
        cases += [case_of(sample, labels) for sample in collector.samples]
    if cases and all(case.sample.objects is None for case in cases):
        location, row = cases[0].sample.location, cases[0].sample.row
        problem = f"kept no world for scenario {row and row.session.scenario}"
        mend = "give --scenarios DIR or --world FILE"
        if scenarios or settings.monitor.scenarios:
            mend = "the scenario folder lacks it too, so give --world FILE"
        raise InputError(f"{problem}; {mend}", location.path if location else None)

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
        print(summary_text(report), flush=True)
    common.warn(f"wrote summary.json, summary.md, samples.json and audit.jsonl to {folder}")
    return 0


def _read_runs(paths: Sequence[Path], settings: Settings, scenarios: Path | None) -> list[Run]:
    if paths:
        runs = list(common.read_runs(paths, settings, scenarios))
    else:
        if not Path("results").is_dir():
            raise InputError("no such folder; give --run PATH or --labelled FILE", "results")
        locations, _ = common.find_runs([Path("results")])
        worlds = common.load_scenarios(scenarios, settings)
        # Of the runs whose names tell when they started, only the last needs reading.
        dated = sorted((each for each in locations if each.started), key=lambda e: str(e.started))
        rivals = [*dated[-1:], *(each for each in locations if not each.started)]
        runs = [max((read_run(each, settings, worlds) for each in rivals), key=started_at)]
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    return runs
