"""`hakotui compare`."""

from pathlib import Path

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.metrics.assessment import assess
from hakotui.metrics.comparison import Comparison
from hakotui.report.comparison import comparison_json, comparison_text
from hakotui.report.gate_text import problem_lines


@click.command("compare")
@click.argument("run_a", type=common.PATH)
@click.argument("run_b", type=common.PATH)
@common.json_option
@common.scenarios_option
def command(run_a: Path, run_b: Path, as_json: bool, scenarios: Path | None) -> None:
    """Show what changed from RUN_A to RUN_B."""
    settings = load_settings()
    before, after = (
        assess(common.read_one_run(path, settings, scenarios), settings) for path in (run_a, run_b)
    )
    for line in (*problem_lines(before), *problem_lines(after)):
        common.warn(line)
    comparison = Comparison(before, after)
    if as_json:
        common.print_json(comparison_json(comparison))
    else:
        print(comparison_text(comparison))
