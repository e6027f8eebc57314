"""`hakotui ort report`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.ort.list_trials import stored_trials
from hakotui.cli.ort.publishing import mask_options, masking, output_option, publish
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.files.jsontext import read_json
from hakotui.ort.reports.as_markdown import ort_report
from hakotui.ort.trials.store import Store


@click.command("report")
@click.argument("names", nargs=-1, metavar="[TRIAL]...")
@output_option
@mask_options
@click.option(
    "--translations", type=common.PATH, metavar="FILE", help='JSON: {"text": "translation"}.'
)
def command(
    names: Sequence[str],
    output: Path | None,
    masked: bool,
    mask_word: Sequence[str],
    translations: Path | None,
) -> int:
    """Write the trials' logs and verdict rates as Markdown (default: all preregistered trials)."""
    settings = load_settings().ort
    store = Store.of(settings)
    trials = [store.open(name).trial for name in dict.fromkeys(names)]
    damaged = 0
    if not names:
        every, damaged = stored_trials(store)
        trials = [trial for trial in reversed(every) if trial.prereg]
    if not trials:
        raise InputError("no trials yet; run `hakotui ort` or `hakotui ort score`", store.folder)
    known = _translations(translations) if translations else {}
    hide = masking(settings, masked, mask_word)
    publish(ort_report(trials, hide, known, damaged).encode(), output)
    return 0


def _translations(path: Path) -> dict[str, str]:
    document = read_json(path)
    if not isinstance(document, dict) or not all(isinstance(x, str) for x in document.values()):
        raise InputError('not translations; write {"text": "its translation"}', path)
    return document
