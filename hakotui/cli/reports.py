"""`hakotui compare`, `history` and `report`."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import click

from hakotui.analysis.assessment import Assessment, assess
from hakotui.analysis.comparison import Comparison
from hakotui.analysis.effects import Effects
from hakotui.analysis.history import History, Mark, Point, leading_metric
from hakotui.analysis.history_groups import GROUPINGS, pools_of, worst_first
from hakotui.analysis.metric_table import metrics_for
from hakotui.analysis.repeats import mark_repeats
from hakotui.base.messages import listed, msg
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.labelling.notes import Notes
from hakotui.language.terminal import one_line
from hakotui.report import history, history_data
from hakotui.report.comparison import comparison_document, comparison_json
from hakotui.report.effects import effects_document, effects_json
from hakotui.report.gate import problem_lines
from hakotui.report.markdown import as_markdown
from hakotui.report.output import write_outputs
from hakotui.report.run import run_document
from hakotui.report.search import turns_csv
from hakotui.report.turn import conversation_document

_USUAL_METRICS = ("give_up_rate", "impossible_action_rate")


@click.command("compare")
@click.argument("run_a", type=common.PATH)
@click.argument("run_b", type=common.PATH, required=False)
@common.json_option
@common.scenarios_option
def compare_command(run_a: Path, run_b: Path | None, as_json: bool, scenarios: Path | None) -> None:
    """Show what changed from RUN_A to RUN_B, or set one run's conditions against each other."""
    settings = load_settings()
    paths = [run_a] if run_b is None else [run_a, run_b]
    runs = [assess(common.read_one_run(path, settings, scenarios), settings) for path in paths]
    runs = mark_repeats(runs)
    for assessment in runs:
        for line in problem_lines(assessment):
            common.warn(line)
    if run_b is None:
        _print_effects(runs[0], as_json)
    elif as_json:
        common.print_json(comparison_json(Comparison(*runs)))
    else:
        common.print_document(comparison_document(Comparison(*runs)))


def _known_metrics(_: click.Context, __: click.Parameter, names: Sequence[str]) -> list[str]:
    known = metrics_for(load_settings()) if names else ()
    for name in names:
        if name not in known:
            if close := get_close_matches(name, known, n=1):
                problem = msg(
                    "{name} is not a metric; did you mean {close}?", name=name, close=close[0]
                )
            else:
                problem = msg(
                    "{name} is not a metric; use one of {names}.", name=name, names=listed(known)
                )
            raise click.BadParameter(str(problem))
    return list(dict.fromkeys(names))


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
    callback=_known_metrics,
    help="Only this metric; may be repeated. Groups are ranked by the first.",
)
@click.option(
    "--hide",
    "hidden",
    multiple=True,
    type=click.Choice([mark.value for mark in Mark]),
    help="Leave such runs out; may be repeated.",
)
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a row per run or group, and metric.")
@common.scenarios_option
def history_command(
    paths: Sequence[Path],
    grouping: str | None,
    metrics: list[str],
    hidden: Sequence[str],
    as_json: bool,
    as_csv: bool,
    scenarios: Path | None,
) -> None:
    """Show figures across runs, and where they moved."""
    if as_json and as_csv:
        raise click.UsageError(str(msg("--json and --csv cannot be given together.")))
    whole = _read_history(paths, scenarios)
    points = whole.shown([Mark(name) for name in hidden])
    pools = pools_of((point.entry for point in points), grouping) if grouping else []
    in_data = metrics or list(whole.metrics)
    in_table = metrics or _table_metrics(points, grouped=bool(grouping))
    columns = [whole.metrics[name] for name in in_table]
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
        common.print_document(history.groups_document(grouping, pools, columns))
    else:
        common.print_document(history.history_document(points, columns, any_change=not metrics))


@click.command("report")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.option("--output", required=True, type=common.PATH, metavar="DIR", help="Where to write.")
@common.scenarios_option
def report_command(path: Path, output: Path, scenarios: Path | None) -> None:
    """Write a run's REPORT.md, CONVERSATION_REPORT.md and turns.csv."""
    settings = load_settings()
    run = common.read_one_run(path, settings, scenarios)
    assessment, notes = assess(run, settings), Notes(run.location).load()
    for line in (*problem_lines(assessment), *(each.message for each in notes.damage)):
        common.warn(line)
    files = {
        "REPORT.md": as_markdown(run_document(assessment, notes)).encode(),
        "CONVERSATION_REPORT.md": as_markdown(conversation_document(run, notes)).encode(),
        "turns.csv": turns_csv(run, notes),
    }
    write_outputs(output, files)
    for name in files:
        print(one_line(str(output / name)))


def _print_effects(assessment: Assessment, as_json: bool) -> None:
    effects = Effects(assessment.scopes)
    if as_json:
        common.print_json(effects_json(assessment, effects))
    else:
        common.print_document(effects_document(assessment, effects))


def _table_metrics(points: Sequence[Point], *, grouped: bool) -> list[str]:
    """Groups are ranked by give-ups if any run logged them, since a release rests on those."""
    if grouped:
        logged = (n for n in _USUAL_METRICS if any(p.entry.figure(n).denominator for p in points))
        return list(dict.fromkeys([*logged, *_USUAL_METRICS]))
    return list(dict.fromkeys([*_USUAL_METRICS, leading_metric(points)]))


def _read_history(paths: Sequence[Path], scenarios: Path | None) -> History:
    settings = load_settings()
    runs = list(common.read_runs(paths, settings, scenarios))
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
