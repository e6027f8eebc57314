"""`hakotui ort study report`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.cli import common
from hakotui.cli.ort.publishing import mask_options, masking, output_option, publish
from hakotui.config.loading import load_settings
from hakotui.errors import InputError
from hakotui.files.jsontext import json_bytes
from hakotui.ort.studies.raters import Raters
from hakotui.ort.studies.reports.as_data import study_csv, study_json
from hakotui.ort.studies.reports.as_markdown import study_report
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.storage import namesakes_of, open_study
from hakotui.ort.trials.store import Store


@click.command("report")
@click.argument("plan", type=common.PATH, metavar="PLAN|STUDY")
@common.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row per planned trial.")
@output_option
@mask_options
def command(
    plan: Path,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
    masked: bool,
    mask_word: Sequence[str],
) -> int:
    """Write a study's rates, differences, deviations and trials as Markdown."""
    if as_json and as_csv:
        raise click.UsageError("--json and --csv cannot be given together.")
    settings = load_settings().ort
    study = open_study(Store.of(settings), plan)
    results, hide = Results(study), masking(settings, masked, mask_word)
    raters = Raters(results, anonymous=masked or bool(mask_word))
    if as_csv:
        data = study_csv(results, raters, hide)
    elif as_json:
        data = json_bytes(study_json(results, raters, namesakes_of(study), hide), indent=True)
    else:
        data = study_report(results, raters, namesakes_of(study), hide).encode()
    if output and output.resolve() in (plan.resolve(), *study.files):
        raise InputError("is part of the study's plan; give --output another file", output)
    publish(data, output)
    for damage in filter(None, (slot.damage for slot in results.slots)):
        common.warn(str(damage))
    if results.done < len(results.slots):
        common.warn(f"incomplete: {results.done} of {len(results.slots)} trials are done")
    return 0
