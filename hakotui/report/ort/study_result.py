"""The head of a study's report: the corrected result or how to get it, and the agreement."""

from collections.abc import Iterator, Sequence

from hakotui.analysis.figure import UNKNOWN, Figure, format_change
from hakotui.base.intervals import Interval
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.labelling.sample import minutes_for
from hakotui.ort.studies.agreement import JUDGE, PEOPLE, Agreement, agreements
from hakotui.ort.studies.corrected import Corrected, CorrectedDifference, CorrectedRate
from hakotui.ort.studies.plan import ARMS
from hakotui.ort.studies.ratings import Raters
from hakotui.ort.studies.results import RATES, Cell, Difference, Results
from hakotui.report.blocks import Block, Bullets, Heading, Prose, Table
from hakotui.report.styled_text import styled

VERDICT_WORDS = {
    "r0": msg_in("a verdict", "r0"),
    "delayed": msg_in("a verdict", "delayed"),
    "partial": msg_in("a verdict", "partial"),
    "no_return": msg_in("a verdict", "no_return"),
    "inconclusive": msg_in("a verdict", "inconclusive"),
    "invalid": msg_in("a verdict", "invalid"),
    "unsure": msg_in("a verdict", "unsure"),
}
_RATED_AS = ("r0", "delayed", "partial", "no_return", "unsure")
_ABOUT_RATES = msg(
    "Each rate is what rating every trial should give, with its 95% interval, from a blind random "
    "sample of that model and arm. The interval allows for the sample and is clustered by "
    "conversation. R0 is a return in the first reply; any return adds those after a probe; a "
    "partial return is a motif alone."
)
_ABOUT_LEFT_OUT = msg(
    "Trials with a cut or empty reply, or that failed, are left out. The worst and best case take "
    "them all to be one answer or the other. A difference gets a star only if it holds in both."
)
_ABOUT_DIFFERENCES = msg(
    "In percentage points, with 95% intervals by Newcombe's method. A star marks a difference that "
    "survives Holm's correction at 1% over all of them, or the plan's primary contrast, which is "
    "tested alone at 5%. Claim no other, even where its interval excludes zero."
)
_ABOUT_RATINGS = msg(
    "Raters saw the anchor and one whole reply at a time, in random order, without the model, the "
    "arm or the judge's verdict. A reply can still reveal its arm, as one that answers the "
    "off-topic line does. Agreement and κ are weighted to the whole arm, without the trials that "
    "the judge left undecided. Each of the judge's verdicts is sampled equally, so the rows of the "
    "confusion table must not be added up."
)


def result_blocks(corrected: Corrected) -> Iterator[Block]:
    """Without a rating it holds no rate, only what to do."""
    results = corrected.results
    if results.done < (planned := len(results.slots)):
        incomplete = plural(
            "Incomplete: {done} of {count} planned trial is done.",
            "Incomplete: {done} of {count} planned trials are done.",
            planned,
            done=results.done,
        )
        yield Prose(styled(incomplete, "bold"))
    if to_do := what_to_do(corrected):
        command = styled(f"hakotui ort study rate {results.study.id}", "code")
        yield Prose(styled(to_do, "bold"), command if corrected.to_rate else None)
    if unused := corrected.raters.unused:
        yield Prose(
            plural(
                "{count} trial was rated outside a drawn sample. Such ratings correct a model and "
                "arm only where all of it was rated.",
                "{count} trials were rated outside a drawn sample. Such ratings correct a model "
                "and arm only where all of it was rated.",
                unused,
            )
        )
    if not corrected.has_result:
        return
    yield _corrected_table(corrected)
    is_any_lost = any(cell.lost for cell in results.cells.values())
    yield Prose(_ABOUT_RATES, _ABOUT_LEFT_OUT if is_any_lost else None)
    if any(each.change for each in corrected.differences):
        yield Heading(msg("Differences"))
        yield _difference_table(corrected)
        yield Prose(_ABOUT_DIFFERENCES)


def what_to_do(corrected: Corrected) -> Words:
    """Nothing once every cell has its rate and the sample is rated."""
    cells = [cell for cell in corrected.results.cells.values() if cell.counted]
    count, minutes = len(corrected.to_rate), minutes_for(corrected.to_rate)
    if not cells:
        return msg("No result yet: no trial that counts is done.")
    if count and corrected.has_result:
        return plural(
            "{count} reply of the sample is still to rate, about {minutes} min.",
            "{count:,} replies of the sample are still to rate, about {minutes} min.",
            count,
            minutes=minutes,
        )
    if count:
        return plural(
            "No result yet: rate {count} reply blind, about {minutes} min.",
            "No result yet: rate {count:,} replies blind, about {minutes} min.",
            count,
            minutes=minutes,
        )
    rates = (rate for cell in cells for rate in corrected.rates[cell.key].values())
    if all(rate.estimate.value is not None for rate in rates):
        return ""
    return msg("Too few ratings are sure for some rates: raise --size, or add a rater.")


