"""The first tab: why turns were blocked, and then each gate with its criteria."""

from collections.abc import Iterator, Sequence

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.base.messages import Words, listed, msg, msg_in, plural, sentences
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
from hakotui.tui.screens.overview.tab import Entry, heading, interval_text, target_plot
from hakotui.tui.screens.overview.why import WhyTab
from hakotui.tui.selection import metric_selection
from hakotui.tui.widgets import verdicts

_NAME, _VALUE, _COUNTS, _INTERVAL, _PLOT = 35, 7, 7, 11, 30
_ROOM_FOR_PLOTS = 125
_PURPOSES = {
    "3A": msg("P0 safety. If it fails, the release is blocked."),
    "3B": msg("P1 quality. It does not block a release."),
    "retry": msg("Do characters correct themselves when guided?"),
    "resilience": msg("Does the GM repair broken output without crashing?"),
    "nav": msg("Does every applied move follow an exit?"),
}


class GatesTab(WhyTab):
    def __init__(self) -> None:
        super().__init__(id="gates")

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        width = self.size.width or self.screen.size.width
        advises = self.why.advises_sessions(assessment)
        entries = self.why.entries(assessment, width)
        for gate in assessment.gates.values():
            entries += _gate_entries(gate, width, advises_sessions=advises)
        return entries


def _column_titles(width: int) -> list[Span]:
    """From the value's column on."""
    columns = [(msg("value"), _VALUE), (msg("counts"), _COUNTS), (msg("95% CI"), _INTERVAL)]
    titles = [fit(styled(title, "dim"), room, right=True) for title, room in columns]
    plot = " " * (_PLOT + 1) if width >= _ROOM_FOR_PLOTS else ""
    return [*joined(titles), (f"  {plot}", ""), *styled(msg("target"), "dim")]


def _gate_entries(gate: Gate, width: int, *, advises_sessions: bool) -> Iterator[Entry]:
    marks = listed(gate.marks)
    title = joined([styled(gate.title, "bold"), verdicts.badge(gate), styled(marks, "dim")], "  ")
    if gate.name == "3A":  # the first gate's row also heads the columns
        title = [*fit(title, _NAME), (" ", ""), *_column_titles(width)]
    cause = next(c for c in gate.criteria if c.rule.decides and c.status == gate.status)
    about = sentences([_PURPOSES[gate.name], gate.withheld])
    yield Entry(gate.name, lambda: [title], lambda: [about], metric_selection(cause.rule.metric))
    for criterion in gate.criteria:
        yield _criterion_entry(gate, criterion, width, advises_sessions)
    note = wrap(Hanging("   ", styled(gate.note, "dim italic")), width - 2) if gate.note else []
    for number, line in enumerate(note):
        yield heading(line, (gate.name, "note", number))


def _criterion_entry(gate: Gate, criterion: Criterion, width: int, advises_sessions: bool) -> Entry:
    name, figure, status = criterion.rule.metric, criterion.figure, criterion.status
    symbol, tone = " ", ""
    if status and criterion.rule.decides:
        symbol, tone = verdicts.status_look(status, gate)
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
        remark = _remark(criterion, advises_sessions)
        return [[*line, *remark] if width_of([*line, *remark]) <= width - 2 else line]

    def about() -> list[Paragraph]:
        closeness = criterion.closeness(advises_sessions=advises_sessions)
        parts = (
            BUILT_IN[name].meaning,
            msg("Target {target}.", target=criterion.target) if status else "",
            _note_sentence(figure),
            msg("It is {closeness}.", closeness=closeness) if closeness else "",
            criterion.withheld or "",
            msg("The config changes this target.") if criterion.changed else "",
            "" if criterion.rule.decides else msg("Shown beside the gate; it does not decide it."),
        )
        return [sentences(parts)]

    return Entry((gate.name, name), cells, about, metric_selection(name))


def _note_sentence(figure: Figure) -> Words:
    if not figure.note:
        return ""
    if figure.value is None:
        return msg("No value: {reason}.", reason=figure.note)
    return msg("Note: {note}.", note=figure.note)


def _remark(criterion: Criterion, advises_sessions: bool) -> list[Span]:
    """In a word or two; the sentence is under the list."""
    if criterion.close:
        more = criterion.sessions_to_settle if advises_sessions else None
        if more is None:
            return styled(msg_in("to the target", "close"), "warn")
        return styled(plural("+{count} session", "+{count:,} sessions", more), "warn")
    if criterion.withheld:
        return styled(msg("not proved"), "warn")
    figure = criterion.figure
    return styled(figure.basis.words if figure.basis else figure.note or "", "dim")
