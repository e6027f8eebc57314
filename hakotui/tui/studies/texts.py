"""A study's cells, differences and agreement as styled text."""

from collections.abc import Iterator

from hakotui.ort.studies.raters import Raters
from hakotui.ort.studies.reports.tables import agreement_table, difference_labels
from hakotui.ort.studies.results import Cell, Results
from hakotui.ort.studies.study import Slot
from hakotui.report.interval_bar import ZERO, bar_around_zero
from hakotui.tui.widgets.differences import ruler
from hakotui.tui.widgets.styled_text import (
    Paragraph,
    Span,
    Text,
    fit,
    spans_of,
    styled,
    table,
    width_of,
)

_MARKS: dict[str, Span] = {
    "r0": ("●", "pass"),
    "delayed": ("◉", "pass"),
    "partial": ("◐", "warn"),
    "no_return": ("○", ""),
    "inconclusive": ("?", "warn"),
    "waiting": ("·", "dim"),
    "begun": ("…", "accent"),
    "unscored": ("…", "accent"),
    "done": ("·", "dim"),  # but not rated by the rater who is shown
}
_LEFT_OUT = ("✗", "fail")
LEGEND = (
    ("● ◉", "A trial returned at once (R0); after a probe"),
    ("◐ ○ ?", "Only a motif came back; nothing did; inconclusive"),
    ("· … ✗", "Not run or not rated; under way; failed or left out"),
    ("├─●─┤", "A difference and its 95% interval, against zero"),
    ("*", "The difference survives correction for the number of them"),
)
_NARROWEST_BAR, _WIDEST_BAR = 15, 41


def mark(slot: Slot, verdict: str | None) -> Span:
    is_left_out = slot.verdict == "invalid"
    return _LEFT_OUT if is_left_out else _MARKS.get(verdict or slot.state, _LEFT_OUT)


def cell_lines(cell: Cell, rate: str, width: int) -> list[Text]:
    figure = cell.rates[rate]
    marks = [
        mark(slot, cell.verdicts.get((slot.place.conversation, slot.place.seed)))
        for slot in cell.slots
    ]
    if len(marks) > width:  # each mark then stands for several trials that ended alike
        marks.sort(key=[*_MARKS.values(), _LEFT_OUT].index)
        marks = [marks[index * len(marks) // width] for index in range(width)]
    interval = figure.interval_text.partition(" ")[0]
    return [
        fit([(figure.text, "bold"), (f"  {figure.counts}", "dim")], width),
        fit(styled(f"95%: {interval}" if interval else "", "dim"), width),
        marks,
    ]


def difference_lines(results: Results, rate: str, width: int) -> list[Text]:
    """The figures come first, so that a narrow screen cuts only the names."""
    differences = [each for each in results.differences() if each.rate == rate]
    if not differences:
        return []
    rows: list[list[Text]] = [
        [styled("Points (95%)", "dim bold"), styled("Difference", "dim bold")]
    ]
    for each in differences:
        what, where = difference_labels(each)
        tone = "bold" if each.significant else ""
        rows.append([styled(each.text, tone), [(what, ""), (f" in {where}", "dim")]])
    room = min(width - width_of(table(rows)[0]) - 2, _WIDEST_BAR)
    if room >= _NARROWEST_BAR:
        rows[0].insert(1, ruler(1.0, room))
        for row, each in zip(rows[1:], differences, strict=True):
            paired = each.paired
            bar = bar_around_zero(paired.delta, paired.interval, 1.0, room) if paired else ""
            row.insert(1, [(cell, "dim" if cell == ZERO else "primary") for cell in bar])
    return [fit(_without_padding(line), width) for line in table(rows)]


def _without_padding(line: Text) -> Text:
    """Or `fit` would mark a line as cut of which only blanks are."""
    spans = list(spans_of(line))
    while spans and not spans[-1][0].strip():
        spans.pop()
    return spans


def agreement_lines(raters: Raters) -> Iterator[Paragraph]:
    header, *rows = agreement_table(raters)
    if rows:
        yield from table([[styled(title, "dim bold") for title in header], *rows])
        yield ""
