"""The first tab: why turns were blocked, and then each gate with its criteria."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Figure
from hakotui.analysis.gates import Criterion, Gate
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.analysis.scopes import ScopeFigures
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
from hakotui.tui.screens.overview.tab import (
    ONE_PAIR,
    Entry,
    conditions_beside,
    heading,
    in_each,
    interval_text,
    rests_on_one_pair,
    target_plot,
)
from hakotui.tui.screens.overview.why import WhyTab
from hakotui.tui.selection import metric_selection
from hakotui.tui.widgets import verdicts

_PLOT = 30
_TITLES = (msg("value"), msg("counts"), msg("95% CI"))
_NARROWEST = (7, 7, 11)  # so that the columns stay put while a live run's figures grow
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
        self._rows_needed = 0

    @property
    def rows_needed(self) -> int:
        """The account and Gate-3A, which together explain the verdict."""
        return self._rows_needed

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        width = self.size.width or self.screen.size.width
        table = _Table.fitting(assessment, width, self.why.advises_sessions(assessment))
        entries = self.why.entries(assessment, width)
        for gate in assessment.gates.values():
            entries += table.gate_entries(gate)
            if gate.name == "3A":
                self._rows_needed = len(entries)
        return entries


def _gate_title(gate: Gate) -> list[Span]:
    marks = styled(listed(gate.marks), "dim")
    return joined([styled(gate.title, "bold"), verdicts.badge(gate), marks], "  ")


def _label(gate: Gate, criterion: Criterion) -> list[Span]:
    tone = verdicts.tone_of(gate, criterion) if criterion.rule.decides else ""
    return [(f" {criterion.symbol} ", tone), (criterion.rule.metric, "" if tone else "dim")]


@dataclass(frozen=True)
class _Table:
    """Laid out by hand, so that a reason can take the room of the figures that it replaces."""

    width: int
    name_width: int
    figure_widths: list[int]
    conditions: dict[str, ScopeFigures]
    advises_sessions: bool

    @classmethod
    def fitting(cls, assessment: Assessment, width: int, advises_sessions: bool) -> "_Table":
        criteria = [(gate, each) for gate in assessment.gates.values() for each in gate.criteria]
        names = [_gate_title(assessment.gates["3A"]), *(_label(*pair) for pair in criteria)]
        figures = (each.figure for _, each in criteria)
        rows = [_TITLES, *((each.text, each.counts, interval_text(each)) for each in figures)]
        columns = zip(_NARROWEST, *rows, strict=True)
        widths = [max(least, *map(width_of, texts)) for least, *texts in columns]
        conditions = conditions_beside(assessment)
        return cls(width, max(map(width_of, names)), widths, conditions, advises_sessions)

    def _row(self, name: Text, figures: Sequence[Text]) -> list[Span]:
        cells = zip(figures, self.figure_widths, strict=False)
        return joined(
            [fit(name, self.name_width), *(fit(text, room, right=True) for text, room in cells)]
        )

    def gate_entries(self, gate: Gate) -> Iterator[Entry]:
        title = _gate_title(gate)
        if gate.name == "3A":  # the first gate's row also heads the columns
            plot = " " * (_PLOT + 1) if self.width >= _ROOM_FOR_PLOTS else ""
            titles = self._row(title, [styled(each, "dim") for each in _TITLES])
            title = [*titles, (f"  {plot}", ""), *styled(msg("target"), "dim")]
        cause = next(c for c in gate.criteria if c.rule.decides and c.status == gate.status)
        meaning = gate.withheld or verdicts.mark_meaning(gate.status, close=gate.close)
        mark = [*verdicts.badge(gate, brief=True), (" ", "")]
        changed = verdicts.CHANGED_TARGET if gate.changed else ""
        about: list[Paragraph] = [
            Hanging(mark, sentences([meaning, changed])),
            _PURPOSES[gate.name],
        ]
        yield Entry(gate.name, lambda: [title], lambda: about, metric_selection(cause.rule.metric))
        for criterion in gate.criteria:
            yield self._criterion_entry(gate, criterion)
        if gate.note:
            note = wrap(Hanging("   ", styled(gate.note, "dim italic")), self.width - 2)
            for number, line in enumerate(note):
                yield heading(line, (gate.name, "note", number))

    def _criterion_entry(self, gate: Gate, criterion: Criterion) -> Entry:
        name = criterion.rule.metric
        return Entry(
            (gate.name, name),
            lambda: [self._line(gate, criterion)],
            lambda: self._about(gate, criterion),
            metric_selection(name),
        )

    def _line(self, gate: Gate, criterion: Criterion) -> list[Span]:
        figure, label = criterion.figure, _label(gate, criterion)
        tone = verdicts.tone_of(gate, criterion) if criterion.rule.decides else ""
        value = styled(figure.text, f"{tone} bold" if tone else "")
        if figure.value is None:
            reason = styled(figure.note or "", "dim")
            return joined([self._row(label, [value]), criterion.target, reason], "  ")
        line = self._row(label, [value, figure.counts, styled(interval_text(figure), "dim")])
        line.append((" ", ""))
        if self.width >= _ROOM_FOR_PLOTS:
            limit = next(iter(criterion.limits), None)
            line += [(" ", ""), *target_plot(figure, limit, tone or "primary", _PLOT)]
        line.append((f" {criterion.target} " if criterion.target else " ", ""))
        remarked = [*line, *_remark(criterion, self.advises_sessions)]
        return remarked if width_of(remarked) <= self.width - 2 else line

    def _about(self, gate: Gate, criterion: Criterion) -> list[Paragraph]:
        """What its mark means, what it measures, and its figure in each condition."""
        name, figure, status = criterion.rule.metric, criterion.figure, criterion.status
        judgement: Paragraph = msg("Shown beside the gate; it does not decide it.")
        if status and criterion.rule.decides:
            meaning = criterion.withheld or verdicts.mark_meaning(status, close=criterion.close)
            advice = criterion.way_to_settle if criterion.close and self.advises_sessions else ""
            mark = styled(f"{criterion.symbol} ", verdicts.tone_of(gate, criterion))
            judgement = Hanging(mark, sentences([meaning, advice]))
        parts = (
            BUILT_IN[name].meaning,
            msg("Target {target}.", target=criterion.target) if status else "",
            verdicts.CHANGED_TARGET if criterion.changed else "",
            _note_sentence(figure),
            ONE_PAIR if rests_on_one_pair(figure) else "",
        )
        each = [joined(in_each(self.conditions, name), " · ")] if self.conditions else []
        return [judgement, sentences(parts), *each]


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