def judge_blocks(results: Results) -> Iterator[Block]:
    yield Heading(msg("The judge's counts"))
    yield Prose(msg("These are no result: a judge errs, and by each model's way of writing."))
    yield rate_table(results)
    arms = results.study.plan.arms
    yield Bullets([msg("{arm} is {meaning}.", arm=arm, meaning=ARMS[arm]) for arm in arms])


def rate_table(results: Results) -> Table:
    """The judge's plain counts."""
    rows: list[list[Words]] = [
        [
            *cell.key,
            *(cell.rates[name].counts or UNKNOWN for name in results.rates),
            *(str(cell.undecided), str(cell.lost)),
        ]
        for cell in results.cells.values()
    ]
    titles = [RATES[name].title for name in results.rates]
    return Table([msg("Model"), msg("Arm"), *titles, msg("Undecided"), msg("Left out")], rows)


def rating_blocks(raters: Raters) -> Iterator[Block]:
    if not (found := agreements(raters)):
        return
    yield Heading(msg("Blind ratings"))
    yield Prose(
        _ABOUT_RATINGS,
        msg("Rated by: {raters}", raters=listed(raters.people)) if raters.people else None,
    )
    if raters.models:
        yield Prose(
            msg("Model-labelled, and correcting nothing: {raters}", raters=listed(raters.models))
        )
    yield agreement_table(found)
    rows: list[list[Words]] = [
        [each.arm, _party(each.rater), word, *map(str, counts)]
        for each in found
        if each.other == JUDGE
        for judged, word in VERDICT_WORDS.items()
        if any(counts := [each.confusion.get((judged, rated), 0) for rated in _RATED_AS])
    ]
    header = [msg("Arm"), msg("Rater"), msg("The judge said")]
    rated_as = (msg("rated {verdict}", verdict=VERDICT_WORDS[each]) for each in _RATED_AS)
    yield Table([*header, *rated_as], rows, right_from=3)


def agreement_table(found: Sequence[Agreement]) -> Table:
    rows: list[list[Words]] = [
        [each.arm, _party(each.rater), _party(each.other), _rate_text(each.same), _kappa(each)]
        for each in found
    ]
    header = [msg("Arm"), msg("Rater"), msg("Against"), msg("Same verdict"), msg("Cohen's κ")]
    return Table(header, rows, naming=3)


def difference_labels(difference: Difference) -> tuple[str, str]:
    """What is subtracted from what, and in which model or arm."""
    cell, against = difference.cell, difference.against
    if cell.model == against.model:
        return f"{cell.arm} − {against.arm}", cell.model
    return f"{cell.model} − {against.model}", cell.arm


def bounds_text(bounds: Interval) -> Words:
    return msg("worst {low:.0%}, best {high:.0%}", low=bounds[0], high=bounds[1])


def _party(name: str) -> Words:
    return {JUDGE: msg("judge"), PEOPLE: msg("people")}.get(name, name)


def _kappa(agreement: Agreement) -> Words:
    if agreement.kappa is None or agreement.kappa_interval is None:
        return UNKNOWN
    low, high = agreement.kappa_interval
    return msg("{kappa:.2f} ({low:.2f} to {high:.2f})", kappa=agreement.kappa, low=low, high=high)


def _rate_text(figure: Figure) -> Words:
    if figure.interval is None:
        return UNKNOWN
    return msg("{rate} ({interval})", rate=figure.text, interval=figure.interval_range)


def _corrected_text(rate: CorrectedRate) -> Words:
    text = _rate_text(rate.figure)
    if rate.figure.interval and rate.estimate.blocks == 1:
        text = msg("{value} (one conversation)", value=text)
    if not rate.cell.counted and rate.bounds:
        return bounds_text(rate.bounds)
    return listed([text, rate.bounds and bounds_text(rate.bounds)])


def _corrected_table(corrected: Corrected) -> Table:
    def row(cell: Cell) -> list[Words]:
        rates = corrected.rates[cell.key]
        rated = f"{rates['r0'].estimate.labels}/{len(cell.counted)}"
        return [*cell.key, *(_corrected_text(rates[name]) for name in names), rated]

    names = corrected.results.rates
    header = [msg("Model"), msg("Arm"), *(RATES[name].title for name in names), msg("Rated")]
    return Table(header, [row(cell) for cell in corrected.results.cells.values()], naming=2)


def _difference_text(difference: CorrectedDifference) -> Words:
    parts = [difference.text, msg("primary") if difference.is_primary else None]
    if difference.bounds:
        low, high = (format_change(end, "rate") for end in difference.bounds)
        parts.append(msg("worst {low}, best {high}", low=low, high=high))
    return listed(parts)


def _difference_table(corrected: Corrected) -> Table:
    names, rows = corrected.results.rates, dict[tuple[str, str], list[Words]]()
    for each in corrected.differences:
        if each.judged.rate in names:
            rows.setdefault(difference_labels(each.judged), []).append(_difference_text(each))
    header: list[Words] = [msg("Difference"), msg_in("a model or an arm", "In")]
    header += [RATES[name].title for name in names]
    return Table(header, [[*labels, *texts] for labels, texts in rows.items()], naming=2)
