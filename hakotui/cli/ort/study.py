"""`hakotui ort study`: the group, and its demo."""

import tempfile
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.monitor import has_terminal
from hakotui.cli.ort import study_report, study_run
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.ort.studies.demo import ScriptedChat, write_demo_plan
from hakotui.ort.studies.raters import Raters
from hakotui.ort.studies.reports import as_markdown
from hakotui.ort.studies.results import Results
from hakotui.ort.trials.store import Store


@click.group("study", invoke_without_command=True)
@click.option("--demo", is_flag=True, help="A study on scripted replies; nothing is kept.")
@click.pass_context
def command(context: click.Context, demo: bool) -> int:
    """Run many trials from one preregistered plan, and report their rates."""
    if context.invoked_subcommand:
        if demo:
            raise click.UsageError("--demo takes no command.")
        return 0
    if not demo:
        raise click.UsageError("Give a command: run PLAN, or report PLAN.")
    with tempfile.TemporaryDirectory(prefix="hakotui-study-") as folder:
        return _show(load_settings(), Path(folder))


def _show(settings: Settings, folder: Path) -> int:
    file = write_demo_plan(folder)
    if has_terminal():
        from hakotui.tui.ort.app import OrtApp

        return OrtApp(settings, Store(folder), file).run_in_terminal()
    common.warn(as_markdown.DEMO)
    study = study_run.run_plan(file, Store(folder), settings, scripted=ScriptedChat())
    results = Results(study)
    common.print_bytes(as_markdown.study_report(results, Raters(results), (), str).encode())
    return 0


command.add_command(study_run.command)
command.add_command(study_report.command)
