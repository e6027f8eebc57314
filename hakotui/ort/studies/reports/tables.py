"""A study's rates and differences as rows of text, each table under its header."""

from hakotui.metrics.figure import Figure
from hakotui.ort.studies.results import RATES, Results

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
    every = list(results.differences())
    for start in range(0, len(every), len(RATES)):
        differences = every[start : start + len(RATES)]
        first = differences[0]
        cell, against = first.cell, first.against
        if first.kind == "control":
            labels = [f"{cell.arm} − {against.arm}", cell.model]
        else:
            labels = [f"{cell.model} − {against.model}", cell.arm]
        rows.append([*labels, str(first.pairs), *(each.text for each in differences)])
    return [["Difference", "In", "Pairs", *_TITLES], *rows]
