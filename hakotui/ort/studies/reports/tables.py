"""A study's rates and differences as rows of text, each table under its header."""

from hakotui.metrics.figure import Figure
from hakotui.ort.studies.raters import Raters
from hakotui.ort.studies.results import RATES, Difference, Results

_TITLES = [rate.title for rate in RATES.values()]


def rate_table(results: Results) -> list[list[str]]:
    rows = [
        [cell.model, cell.arm, *map(_rate_text, cell.rates.values())]
        for cell in results.cells.values()
    ]
    return [["Model", "Arm", *_TITLES], *rows]


def _rate_text(figure: Figure) -> str:
    interval = figure.interval_text.replace("1 block", "one conversation")
    return f"{figure.summary} {interval}".rstrip()


def difference_table(results: Results) -> list[list[str]]:
    rows = []
    every = results.differences()
    for start in range(0, len(every), len(RATES)):
        differences = every[start : start + len(RATES)]
        first = differences[0]
        rows.append(
            [*difference_labels(first), str(first.pairs), *(each.text for each in differences)]
        )
    return [["Difference", "In", "Pairs", *_TITLES], *rows]


def difference_labels(difference: Difference) -> tuple[str, str]:
    """What is subtracted from what, and in which model or arm."""
    cell, against = difference.cell, difference.against
    if difference.kind == "control":
        return f"{cell.arm} − {against.arm}", cell.model
    return f"{cell.model} − {against.model}", cell.arm


def agreement_table(raters: Raters) -> list[list[str]]:
    rows = [
        [each.rater, each.other, _rate_text(each.same), each.kappa_text]
        for each in raters.agreements()
    ]
    return [["Rater", "Against", "Same verdict", "Cohen's κ"], *rows]
