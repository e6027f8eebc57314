"""`hakotui label`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from hakotui.analysis.flags.audit import asks_for_audit
from hakotui.analysis.label_task import LabelTask
from hakotui.base.errors import InputError
from hakotui.base.messages import msg, plural
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.labelling.estimate import FEWEST_LABELS
from hakotui.labelling.sample import USUAL_SIZE, minutes_for
from hakotui.labelling.sheet import read_sheet, write_sheet
from hakotui.report.blocks import Prose
from hakotui.report.labels import labels_document, labels_json
from hakotui.runs.discovery import enclosing_run


@click.command("label")
@click.argument("flag")
@click.argument("paths", nargs=-1, required=True, type=common.PATH, metavar="PATH...")
@click.option("--sheet", type=common.PATH, metavar="FILE", help="Write the sample as a CSV sheet.")
@click.option("--import", "filled", type=common.PATH, metavar="FILE", help="Read a sheet back.")
@click.option("--rater", metavar="NAME", help="Who labels.")
@click.option("--by-model", is_flag=True, help="A model filled the sheet in; it corrects nothing.")
@click.option(
    "--size",
    type=click.IntRange(1),
    metavar="N",
    help="Turns in the whole sample. Default: 40 for each run and condition.",
)
@click.option("--show", is_flag=True, help="Print what the labels so far say, and label nothing.")
@common.json_option
@common.scenarios_option
def label_command(
    flag: str,
    paths: Sequence[Path],
    *,
    sheet: Path | None,
    filled: Path | None,
    rater: str | None,
    by_model: bool,
    size: int | None,
    show: bool,
    as_json: bool,
    scenarios: Path | None,
) -> int:
    """Label a blind sample of a flag's turns, which corrects a question's rate.

    \b
    hakotui label out_of_character results
    hakotui label out_of_character results --sheet sample.csv
    hakotui label out_of_character results --import sample.csv --rater NAME
    """
    rater = (rater or "").strip()
    on_screen = not (sheet or filled or show or as_json)
    if sheet and (filled or show or as_json):
        raise click.UsageError(str(msg("--sheet goes with none of --import, --show and --json.")))
    if filled and not rater:
        raise click.UsageError(str(msg("--import needs --rater NAME: who filled the sheet in.")))
    if by_model and not filled:
        raise click.UsageError(str(msg("--by-model is for --import.")))
    if on_screen and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError(str(msg("Labelling needs a terminal; or give --sheet or --show.")))
    settings = load_settings()
    audit = asks_for_audit(flag)
    runs = list(common.read_runs(paths, settings, scenarios, dialogue_logs=True, audit=audit))
    task = LabelTask(flag, runs, settings)
    if task.left_out:
        common.warn(
            plural(
                "{count} run is left out, as it has no answers yet",
                "{count:,} runs are left out, as they have no answers yet",
                len(task.left_out),
            )
        )
    if sheet:
        _write_sheet(task, sheet, size, rater)
        return 0
    if filled:
        answers = read_sheet(filled, set(task.store.read().drawn.values()))
        task.store.save(rater, answers, model=by_model)
        common.warn(plural("stored {count} label", "stored {count:,} labels", len(answers)))
    elif on_screen:
        from hakotui.tui.label_app import LabelApp

        return LabelApp(settings, task, size, rater).run_in_terminal()
    if as_json:
        common.print_json(labels_json(task, task.store.read()))
    else:
        common.print_document(labels_document(task, task.store.read()))
    return 0


def _write_sheet(task: LabelTask, path: Path, size: int | None, rater: str) -> None:
    if run := enclosing_run(path.parent):
        problem = msg("is in the run {run}, which stays untouched; choose another", run=run.name)
        raise InputError(problem, path)
    sample = task.store.draw(task.items, size)
    labels = task.store.read()
    cards = task.cards(labels.to_do(sample, rater))
    if not cards:
        raise InputError(msg("{rater} has labelled the whole sample; raise --size", rater=rater))
    write_sheet(path, cards)
    cells = len({item.cell for item in task.items})
    if len(sample) < min(FEWEST_LABELS * cells, len(task.items)):
        common.warn(
            msg(
                "a run's condition has no rate with under {fewest} labels; "
                "--size {size} gives each {usual}",
                fewest=FEWEST_LABELS,
                size=USUAL_SIZE * cells,
                usual=USUAL_SIZE,
            )
        )
    written = plural(
        "Wrote {count} turn to {path}, about {minutes} min of work.",
        "Wrote {count:,} turns to {path}, about {minutes} min of work.",
        len(cards),
        path=str(path),
        minutes=minutes_for(cards),
    )
    again = msg("All are labelled already, so this is for a second rater. --size draws more.")
    common.print_document(
        [
            Prose(
                written,
                again if cards[0].id in labels.settled else None,
                msg("Give the rater this question, to answer with y, n or ? in the last column:"),
                task.rubric,
                msg("Then run this command with --import FILE --rater NAME in place of --sheet."),
            )
        ]
    )
