"""`hakotui ort list`."""

from collections.abc import Sequence

import click

from hakotui.cli import common
from hakotui.cli.ort.publishing import mask_options, masking
from hakotui.config.loading import load_settings
from hakotui.language.csv_table import tidy_csv
from hakotui.language.plain_table import plain_table
from hakotui.ort.reports.as_json import trial_json
from hakotui.ort.reports.as_rows import COLUMNS, trial_row
from hakotui.ort.reports.as_text import state_text, summary_text
from hakotui.ort.reports.rates import verdict_rates
from hakotui.ort.trials.store import Store
from hakotui.ort.trials.trial import Trial


@click.command("list")
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per trial.")
@mask_options
def command(as_json: bool, as_csv: bool, masked: bool, mask_word: Sequence[str]) -> int:
    """List the stored trials, newest first."""
    if as_json and as_csv:
        raise click.UsageError("--json and --csv cannot be given together.")
    if (masked or mask_word) and not as_csv:
        raise click.UsageError("--mask needs --csv.")
    settings = load_settings().ort
    trials, damaged = stored_trials(Store.of(settings))
    if as_csv:
        hide = masking(settings, masked, mask_word)
        common.print_bytes(
            tidy_csv(COLUMNS, ([*trial_row(each, hide).values()] for each in trials))
        )
    elif as_json:
        listed = {"format": 1, "trials": [trial_json(trial) for trial in trials]}
        common.print_json(listed | verdict_rates(trials, damaged).as_json())
    else:
        header = ("trial", "source", "state", "model", "judge", "off-topic line and anchor")
        rows = [
            (each.id, each.source, state_text(each), each.model or "–", *_judge_and_summary(each))
            for each in trials
        ]
        print("\n".join(plain_table([header, *rows])))
    return 0


def _judge_and_summary(trial: Trial) -> tuple[str, str]:
    return trial.judge if trial.prereg else "–", summary_text(trial)[:60]


def stored_trials(store: Store) -> tuple[list[Trial], int]:
    """Newest first, and how many cannot be read. Each of those is named on stderr."""
    logs, problems = store.read_all()
    for problem in problems:
        common.warn(str(problem))
    return [log.trial for log in logs], len(problems)
