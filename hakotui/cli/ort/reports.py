"""`hakotui ort list` and `report`, and the masking that every ORT report offers."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from hakotui.base.errors import InputError
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.base.storage import write_atomically
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.settings import OrtSettings
from hakotui.language.csv_table import tidy_csv
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial
from hakotui.report.ort.log_template import ort_report
from hakotui.report.ort.masking import masker, withholder
from hakotui.report.ort.trial import Filter, trial_list
from hakotui.report.ort.trial_data import TRIAL_COLUMNS, trial_row, trials_json

output_option = click.option(
    "--output", type=common.PATH, metavar="FILE", help="Default: standard output."
)
no_text_option = click.option(
    "--no-text", is_flag=True, help="Leave out all text of the conversations, for publishing."
)


def mask_options(command: Callable[..., Any]) -> Callable[..., Any]:
    masked = click.option(
        "--mask", "masked", is_flag=True, help="Hide names, addresses, numbers and system prompts."
    )
    words = click.option(
        "--mask-word", multiple=True, metavar="WORD", help="Hide this too; implies --mask."
    )
    return masked(words(command))


def masking(
    settings: OrtSettings,
    masked: bool,
    words: Sequence[str],
    *,
    no_text: bool = False,
    prompts: Iterable[str | None] = (),
) -> Filter:
    """`prompts` are the system prompts in what is to be published."""
    if no_text:
        return withholder()
    if not (masked or words):
        return str
    common.warn(msg("masking works by rule and can miss things; read it before you publish"))
    return masker((*settings.mask_words, *words), filter(None, prompts))


def publish(data: bytes, output: Path | None) -> None:
    if output:
        write_atomically(output, data)
    else:
        common.print_bytes(data)


@click.command("list")
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per trial.")
@mask_options
@no_text_option
def list_command(
    as_json: bool, as_csv: bool, masked: bool, mask_word: Sequence[str], no_text: bool
) -> int:
    """List the stored trials, newest first."""
    if as_json and as_csv:
        raise click.UsageError(str(msg("--json and --csv cannot be given together.")))
    settings = load_settings().ort
    trials, damaged = _stored_trials(Store.of(settings))
    prompts = [trial.system_prompt for trial in trials]
    hide = masking(settings, masked, mask_word, no_text=no_text, prompts=prompts)
    if as_csv:
        common.print_bytes(
            tidy_csv(TRIAL_COLUMNS, ([*trial_row(each, hide).values()] for each in trials))
        )
    elif as_json:
        common.print_json(trials_json(trials, damaged, hide))
    else:
        common.print_document(trial_list(trials, hide))
    return 0


def _stored_trials(store: Store) -> tuple[list[Trial], int]:
    """Newest first, and how many cannot be read. Each of those is named on stderr."""
    logs, problems = store.read_all()
    for problem in problems:
        common.warn(problem.message)
    return [log.trial for log in logs], len(problems)


@click.command("report")
@click.argument("names", nargs=-1, metavar="[TRIAL]...")
@output_option
@mask_options
@no_text_option
@click.option(
    "--translations", type=common.PATH, metavar="FILE", help='JSON: {"text": "translation"}.'
)
def report_command(
    names: Sequence[str],
    output: Path | None,
    masked: bool,
    mask_word: Sequence[str],
    no_text: bool,
    translations: Path | None,
) -> int:
    """Write the trials' logs and verdict rates as Markdown (default: all preregistered trials)."""
    settings = load_settings().ort
    store = Store.of(settings)
    trials = [store.open(name).trial for name in dict.fromkeys(names)]
    damaged = 0
    if not names:
        every, damaged = _stored_trials(store)
        trials = [trial for trial in reversed(every) if trial.prereg]
    if not trials:
        raise InputError(
            msg("no trials yet; run `hakotui ort` or `hakotui ort score`"), store.folder
        )
    known = _translations(translations) if translations else {}
    prompts = [trial.system_prompt for trial in trials]
    prompts += [known.get(prompt) for prompt in prompts if prompt]
    hide = masking(settings, masked, mask_word, no_text=no_text, prompts=prompts)
    publish(ort_report(trials, hide, known, damaged, in_one_language=no_text).encode(), output)
    return 0


def _translations(path: Path) -> dict[str, str]:
    document = read_json(path)
    if not isinstance(document, dict) or not all(isinstance(x, str) for x in document.values()):
        raise InputError(msg('not translations; write {{"text": "its translation"}}'), path)
    return document
