"""The rows under the plot: runs, the changes between them, or groups."""

from dataclasses import dataclass

from hakotui.metrics.difference import Difference
from hakotui.metrics.figure import Figure, format_change
from hakotui.metrics.history.entry import Mark
from hakotui.metrics.history.groups import Pool
from hakotui.metrics.history.setup_changes import Kind
from hakotui.metrics.history.timeline import Point, Step
from hakotui.metrics.metric_table import RATES
from hakotui.report import history_text as words
from hakotui.tui.history.chart import Dot
from hakotui.tui.widgets.phrases import figure_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Paragraph, Span, Text, joined, styled

MARKERS = {Mark.SIMULATED: "◇", Mark.TINY: "○", Mark.REPEATED: "="}  # the first that applies
SWITCH_FLAGS = {Kind.MODEL: "M", Kind.GM_VERSION: "G", Kind.SCENARIO: "S"}
_TONES = {"better": "pass bold", "worse": "fail bold"}


def columns(name: str, unit: str) -> list[Column]:
    return [
        Column("#", 3, right=True),
        Column(name, 22, until=120),
        Column(name, 32, needs=120),
        Column("Started" if name == "Run" else "", 11, needs=120),
        Column("Value", 9 if unit == "ms" else 7, right=True),
        Column(" 95%", 12),
        Column("Count", 11, needs=100),
        Column(""),
    ]


def arrow(difference: Difference) -> Span:
    return "▲" if words.movement(difference) == "rose" else "▼", _TONES[difference.direction or ""]


def _figure_cells(figure: Figure) -> list[Text]:
    interval = figure.interval_text.partition(" (")[0]  # the details say if it is of one block
    value = figure_text(figure, counts=False, narrow=True)
    return [value, styled(f" {interval}", "dim"), styled(figure.counts, "dim")]


def _figure_sentence(figure: Figure) -> str:
    if figure.value is None:
        return f"No value: {figure.note}."
    interval = f", 95% {figure.interval_text}" if figure.interval else ""
    return f"{figure.summary}{interval}."


@dataclass(frozen=True)
class RunItem:
    position: int  # of its dot
    point: Point
    metric: str
    figure: Figure
    is_whole_run: bool  # false for one scenario of several, to which the run's step does not apply
    is_baseline: bool

    @property
    def key(self) -> object:
        return self.point.entry.run.location

    @property
    def difference(self) -> Difference | None:
        """In the plotted metric, from the run that this one is set against."""
        step = self.point.step if self.is_whole_run else None
        return step.judged.get(self.metric) if step else None

    @property
    def change(self) -> "ChangeItem | None":
        step, difference = self.point.step, self.difference
        if step and difference and difference.direction:
            return ChangeItem(self.position, step, difference)
        return None

    @property
    def dot(self) -> Dot:
        marks = self.point.entry.marks
        flags = [arrow(self.change.difference)] if self.change else []
        flags += [(SWITCH_FLAGS[each.kind], "secondary bold") for each in self.point.switched[:1]]
        marker = next((sign for mark, sign in MARKERS.items() if mark in marks), "●")
        is_solid = Mark.SIMULATED not in marks and Mark.TINY not in marks
        return Dot(self.point.number, self.figure, marker, is_solid, tuple(flags))

    def cells(self) -> list[Text]:
        entry = self.point.entry
        signs = (self.dot.marker, "⚑" if self.is_baseline else "")
        name = joined(
            [*(styled(each, "accent") for each in signs if each), words.short_name(entry)]
        )
        notes: list[Text] = [styled(word, "dim") for word in entry.caveats]
        if self.is_whole_run and self.metric in RATES and self.point.step:
            notes.insert(0, words.step_summary(self.point))
        if self.figure.value is None:
            notes.insert(0, styled(self.figure.note or "", "dim"))
        notes += [styled(each.text, "secondary") for each in self.point.switched]
        started = styled(f"{entry.started:%m-%d %H:%M}", "dim")
        number = styled(str(self.point.number), "dim")
        return [number, name, name, started, *_figure_cells(self.figure), joined(notes, " · ")]

    def details(self) -> list[Paragraph]:
        entry = self.point.entry
        setup = [entry.model, f"GM {entry.gm_version}" if entry.gm_version else None]
        setup += [f"{len(entry.blocks)} block(s)", ", ".join(entry.scenarios), *entry.caveats]
        lines: list[Paragraph] = [
            joined([styled(entry.name, "bold"), _figure_sentence(self.figure)], "  "),
            *([self._step_sentence()] if self.is_whole_run else []),
        ]
        if switched := "; ".join(each.text for each in self.point.switched):
            lines.append(styled(f"New here: {switched}.", "secondary"))
        return [*lines, styled(" · ".join(filter(None, setup)), "dim")]

    def _step_sentence(self) -> str:
        step = self.point.step
        if step is None or not step.judged:
            return words.why_not_compared(self.point)
        against = f"Against {words.short_name(step.before)}: {words.step_summary(self.point)}"
        if own := self.difference:
            return f"{against}; {own.title} {own.text}."
        return f"{against}, of the {len(step.judged)} rates compared."


@dataclass(frozen=True)
class ChangeItem:
    position: int  # of the later run's dot
    step: Step
    difference: Difference

    @property
    def key(self) -> object:
        return self.step.after.run.location, self.difference.metric

    @property
    def where(self) -> str:
        return words.where_it_moved(self.step, self.difference)

    def cells(self) -> list[Text]:
        each, (sign, tone) = self.difference, arrow(self.difference)
        size = format_change(each.delta or 0, each.unit) + (
            " points" if each.unit == "rate" else ""
        )
        against = f", against {words.short_name(self.step.before)}"
        return [
            [(f"    {sign} {each.title} {self.where}", tone), (f": {size}", ""), (against, "dim")]
        ]

    def details(self) -> list[Paragraph]:
        also = styled(words.also_changed_sentence(self.step), "secondary")
        return [words.change_sentence(self.step, self.difference), also]


@dataclass(frozen=True)
class PoolItem:
    position: int
    pool: Pool
    figure: Figure
    size: str

    @property
    def key(self) -> object:
        return self.pool.name

    @property
    def dot(self) -> Dot:
        if all(Mark.SIMULATED in entry.marks for entry in self.pool.entries):
            return Dot(self.position + 1, self.figure, MARKERS[Mark.SIMULATED])
        return Dot(self.position + 1, self.figure)

    def cells(self) -> list[Text]:
        number, name = styled(str(self.position + 1), "dim"), self.pool.name
        return [number, name, name, "", *_figure_cells(self.figure), styled(self.size, "dim")]

    def details(self) -> list[Paragraph]:
        return [
            joined([styled(self.pool.name, "bold"), _figure_sentence(self.figure)], "  "),
            f"{self.size}; a repeated session counts once.",
            styled("Groups may differ in other ways too. Enter shows this one's runs.", "dim"),
        ]


Item = RunItem | ChangeItem | PoolItem
