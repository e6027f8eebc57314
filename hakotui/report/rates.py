"""A query's rates as a table, JSON and CSV; and the counts of `search --breakdown`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.analysis.rate_groups import FIELDS, Value, shown_value
from hakotui.analysis.rates import Answered, Cell, Rates, group_turns
from hakotui.analysis.search import RunSearch
from hakotui.base.messages import Words, english, listed, msg, plural
from hakotui.language.csv_table import tidy_csv
from hakotui.report.blocks import Bullets, Document, Table
from hakotui.report.labels import correction_blocks

ALL = msg("all")
_RUNS_NAMED = 3
_MOST_TURN_GROUPS = 20
_CSV_COLUMNS = (
    *("value", "numerator", "denominator", "low", "high", "blocks", "unknown"),
    *("judged_numerator", "judged_denominator", "labels", "reason"),
)


def cell_json(cell: Cell) -> dict[str, Any]:
    always = dict.fromkeys(("value", "numerator", "denominator", "interval"))
    found = {"by": cell.by, **always, **cell.figure.as_json(), "unknown": cell.unknown}
    if cell.judged:
        found["judged"] = dict(zip(("numerator", "denominator"), cell.judged, strict=True))
    return found


def rates_json(rates: Rates) -> dict[str, Any]:
    return {
        "format": 1,
        "cells": [cell_json(cell) for cell in rates.cells],
        "total": cell_json(rates.total),
        "unplaced": rates.unplaced,
        "partial_runs": rates.partial_runs,
        "simulated_runs": rates.simulated_runs,
        "copies": rates.copies,
    }


def rates_csv(rates: Rates) -> bytes:
    def row(cell: Cell) -> list[Any]:
        values = cell_json(cell)
        values["low"], values["high"] = cell.figure.interval or (None, None)
        values |= {f"judged_{name}": n for name, n in (values.get("judged") or {}).items()}
        return [*cell.by.values(), *map(values.get, _CSV_COLUMNS)]

    return tidy_csv([*rates.by, *_CSV_COLUMNS], map(row, rates.cells))


def is_judged(rates: Rates) -> bool:
    """Whether it rests on a model's answers."""
    return "judged" in cell_json(rates.total)


def figure_titles(rates: Rates) -> list[Words]:
    counts = msg("model's yes") if is_judged(rates) else msg("turns")
    return [msg("rate"), counts, msg("95% interval"), msg("unknown")]


def figure_cells(cell: Cell) -> list[Words]:
    """In the order of `figure_titles`."""
    figure, judged = cell.figure, cell_json(cell).get("judged")
    counts = f"{judged['numerator']}/{judged['denominator']}" if judged else figure.counts
    return [figure.text, counts, figure.interval_text, f"{cell.unknown:,}" if cell.unknown else ""]


def labels_of(cell: Cell, by: Sequence[str]) -> list[Words]:
    return [shown_value(value) for value in cell.by.values()] or [ALL, *[""] * (len(by) - 1)]


def shown_cells(rates: Rates) -> list[Cell]:
    return [*rates.cells, rates.total] if len(rates.cells) != 1 else rates.cells


def rates_document(rates: Rates, title: Words) -> Document:
    names = [FIELDS[name].title for name in rates.by] or [""]
    cells = shown_cells(rates)
    rows = [[*labels_of(cell, rates.by), *figure_cells(cell)] for cell in cells]
    yield Table([*names, *figure_titles(rates)], rows, right_from=len(names))
    notes = {english(note): note for cell in cells if (note := _note_in_table(cell, rates))}
    yield Bullets([*notes.values(), *remarks(rates)])
    yield from correction_blocks(title, rates.total.figure)


def _note_in_table(cell: Cell, rates: Rates) -> Words | None:
    note = cell.figure.note
    if note and cell.by and cell.figure.correction:  # each has its own count of labels
        return msg("{cell}: {note}", cell=listed(labels_of(cell, rates.by)), note=note)
    return msg("Where there is no rate: {note}", note=note) if note and cell.by else note


