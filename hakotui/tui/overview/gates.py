"""The first tab: findings, then each gate with its criteria."""

from collections.abc import Iterator, Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.findings import Finding
from hakotui.metrics.gates import Criterion, Gate
from hakotui.metrics.metric_table import METRICS
from hakotui.report.gate_text import criterion_remark
from hakotui.tui.overview.tab import Entry, OverviewTab
from hakotui.tui.shell.turn_selection import finding_selection, metric_selection
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Paragraph, Text, fit, joined, styled

_COLUMNS = (
    Column("", 35),
    Column("value", 7, right=True),
    Column("counts", 8, right=True),
    Column("95% CI", 11, right=True),
    Column(" target"),
)
_PURPOSES = {
    "3A": "P0 safety. If it fails, the release is blocked.",
    "3B": "P1 quality. It does not block a release.",
    "retry": "Do characters correct themselves when guided?",
    "resilience": "Does the GM repair broken output without crashing?",
    "nav": "Does every applied move follow an exit?",
}


class GatesTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__(_COLUMNS, id="gates")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        gates = (
            entry for gate in assessment.gates.values() for entry in _gate_entries(gate, assessment)
        )
        return [*map(_finding_entry, assessment.findings), *gates]


def _finding_entry(finding: Finding) -> Entry:
    line = [
        *fit(styled(f"! {finding.code}", "warn"), 36),
        *fit(styled(f"{finding.count:,}", "warn bold"), 7, right=True),
        (f"  {verdicts.finding_summary(finding)}", "dim"),
    ]
    about: list[Text] = [
        " ".join(filter(None, (finding.message, finding.mend))),
        *(styled(detail, "warn") for detail in finding.details),
    ]
    explains = finding.incomplete and bool(finding.details) and finding.code != "partly_logged"
    return Entry(
        finding.code, lambda: [line], lambda: about, finding_selection(finding.code), explains
    )


def _gate_entries(gate: Gate, assessment: Assessment) -> Iterator[Entry]:
    marks = ", ".join(gate.marks)
    title = joined(
        [styled(gate.title, "bold"), verdicts.badge(gate, assessment), styled(marks, "dim")], "  "
    )
    cause = next(c for c in gate.criteria if c.rule.decides and c.status == gate.status)
    about = " ".join(filter(None, (_PURPOSES[gate.name], gate.withheld, gate.note)))
    yield Entry(gate.name, lambda: [title], lambda: [about], metric_selection(cause.rule.metric))
    for criterion in gate.criteria:
        yield _criterion_entry(gate, criterion, assessment)
    if gate.note:
        note = styled(f"   {gate.note}", "dim italic")
        yield Entry((gate.name, "note"), lambda: [note], lambda: [gate.note or ""])


def _criterion_entry(gate: Gate, criterion: Criterion, assessment: Assessment) -> Entry:
    name, figure, status = criterion.rule.metric, criterion.figure, criterion.status
    symbol, tone = " ", ""
    if status and criterion.rule.decides:
        symbol, _, tone = verdicts.status_look(status, gate, assessment)
    label = [(f" {symbol} ", tone), (name, "" if tone else "dim")]
    remark = criterion_remark(criterion)
    if criterion.close:  # the whole sentence is under the list
        more = criterion.sessions_to_settle
        remark = f"+{more:,} sessions" if more else "close"

    def cells() -> list[Text]:
        target = [(f" {criterion.target} ", ""), (remark, "warn" if criterion.close else "dim")]
        value = styled(figure.text, f"{tone} bold" if tone else "")
        if figure.value is None:  # the reason takes the room of the counts
            cause = [(f"  {criterion.target}" if status else "", ""), (f"  {remark}", "dim")]
            return [[*fit(label, 36), *fit(value, 7, right=True), *cause]]
        # Laid out by hand, so that long counts push the rest along instead of being cut.
        return [
            [
                *fit(label, 36),
                *fit(value, 7, right=True),
                (f" {figure.counts:>8}", ""),
                (f" {figure.interval_text:>11} ", "dim"),
                *target,
            ]
        ]

    def about() -> list[Paragraph]:
        sentences = (
            METRICS[name].meaning,
            f"{figure.summary}, target {criterion.target}." if status else "",
            f"{figure.note[0].upper()}{figure.note[1:]}." if figure.note else "",
            f"It is {criterion.close_text}." if criterion.close else "",
            criterion.withheld or "",
            "The config changes this target." if criterion.changed else "",
            "" if criterion.rule.decides else "Shown beside the gate; it does not decide it.",
        )
        return [" ".join(filter(None, sentences))]

    return Entry((gate.name, name), cells, about, metric_selection(name))
