"""`hakotui compare`, `history` and `report`."""

import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from hakotui.analysis.assessment import assess
from hakotui.analysis.comparison import Comparison
from hakotui.analysis.effects import Effects
from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.history import History, Mark, Point, leading_metric, usual_for_logs
from hakotui.analysis.history_groups import GROUPINGS, pools_of, worst_first
from hakotui.analysis.judge_scores import Measures, score_called, spellings_of
from hakotui.analysis.lineup import Lineup
from hakotui.analysis.repeats import mark_repeats
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.labelling.notes import Notes
from hakotui.language.terminal import one_line
from hakotui.report import history, history_data
from hakotui.report.blocks import Document
from hakotui.report.comparison import comparison_document, comparison_json, setup_document
from hakotui.report.effects import effects_document, effects_json
from hakotui.report.gate import problem_lines
from hakotui.report.lineup import answers_document, lineup_document, lineup_json
from hakotui.report.markdown import as_markdown
from hakotui.report.output import write_outputs
from hakotui.report.run import run_document
from hakotui.report.search import turns_csv
from hakotui.report.turn import conversation_document
from hakotui.runs.discovery import absolute
from hakotui.runs.names import told_apart
from hakotui.runs.run import Run

_USUAL_METRICS = ("give_up_rate", "impossible_action_rate")


@click.command("compare")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="RUN...")
@click.option(
    "--primary",
    metavar="NAME",
    help="The one rate, flag or judge's score that the comparison is about; tested alone at 5%.",
)
@common.json_option
@common.scenarios_option
@common.audit_option
def compare_command(
    paths: Sequence[Path], primary: str | None, as_json: bool, scenarios: Path | None, audit: bool
) -> None:
    """Set runs or logs against each other, or one run's conditions."""
    settings = load_settings()
    audit = audit or asks_for_audit(primary)
    read = [_named_from(p, common.read_one_run(p, settings, scenarios, audit=audit)) for p in paths]
    for run in read:
        if run.location.is_report:
            raise InputError(msg("is only a report, with no turns to compare"), run.location.path)
    runs = mark_repeats([assess(run, settings) for run in _logs_told_apart(read)])
    if primary is not None:
        primary = _chosen(primary, Measures(read).tested, "--primary")
    for assessment in runs:
        for line in problem_lines(assessment):
            common.warn(line)
    lineup = Lineup(runs, primary)
    if as_json:
        common.print_json(_compared_json(lineup))
    else:
        common.print_document(_compared_document(lineup))


@click.command("history")
@click.argument("paths", nargs=-1, required=True, type=common.PATH)
@click.option(
    "--by", "grouping", type=click.Choice(list(GROUPINGS)), help="Pool the runs' sessions."
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Only this metric or score; may be repeated. Groups are ranked by the first.",
)
@click.option(
    "--hide",
    "hidden",
    multiple=True,
    type=click.Choice([mark.value for mark in Mark]),
    help="Leave such runs out; may be repeated.",
)
@click.option(
    "--only", type=click.Choice(["runs", "logs"]), help="Only runs with a GM, or dialogue logs."
)
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a row per run or group, and metric.")
@common.scenarios_option
@common.audit_option
def history_command(
    paths: Sequence[Path],
    grouping: str | None,
    metrics: Sequence[str],
    hidden: Sequence[str],
    only: str | None,
    as_json: bool,
    as_csv: bool,
    scenarios: Path | None,
    audit: bool,
) -> None:
    """Show figures across runs and dialogue logs, and where they moved."""
    if as_json and as_csv:
        raise click.UsageError(str(msg("--json and --csv cannot be given together.")))
    audit = audit or asks_for_audit(*metrics)
    whole = _read_history(paths, scenarios, only, grouped=bool(grouping), audit=audit)
    metrics = list(dict.fromkeys(_chosen(name, whole.metrics, "--metric") for name in metrics))
    points = whole.shown([Mark(name) for name in hidden])
    pools = pools_of((point.entry for point in points), grouping) if grouping else []
    in_data = metrics or list(whole.metrics)
    logs = [each for each in points if not each.entry.run.has_gates]
    runs = [each for each in points if each.entry.run.has_gates]
    of_runs = metrics or _table_metrics(runs, grouped=bool(grouping))
    of_logs = metrics or list(dict.fromkeys([*usual_for_logs(logs), leading_metric(logs)]))
    in_table = of_logs if logs else of_runs
    if as_json:
        document = history_data.history_json(points, in_data)
        if grouping:
            groups = history_data.groups_json(worst_first(pools, in_table[0]), in_data)
            document |= {"by": grouping, "ranked_by": in_table[0], "groups": groups}
        common.print_json(document)
    elif as_csv and grouping:
        common.print_bytes(history_data.groups_csv(grouping, pools, in_data))
    elif as_csv:
        common.print_bytes(history_data.history_csv(points, in_data))
    elif grouping:
        columns = [whole.metrics[name] for name in in_table]
        common.print_document(history.groups_document(grouping, pools, columns))
    else:
        tables = ([whole.metrics[name] for name in names] for names in (of_runs, of_logs))
        common.print_document(history.history_document(points, *tables, any_change=not metrics))