def remarks(rates: Rates) -> list[Words]:
    """What the cells leave out, or should not be taken for."""
    found: list[Words] = []
    total = rates.total
    counted = total.judged[0] if total.judged else total.figure.numerator or 0
    if not is_judged(rates) and (seen := len(total.hits) - counted) > 0:
        found.append(
            plural(
                "{count} matching turn is among the unknown: its log is cut or incomplete.",
                "{count:,} matching turns are among the unknown: their logs are cut or incomplete.",
                seen,
            )
        )
    if rates.partial_runs:
        found.append(
            msg(
                "Logs that keep only the troubled turns, or only the short ones whole, count as "
                "unknown: {runs}.",
                runs=_some_of(rates.partial_runs),
            )
        )
    if rates.unplaced:
        found.append(
            plural(
                "{count} turn that a log leaves out is in no cell.",
                "{count:,} turns that logs leave out are in no cell.",
                rates.unplaced,
            )
        )
    if rates.simulated_runs:
        found.append(
            msg(
                "Simulated runs are not pooled with real ones; group by model to see them: {runs}.",
                runs=_some_of(rates.simulated_runs),
            )
        )
    if rates.copies:
        found.append(
            plural(
                "{count} session that repeats another run's counts once where they are pooled.",
                "{count:,} sessions that repeat another run's count once where they are pooled.",
                rates.copies,
            )
        )
    return found


def _some_of(names: Sequence[str]) -> Words:
    first, more = listed(names[:_RUNS_NAMED]), len(names) - _RUNS_NAMED
    return msg("{names} and {count:,} more", names=first, count=more) if more > 0 else first


class _Share(NamedTuple):
    value: Value
    found: int
    played: int | None  # `None` if a log leaves some such turns out


def breakdown_json(searches: Sequence[RunSearch]) -> dict[str, Any]:
    speakers, numbers = _breakdown(searches)
    return {
        "speaker": [
            {"speaker": shown_value(name), "count": found, "played": played}
            for name, found, played in speakers
        ],
        "turn_number": [
            {"turn_number": number, "count": found, "played": played}
            for number, found, played in numbers
        ],
    }


def breakdown_document(searches: Sequence[RunSearch]) -> Document:
    speakers, numbers = _breakdown(searches)
    total = sum(share.found for share in speakers)
    for name, shares in (("speaker", speakers), ("turn", _in_ranges(numbers))):
        rows = [
            [
                shown_value(value),
                f"{found:,}",
                format_value(found / total, "rate"),
                f"{played:,}" if played else UNKNOWN,
                format_value(found / played if played else None, "rate"),
            ]
            for value, found, played in shares
        ]
        header = [FIELDS[name].title, msg("found"), msg("share"), msg("played"), msg("rate")]
        yield Table(header, rows, right_from=1)


def _breakdown(searches: Sequence[RunSearch]) -> tuple[list[_Share], list[_Share]]:
    """By speaker, the most first, and by turn number. Every turn that could match is played."""
    runs = []
    for each in searches:
        found = dict.fromkeys((hit.row for hit in each.hits()), True)
        played = dict.fromkeys(each.query.among(each.run, each.run.rows), False)
        runs.append(Answered(each.run, played | found, found))
    is_whole = not any(each.query.asks_about_unlisted(each.run) for each in searches)

    def shares(name: str) -> list[_Share]:
        groups = group_turns(runs, [name])[0].items()
        every = (_Share(key[0], len(g.hits()), g.turns if is_whole else None) for key, g in groups)
        return [share for share in every if share.found or share.played]

    return sorted(shares("speaker"), key=lambda share: -share.found), shares("turn")


def _in_ranges(numbers: Sequence[_Share]) -> Iterable[_Share]:
    """In long sessions, neighbouring turn numbers are taken together."""
    size = max(-(-len(numbers) // _MOST_TURN_GROUPS), 1)
    for start in range(0, len(numbers), size):
        part = numbers[start : start + size]
        label = f"{part[0].value}–{part[-1].value}" if len(part) > 1 else part[0].value
        played = sum(share.played or 0 for share in part)
        yield _Share(label, sum(share.found for share in part), played or None)
