"""`hakotui match gaps`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.matcher.gap_survey import GapSurvey
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.reports.gaps import gaps_json, gaps_text
from hakotui.metrics.assessment import assess, started_at
from hakotui.runs.borrowing import Lenders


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
        common.warn(f"left out: {problem}")
    assessments = [assess(run, settings) for run in runs]
    survey = GapSurvey(Matcher(settings, "gaps"))
    for _ in survey.read(assessments, Lenders(runs)):
        pass
    report = survey.report(assessments, labels)
    if as_json:
        common.print_json(gaps_json(report))
    else:
        print(gaps_text(report))
