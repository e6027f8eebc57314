"""`hakotui ort report`."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.ort.list_trials import stored_trials
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.files.jsontext import read_json
from hakotui.files.storage import write_atomically
from hakotui.ort.reports.as_markdown import ort_report
from hakotui.ort.reports.masking import mask
from hakotui.ort.trials.store import Store


@click.command("report")
@click.argument("names", nargs=-1, metavar="[TRIAL]...")
@click.option("--output", type=common.PATH, metavar="FILE", help="Default: standard output.")
@click.option("--mask", "masked", is_flag=True, help="Hide names, addresses and numbers.")
@click.option("--mask-word", multiple=True, metavar="WORD", help="Hide this too; implies --mask.")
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
    trials = trials or [trial for trial in reversed(stored_trials(store)) if trial.prereg]
    if not trials:
        raise InputError("no trials yet; run `hakotui ort` or `hakotui ort score`", store.folder)
    hide = partial(mask, words=(*settings.mask_words, *mask_word)) if masked or mask_word else str
    data = ort_report(trials, hide, _translations(translations) if translations else {}).encode()
    if output:
        write_atomically(output, data)
    else:
        sys.stdout.buffer.write(data)
    if hide is not str:
        common.warn("masking works by rule and can miss things; read it before you publish")
    return 0


def _translations(path: Path) -> dict[str, str]:
    document = read_json(path)
    if not isinstance(document, dict) or not all(isinstance(x, str) for x in document.values()):
        raise InputError('not translations; write {"text": "its translation"}', path)
    return document
