"""`hakotui ort study rate`."""

import sys
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.messages import msg, plural
from hakotui.cli import common
from hakotui.config.loading import load_settings
from hakotui.config.settings import Settings
from hakotui.labelling.estimate import FEWEST_LABELS
from hakotui.labelling.sample import USUAL_SIZE, Card, minutes_for
from hakotui.labelling.sheet import read_sheet, write_sheet
from hakotui.labelling.store import NO, UNSURE, YES
from hakotui.models.embedding import load_embedder
from hakotui.ort.meaning.llm import load_llm_judge, with_judge_server
from hakotui.ort.studies.corrected import Corrected
from hakotui.ort.studies.ratings import MOTIF, RUBRIC, SHEET_ANSWERS, Raters, Sample, rate_by
from hakotui.ort.studies.results import Results
from hakotui.ort.studies.storage import open_study
from hakotui.ort.trials.store import Store
from hakotui.report.blocks import Prose
from hakotui.report.ort.study_result import rating_blocks, result_blocks


@click.command("rate")
@click.argument("plan", type=common.PATH, metavar="PLAN|STUDY")
@click.option("--sheet", type=common.PATH, metavar="FILE", help="Write the sample as a CSV sheet.")
@click.option("--import", "filled", type=common.PATH, metavar="FILE", help="Read a sheet back.")
@click.option("--rater", metavar="NAME", help="Who rates.")
@click.option("--by-model", is_flag=True, help="A model filled the sheet in; it corrects nothing.")
@click.option("--judge", type=click.Choice(["llm"]), help="A model rates it, as a second opinion.")
@click.option("--judge-model", metavar="NAME", help="That model. Default: ask.model.")
@click.option("--judge-url", metavar="URL", help="Its server. Default: ask.url, or ort.url.")
@click.option(
    "--size",
    type=click.IntRange(1),
    metavar="N",
    help="Trials in the whole sample. Default: 40 for each model and arm.",
)
def rate_command(
    plan: Path,
    *,
    sheet: Path | None,
    filled: Path | None,
    rater: str | None,
    by_model: bool,
    judge: str | None,
    judge_model: str | None,
    judge_url: str | None,
    size: int | None,
) -> int:
    """Rate a blind sample of a study's replies, which gives its result.

    \b
    hakotui ort study rate plan.toml
    hakotui ort study rate plan.toml --sheet sample.csv
    hakotui ort study rate plan.toml --import sample.csv --rater NAME
    """
    rater = (rater or "").strip()
    ways = sum(map(bool, (sheet, filled, judge)))
    on_screen = not ways
    if ways > 1:
        raise click.UsageError(str(msg("Give only one of --sheet, --import and --judge.")))
    if (judge_model or judge_url) and not judge:
        raise click.UsageError(str(msg("--judge-model and --judge-url are for --judge llm.")))
    if filled and not rater:
        raise click.UsageError(str(msg("--import needs --rater NAME: who filled the sheet in.")))
    if by_model and not filled:
        raise click.UsageError(str(msg("--by-model is for --import.")))
    if on_screen and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError(str(msg("Rating needs a terminal; or give --sheet FILE.")))
    settings = load_settings()
    study = open_study(Store.of(settings.ort), plan)
    if on_screen:
        from hakotui.tui.label_app import RatingApp

        return RatingApp(settings, study, size, rater).run_in_terminal()
    sample = Sample(Results(study))
    if sheet:
        _write_sheet(Raters(sample.results), sheet, size, rater)
        return 0
    if filled:
        answers = read_sheet(filled, sample.drawn_ids(), SHEET_ANSWERS)
        sample.store.save(rater, answers, model=by_model)
        common.warn(plural("stored {count} rating", "stored {count:,} ratings", len(answers)))
    else:
        _ask_model(sample, with_judge_server(settings, judge_url), judge_model, size)
    raters = Raters(sample.results)
    common.print_document([*result_blocks(Corrected(raters)), *rating_blocks(raters)])
    return 0


def _ask_model(sample: Sample, settings: Settings, model: str | None, size: int | None) -> None:
    """It sees what a person would, and its answers are stored as a model's."""
    judge = load_llm_judge(settings, load_embedder(settings.embedding), model)
    if judge.destination:
        common.warn(msg("the replies and anchors are sent to {place}", place=judge.destination))
    trials = {
        card.id: slot.trial
        for slot in sample.results.slots
        if slot.trial
        for card in sample.cards_of.get(slot.id, ())
    }
    bound = sample.results.study.plan.thresholds.sim_motif

    def answer(card: Card) -> str:
        reading = judge.judge(trials[card.id].anchor, card.text, trials[card.id].motifs, bound)
        if reading.doubts:
            return UNSURE
        return YES if reading.returned else MOTIF if reading.motif_returned else NO

    common.warn(msg("asking {model}; each answer is kept as it comes", model=judge.identity))
    count = rate_by(sample, judge.identity, answer, size, model=True)
    common.warn(plural("stored {count} opinion", "stored {count:,} opinions", count))


def _write_sheet(raters: Raters, path: Path, size: int | None, rater: str) -> None:
    sample, replies = raters.sample, raters.draw(size)
    labels = sample.store.read()
    if not (cards := sample.cards(labels.to_do(replies, rater))):
        raise InputError(msg("{rater} has rated the whole sample; raise --size", rater=rater))
    write_sheet(path, cards, "anchor")
    cells, drawn = [cell for cell in sample.items.values() if cell], labels.drawn
    if any(sum(i.key in drawn for i in cell) < min(FEWEST_LABELS, len(cell)) for cell in cells):
        common.warn(
            msg(
                "a model and arm has no rate with under {fewest} trials rated; "
                "--size {size} gives each {usual}",
                fewest=FEWEST_LABELS,
                size=USUAL_SIZE * len(cells),
                usual=USUAL_SIZE,
            )
        )
    written = plural(
        "Wrote {count} reply to {path}, about {minutes} min of work.",
        "Wrote {count:,} replies to {path}, about {minutes} min of work.",
        len(cards),
        path=str(path),
        minutes=minutes_for(cards),
    )
    again = msg("All are rated already, so this is for a second rater. --size draws more.")
    common.print_document(
        [
            Prose(
                written,
                again if cards[0].id in labels.settled else None,
                msg("Give the rater this rubric, for the last column:"),
                RUBRIC,
                msg("Then run this command with --import FILE --rater NAME in place of --sheet."),
            )
        ]
    )
