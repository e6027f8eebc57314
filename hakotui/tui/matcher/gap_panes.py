"""A world gap as a row of the list, and in the pane below it."""

from hakotui.matcher.gaps import Gap, GapReport
from hakotui.matcher.reaches import KIND_TITLES, Kind
from hakotui.matcher.reports import gaps as texts
from hakotui.matcher.reports.scenario_lines import mends
from hakotui.metrics.figure import format_value
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, Span, Text, end_of, joined, styled

COLUMNS = (
    Column("Turns", 5, right=True),
    Column("Distinct", 8, right=True, needs=100),
    Column("", 20, needs=100),
    Column("Reached for", shorten=end_of),
    Column("Kind", 16),
    Column("Scenario", 30, needs=100),
    Column("Scenario", 14, until=100),
    Column("Rate falls", 12, right=True),
)
LEGEND = (
    ("~", "Inferred from an action marker; the log did not name the target"),
    ("*", "Looked up in a world borrowed from another run"),
    ("pt", "Points of missing_object_rate, if this gap alone were mended"),
)
KIND_TONES = {Kind.MISSING: "fail", Kind.ALIAS: "accent", Kind.ELSEWHERE: "warn"}
_EXAMPLES, _IN_BRIEF = 3, 3


def gap_cells(gap: Gap, report: GapReport) -> list[Text]:
    tone = KIND_TONES.get(gap.kind, "dim")
    most = report.gaps[0].count if report.gaps else 1
    bar = "━" * -(-gap.count * 19 // most) if gap.kind.is_gap else ""
    scenarios = styled(texts.scenarios_text(gap), "dim")
    return [
        styled(f"{gap.count:,}", "" if gap.kind.is_gap else "dim"),
        styled(f"{gap.distinct_count:,}", "dim"),
        styled(bar, tone),
        [
            ("~" if gap.is_inferred else "", "warn"),
            (gap.name, "bold" if gap.kind.is_gap else "dim"),
        ],
        [(KIND_TITLES[gap.kind], tone), ("*" if gap.borrowed_from else "", "dim")],
        scenarios,
        scenarios,
        styled(texts.fall_text(gap, report), "" if gap.mended else "dim"),
    ]


def gap_lines(gap: Gap, report: GapReport) -> list[Paragraph]:
    heading = [(gap.name, "bold"), (f"  {texts.kind_text(gap)}", KIND_TONES.get(gap.kind, "dim"))]
    lines: list[Paragraph] = [heading]
    if gap.kind.is_gap:
        lines.append(_fact("Rate", _rate_text(gap, report)))
        lines += [_fact("", styled(texts.shared_text(gap), "dim"))] if gap.shared_with else []
    else:
        lines.append(texts.WHY_NO_GAP[gap.kind])
    for mend in mends(gap):
        lines.append(_fact("Mend", f"In {mend.scenario or 'the scenario'}, {mend.where}:"))
        lines += [_fact("", styled(line, "accent bold")) for line in mend.lines]
    if gap.borrowed_from:
        lines.append(_fact("World", f"borrowed from {', '.join(gap.borrowed_from)}"))
    for index, reach in enumerate(gap.examples(_EXAMPLES)):
        example = [(reach.sample.query, ""), (f"  {texts.example_text(reach)}", "dim")]
        lines.append(_fact("" if index else "Turns", example))
    return lines


def in_brief(report: GapReport) -> list[Span]:
    """The top gaps on one line."""
    named = (
        [(gap.name, KIND_TONES[gap.kind]), (f" {gap.count}", "dim")]
        for gap in report.gaps[:_IN_BRIEF]
    )
    more = len(report.gaps) - _IN_BRIEF
    listed = joined([*named, styled(f"{more} more", "dim") if more > 0 else ""], " · ")
    return [("World gaps: ", "dim"), *listed] if listed else []


def _rate_text(gap: Gap, report: GapReport) -> str:
    if gap.is_wrong_location:
        return texts.NOT_IN_RATE
    now, mended = (
        format_value(report.rate(turns), "rate")
        for turns in (report.missing, report.missing - gap.mended)
    )
    text = f"{now} → {mended} if mended: {gap.mended} of {report.missing} MISSING_OBJECT turn(s)"
    if gap.maybe_mended:
        text += f", and perhaps {gap.maybe_mended} that kept no reason"
    return text


def _fact(label: str, text: Text) -> Hanging:
    return Hanging(styled(f"{label:<6}", "dim"), text)
