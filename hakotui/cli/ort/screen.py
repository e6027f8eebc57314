"""`hakotui ort` with no command: the guided screen, or its demo."""

import tempfile
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.cli import common
from hakotui.cli.monitor import has_terminal
from hakotui.config.loading import load_settings


def show_trials() -> int:
    settings = load_settings()
    if not has_terminal():
        raise InputError("the ORT screen needs a terminal; `hakotui ort --help` lists the commands")

    from hakotui.tui.ort_app import OrtApp

    return OrtApp(settings).run_in_terminal()


def show_demo(language: str) -> int:
    from hakotui.cli.ort.score import print_trial, try_to_score
    from hakotui.ort.demo import play_demo, start_demo
    from hakotui.ort.trials.store import Store

    settings = load_settings()
    with tempfile.TemporaryDirectory(prefix="hakotui-ort-") as folder:
        store = Store(Path(folder))
        if has_terminal():
            from hakotui.tui.ort_app import OrtApp

            return OrtApp(settings, store, start_demo(store, language)).run_in_terminal()
        common.warn("DEMO: no terminal, so this is the result of the scripted sample conversation")
        driver = play_demo(store, language)
        if problem := try_to_score(driver, settings):
            common.warn(f"unscored: {problem}")
        print_trial(driver.trial, as_json=False)
    return 0
