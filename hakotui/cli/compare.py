"""`hakotui compare`."""

from pathlib import Path

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.metrics.assessment import Assessment, assess
from hakotui.metrics.comparison import Comparison
from hakotui.metrics.effects import Effects
from hakotui.metrics.repeats import mark_repeats
from hakotui.report.comparison import comparison_json, comparison_text
from hakotui.report.effects import effects_json, effects_text
from hakotui.report.gate_text import problem_lines


@click.command("compare")
@click.argument("run_a", type=common.PATH)
@click.argument("run_b", type=common.PATH, required=False)
@common.json_option
@common.scenarios_option
def command(run_a: Path, run_b: Path | None, as_json: bool, scenarios: Path | None) -> None:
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
        print(comparison_text(Comparison(*runs)))


def _print_effects(assessment: Assessment, as_json: bool) -> None:
    effects = Effects(assessment.scopes)
    if as_json:
        common.print_json(effects_json(assessment, effects))
    else:
        print(effects_text(assessment, effects))