@click.command("report")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.option("--output", required=True, type=common.PATH, metavar="DIR", help="Where to write.")
@common.audit_option
@common.scenarios_option
def report_command(
    path: Path, output: Path, scenarios: Path | None, *, audit: bool = False
) -> None:
    """Write a run's REPORT.md, CONVERSATION_REPORT.md and turns.csv."""
    from hakotui.matcher.causes import account_of
    from hakotui.matcher.matching import Matcher

    settings = load_settings()
    run = common.read_one_run(path, settings, scenarios, audit=audit)
    assessment, notes = assess(run, settings), Notes(run.location).load()
    for line in (*problem_lines(assessment), *(each.message for each in notes.damage)):
        common.warn(line)
    account = account_of(assessment, Matcher(settings, "report"))
    files = {
        "REPORT.md": as_markdown(run_document(assessment, notes, account)).encode(),
        "CONVERSATION_REPORT.md": as_markdown(conversation_document(run, notes)).encode(),
        "turns.csv": turns_csv(run, notes),
    }
    write_outputs(output, files)
    for name in files:
        print(one_line(str(output / name)))


def _compared_document(lineup: Lineup) -> Document:
    runs = lineup.assessments
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    if len(runs) == 1:
        yield from effects_document(runs[0], Effects(runs[0].scopes, lineup.primary), width=width)
    elif len(runs) == 2 and all(each.has_gates for each in runs):
        comparison = Comparison(*runs, primary=lineup.primary)
        if lineup.primary:
            yield from answers_document(lineup, lineup.pairings_in(comparison))
        yield from comparison_document(comparison)
    else:
        yield from lineup_document(lineup, width)
        if len(runs) == 2:
            yield from setup_document(Comparison(*runs))


def _compared_json(lineup: Lineup) -> dict[str, Any]:
    runs = lineup.assessments
    if len(runs) == 1:
        own = effects_json(runs[0], Effects(runs[0].scopes, lineup.primary))
        is_plain = runs[0].has_gates and not lineup.primary
        return own if is_plain else own | lineup_json(lineup, lineup.pairings)
    if len(runs) > 2:
        return lineup_json(lineup, lineup.pairings)
    comparison = Comparison(*runs, primary=lineup.primary)
    have_gates = all(each.has_gates for each in runs)
    pairings = lineup.pairings_in(comparison) if have_gates else lineup.pairings
    document = comparison_json(comparison)
    # Of logs, `differences` alone claims anything: its correction covers the scores too.
    for scope in () if have_gates else (document, *document["by_condition"].values()):
        for change in scope["metrics"].values():
            (change.get("paired") or {}).pop("significant", None)
    return document | lineup_json(lineup, pairings)


def _chosen(typed: str, known: Collection[str], option: str) -> str:
    """The name of the metric or score that the user means."""
    if name := next((each for each in spellings_of(typed) if each in known), None):
        return name
    names = [score.logged_as if (score := score_called(each)) else each for each in known]
    if close := get_close_matches(typed, names, n=1):
        problem = msg("{name} is not a metric; did you mean {close}?", name=typed, close=close[0])
    else:
        problem = msg(
            "{name} is not a metric; use one of {names}.", name=typed, names=listed(names)
        )
    raise click.BadParameter(str(problem), param_hint=f"'{option}'")


def _named_from(given: Path, run: Run) -> Run:
    """A runner nests its log in a folder named after an earlier one: `v38_003/v38_001`."""
    top, location = absolute(given), run.location
    if run.has_gates or top not in location.path.parents or top.name == location.path.name:
        return run
    depth = len(location.path.relative_to(top).parts)
    return replace(run, location=replace(location, folders_in_name=depth))


def _logs_told_apart(runs: Sequence[Run]) -> list[Run]:
    """A run keeps its name, which holds its start time."""
    apart = zip(runs, told_apart([run.location for run in runs]), strict=True)
    return [run if run.has_gates else replace(run, location=location) for run, location in apart]


def _table_metrics(points: Sequence[Point], *, grouped: bool) -> list[str]:
    """Groups are ranked by give-ups if any run logged them, since a release rests on those."""
    if grouped:
        logged = (n for n in _USUAL_METRICS if any(p.entry.figure(n).denominator for p in points))
        return list(dict.fromkeys([*logged, *_USUAL_METRICS]))
    return list(dict.fromkeys([*_USUAL_METRICS, leading_metric(points)]))


def _read_history(
    paths: Sequence[Path], scenarios: Path | None, only: str | None, *, grouped: bool, audit: bool
) -> History:
    settings = load_settings()
    read = common.read_runs(paths, settings, scenarios, dialogue_logs=only != "runs", audit=audit)
    runs = [run for run in read if not run.location.is_report]
    if only == "logs":
        runs = [run for run in runs if not run.has_gates]
    if not runs:
        raise InputError(msg("no dialogue log with turns here"), paths[0])
    if grouped and len({run.has_gates for run in runs}) > 1:
        common.warn(msg("dialogue logs are not pooled with runs; --only logs groups them"))
        runs = [run for run in runs if run.has_gates]
    runs = _logs_told_apart(runs)
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    assessments = mark_repeats([assess(run, settings) for run in runs])
    for each in assessments:
        if codes := [finding.code for finding in each.findings if finding.incomplete]:
            common.warn(
                msg(
                    "{run}: incomplete ({findings}); hakotui gate says more",
                    run=each.run.name,
                    findings=listed(codes),
                )
            )
    return History(assessments)
