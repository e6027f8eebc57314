"""`hakotui report`."""

from pathlib import Path

import click

from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.language.terminal import one_line
from hakotui.metrics.assessment import assess
from hakotui.report.gate_text import problem_lines
from hakotui.report.output import write_outputs
from hakotui.report.run_markdown import run_markdown
from hakotui.report.turn_markdown import conversation_markdown
from hakotui.report.turns_csv import turns_csv
from hakotui.review.notes import Notes


@click.command("report")
@click.argument("path", type=common.PATH, metavar="RUN")
@click.option("--output", required=True, type=common.PATH, metavar="DIR", help="Where to write.")
@common.scenarios_option
def command(path: Path, output: Path, scenarios: Path | None) -> None:
    """Write a run's REPORT.md, CONVERSATION_REPORT.md and turns.csv."""
    settings = load_settings()
    run = common.read_one_run(path, settings, scenarios)
    assessment, notes = assess(run, settings), Notes(run.location).load()
    for line in (*problem_lines(assessment), *map(str, notes.damage)):
        common.warn(line)
    files = {
        "REPORT.md": run_markdown(assessment, notes).encode(),
        "CONVERSATION_REPORT.md": conversation_markdown(run, notes).encode(),
        "turns.csv": turns_csv(run, notes),
    }
    write_outputs(output, files)
    for name in files:
        print(one_line(str(output / name)))
