"""`hakotui gate`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.metrics.assessment import Assessment, assess, started_at
from hakotui.report.gate_json import run_json
from hakotui.report.gate_text import gate_text, problem_lines


@click.command("gate")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@common.json_option
@click.option("--condition", metavar="X", help="Gate on this condition alone.")
@click.option("--details", is_flag=True, help="Every criterion of every run (default for one run).")
@click.option("--sessions", is_flag=True, help="With --json, add each session's figures.")
@common.scenarios_option
def command(
    paths: Sequence[Path],
    as_json: bool = False,
    condition: str | None = None,
    details: bool = False,
    sessions: bool = False,
    scenarios: Path | None = None,
) -> int:
    """Print the gate verdicts of runs.

    Exits 0 if Gate-3A passes for all, 1 if it fails for any, else 3 if any is undetermined.
    """
    settings = load_settings()
    runs = sorted(common.read_runs(paths, settings, scenarios), key=started_at, reverse=True)
    causes = [cause for run in runs if (cause := common.unreadable_cause(run))]
    if len(causes) == len(runs):
        raise causes[0]
    if condition and len(condition) == 1:
        condition = condition.upper()
    assessments = [assess(run, settings, condition) for run in runs]
    if condition:
        _check_condition(condition, assessments)
    if as_json:
        for line in (line for each in assessments for line in problem_lines(each)):
            common.warn(line)
        documents = [run_json(each, sessions=sessions) for each in assessments]
        common.print_json({"format": 1, "runs": documents})
    else:
        print(gate_text(assessments, details=details or len(runs) == 1))
    verdicts = {each.verdict for each in assessments}
    return 1 if "p0_blocked" in verdicts else 3 if "undetermined" in verdicts else 0


def _check_condition(condition: str, assessments: Sequence[Assessment]) -> None:
    """One of A to D may just not have been played; any other unknown name is a slip."""
    known = {name for each in assessments for name in each.scopes.conditions if name}
    if condition not in {*known, *"ABCD"}:
        choices = ", ".join(sorted(known)) or "A, B, C, D"
        raise InputError(f"--condition {condition} is in none of these runs; use one of {choices}")
