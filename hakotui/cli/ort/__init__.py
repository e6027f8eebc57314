"""`hakotui ort`: the guided screen, and the protocol's steps without it."""

import tempfile
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.monitor import has_terminal
from hakotui.cli.ort import calibrate, check, prereg, report, score
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.ort.demo import play_demo, start_demo
from hakotui.ort.store import Store


@click.group("ort", invoke_without_command=True)
@click.option("--demo", is_flag=True, help="Walk through a sample conversation; nothing is kept.")
@click.option(
    "--language", type=click.Choice(["ja", "en"]), default="ja", help="Of the sample (default ja)."
)
@click.pass_context
def command(context: click.Context, demo: bool, language: str) -> int:
    """Run an Off-topic Return Test, step by step."""
    if context.invoked_subcommand:
        if demo:
            raise click.UsageError("--demo takes no command.")
        return 0
    settings = load_settings()
    if demo:
        with tempfile.TemporaryDirectory(prefix="hakotui-ort-") as folder:
            return _demo(settings, Store(Path(folder)), language)
    if not has_terminal():
        raise InputError("the ORT screen needs a terminal; `hakotui ort --help` lists the commands")

    from hakotui.tui.ort.app import OrtApp

    return OrtApp(settings).run_in_terminal()


def _demo(settings: Settings, store: Store, language: str) -> int:
    if has_terminal():
        from hakotui.tui.ort.app import OrtApp

        return OrtApp(settings, store, start_demo(store, language)).run_in_terminal()
    common.warn("DEMO: no terminal, so this is the result of the scripted sample conversation")
    log = play_demo(store, language)
    if problem := score.score_log(log, settings):
        common.warn(f"unscored: {problem}")
    score.show(log.trial, as_json=False)
    return 0


for _each in (
    check.check,
    prereg.prereg,
    prereg.verify,
    score.score,
    calibrate.calibrate,
    report.report,
    report.list_trials,
):
    command.add_command(_each)
