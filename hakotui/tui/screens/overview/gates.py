"""The first tab: each gate with its criteria."""

from collections.abc import Iterator, Sequence

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_table import METRICS
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    fit,
    joined,
    styled,
    width_of,
    wrap,
)
from hakotui.tui.screens.overview.tab import Entry, OverviewTab, heading, interval_text, target_plot
from hakotui.tui.selection import metric_selection
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.row_list import Column

_NAME, _VALUE, _COUNTS, _INTERVAL, _PLOT = 35, 7, 7, 11, 30
_ROOM_FOR_PLOTS = 125
_PURPOSES = {
    "3A": "P0 safety. If it fails, the release is blocked.",
    "3B": "P1 quality. It does not block a release.",
    "retry": "Do characters correct themselves when guided?",
    "resilience": "Does the GM repair broken output without crashing?",
    "nav": "Does every applied move follow an exit?",
}


class GatesTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__((), id="gates")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        width = self.size.width or self.screen.size.width
        self.entries.columns = [
            Column("", _NAME),
            Column("value", _VALUE, right=True),
            Column("counts", _COUNTS, right=True),
            Column("95% CI", _INTERVAL, right=True),
            Column("", _PLOT, needs=_ROOM_FOR_PLOTS),
            Column(" target"),
        ]
        gates = assessment.gates.values()
        return [entry for gate in gates for entry in _gate_entries(gate, width)]


def _gate_entries(gate: Gate, width: int) -> Iterator[Entry]:
    marks = ", ".join(gate.marks)
    title = joined([styled(gate.title, "bold"), verdicts.badge(gate), styled(marks, "dim")], "  ")
    cause = next(c for c in gate.criteria if c.rule.decides and c.status == gate.status)
    about = " ".join(filter(None, (_PURPOSES[gate.name], gate.withheld)))
    yield Entry(gate.name, lambda: [title], lambda: [about], metric_selection(cause.rule.metric))
    for criterion in gate.criteria:
        yield _criterion_entry(gate, criterion, width)
    note = wrap(Hanging("   ", styled(gate.note, "dim italic")), width - 2) if gate.note else []
    for number, line in enumerate(note):
        yield heading(line, (gate.name, "note", number))


def _criterion_entry(gate: Gate, criterion: Criterion, width: int) -> Entry:
    name, figure, status = criterion.rule.metric, criterion.figure, criterion.status
    symbol, tone = " ", ""
    if status and criterion.rule.decides:
        symbol, _, tone = verdicts.status_look(status, gate)
    label = [(f" {symbol} ", tone), (name, "" if tone else "dim")]

    def cells() -> list[Text]:
        """Laid out by hand, so that long counts push the rest along instead of being cut."""
        value = styled(figure.text, f"{tone} bold" if tone else "")
        line = [*fit(label, _NAME + 1), *fit(value, _VALUE, right=True)]
        if figure.value is None:  # the reason takes the room of the counts
            return [joined([line, criterion.target, styled(figure.note or "", "dim")], "  ")]
        line += [
            (f" {figure.counts:>{_COUNTS}}", ""),
            (f" {interval_text(figure):>{_INTERVAL}} ", "dim"),
        ]
        if width >= _ROOM_FOR_PLOTS:
            limit = next(iter(criterion.limits), None)
            line += [(" ", ""), *target_plot(figure, limit, tone or "primary", _PLOT)]
        line.append((f" {criterion.target} " if criterion.target else " ", ""))
        remark = _remark(criterion)
        return [[*line, *remark] if width_of([*line, *remark]) <= width - 2 else line]

    def about() -> list[Paragraph]:
        sentences = (
            METRICS[name].meaning,
            f"Target {criterion.target}." if status else "",
            f"{figure.note[0].upper()}{figure.note[1:]}." if figure.note else "",
            f"It is {criterion.close_text}." if criterion.close else "",
            criterion.withheld or "",
            "The config changes this target." if criterion.changed else "",
            "" if criterion.rule.decides else "Shown beside the gate; it does not decide it.",
        )
        return [" ".join(filter(None, sentences))]

    return Entry((gate.name, name), cells, about, metric_selection(name))


def _remark(criterion: Criterion) -> list[Span]:
    """In a word or two; the sentence is under the list."""
    if criterion.close:
        more = criterion.sessions_to_settle
        return styled(f"+{more:,} sessions" if more else "close", "warn")
    if criterion.withheld:
        return styled("not proved", "warn")
    return styled(criterion.figure.basis or criterion.figure.note or "", "dim")
