"""`hakotui match`."""

import io
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import cast, get_args

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.matcher import MatcherName
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.jsontext import json_bytes
from hakotui.files.storage import data_folder
from hakotui.files.values import as_number
from hakotui.matcher.audit import audit_entry
from hakotui.matcher.evaluation import Evaluation, compared
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.queries import read_labelled, read_queries
from hakotui.matcher.reports.as_json import Findings, samples_json, summary_json
from hakotui.matcher.reports.as_text import match_text, summary_markdown, summary_text
from hakotui.matcher.result import Objects
from hakotui.matcher.samples import Collector
from hakotui.matcher.truth import case_of
from hakotui.metrics.assessment import assess, started_at
from hakotui.report.gate_text import problem_lines
from hakotui.report.output import write_outputs
from hakotui.runs.reader import read_run
from hakotui.runs.run import Run
from hakotui.runs.world import World
from hakotui.runs.world_files import read_world

_matcher_option = click.option(
    "--matcher",
    "method",
    type=click.Choice(get_args(MatcherName)),
    help="baseline: plain ratio. embedding: the default, then a model (downloaded once).",
)


@click.group("match", no_args_is_help=False)
def command() -> None:
    """Suggest which object a blocked target meant, and evaluate the suggestions."""


@command.command("query")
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
    lowest = settings.matcher.threshold if threshold is None else _threshold(threshold, "threshold")
    objects = Objects.of(_read_world(world)) if world else None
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


@command.command("eval")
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
    grid = settings.matcher.thresholds if thresholds is None else _grid(thresholds)
    fallback = _read_world(world) if world else None
    cases = read_labelled(labelled, Objects.of(fallback) if fallback else None) if labelled else []
    paths = [*paths, *more]
    runs = _read_runs(paths, settings, scenarios) if paths or not labelled else []
    collectors, labels = [Collector(run, fallback) for run in runs], Labels()
    for collector in collectors:
        collector.catch_up()
        cases += [case_of(sample, labels) for sample in collector.samples]
    if cases and all(case.sample.objects is None for case in cases):
        run, row = cases[0].sample.run, cases[0].sample.row
        problem = f"kept no world for scenario {row and row.session.scenario}"
        raise InputError(
            f"{problem}; give --scenarios DIR or --world FILE", run.location.path if run else None
        )

    matchers = compared(method or settings.matcher.method)
    evaluation = Evaluation(cases, Matcher(settings, "eval"), matchers, grid)
    assessments = [assess(run, settings) for run in runs]
    for line in (line for each in assessments for line in problem_lines(each)):
        common.warn(line)
    without_target = sum(collector.without_target for collector in collectors)
    name = labelled and labelled.name.encode(errors="replace").decode()
    findings = Findings(evaluation, assessments, name or None, without_target)
    folder = output or data_folder() / "matcher" / f"eval_{datetime.now():%Y%m%d_%H%M%S_%f}"
    write_outputs(folder, _files(findings))
    if as_json:
        common.print_json(summary_json(findings))
    else:
        print(summary_text(findings), flush=True)
    common.warn(f"wrote summary.json, summary.md, samples.json and audit.jsonl to {folder}")
    return 0


def _files(findings: Findings) -> dict[str, bytes]:
    entries = (audit_entry(match, "eval") for match in findings.evaluation.matches.values())
    return {
        "summary.json": json_bytes(summary_json(findings), indent=True),
        "summary.md": summary_markdown(findings).encode(),
        "samples.json": json_bytes(samples_json(findings), indent=True),
        "audit.jsonl": b"".join(map(json_bytes, entries)),
    }


def _read_world(path: Path) -> World:
    world = read_world(path)
    if not world.objects:
        raise InputError("has no objects; list them under props or objects", path)
    return world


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


def _grid(text: str) -> list[float]:
    parts = text.replace("、", ",").replace("，", ",").replace(",", " ").split()
    return [_threshold(part, "thresholds") for part in parts or [""]]


def _threshold(text: str, option: str) -> float:
    try:
        value = as_number(text)
    except ValueError:
        value = None
    if value is None or not 0 <= value <= 1:
        raise InputError(f"--{option}: {text[:40]!r} is not from 0 to 1; write it as 0.8")
    return value
