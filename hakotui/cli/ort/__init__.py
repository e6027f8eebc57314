"""`hakotui ort`: the guided screen, and the protocol's steps without it."""

import tempfile
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.cli import common
from hakotui.cli.lazy_group import LazyGroup
from hakotui.config.loading import load_settings

_MODULES = {
    "check": "check",
    "judge": "judge",
    "calibrate": "prereg",
    "prereg": "prereg",
    "verify": "prereg",
    "score": "score",
    "list": "reports",
    "report": "reports",
    "study": "study",
}


@click.group("ort", cls=LazyGroup, package=__name__, modules=_MODULES, invoke_without_command=True)
@click.option("--demo", is_flag=True, help="Walk through a sample conversation; nothing is kept.")
@click.option(
    "--language", type=click.Choice(["ja", "en"]), default="ja", help="Of the sample (default ja)."
)
@click.pass_context
def ort_command(context: click.Context, demo: bool, language: str) -> int:
    """Run an Off-topic Return Test, step by step."""
    if context.invoked_subcommand:
        if demo:
            raise click.UsageError(str(msg("--demo takes no command.")))
        return 0
    return _show_demo(language) if demo else _show_trials()


def _show_trials() -> int:
    from hakotui.cli.monitor import has_terminal

    settings = load_settings()
    if not has_terminal():
        raise InputError(
            msg("the ORT screen needs a terminal; `hakotui ort --help` lists the commands")
        )

    from hakotui.tui.ort_app import OrtApp

    return OrtApp(settings).run_in_terminal()


def _show_demo(language: str) -> int:
    from hakotui.cli.monitor import has_terminal
    from hakotui.cli.ort.score import print_trial, try_to_score
    from hakotui.ort.demo import play_demo, start_demo
    from hakotui.ort.trials.store import Store

    settings = load_settings()
    with tempfile.TemporaryDirectory(prefix="hakotui-ort-") as folder:
        store = Store(Path(folder))
        if has_terminal():
            from hakotui.tui.ort_app import OrtApp

            return OrtApp(settings, store, start_demo(store, language)).run_in_terminal()
        common.warn(
            msg("DEMO: no terminal, so this is the result of the scripted sample conversation")
        )
        driver = play_demo(store, language)
        if problem := try_to_score(driver, settings):
            common.warn(msg("unscored: {problem}", problem=problem))
        print_trial(driver.trial, as_json=False)
    return 0
