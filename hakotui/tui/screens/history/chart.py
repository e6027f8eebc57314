"""A history plot: its axis, its points, and their drawing with textual-plot."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from textual import events
from textual.message import Message
from textual_plot import NumericAxisFormatter, PlotWidget

from hakotui.analysis.figure import Figure, Unit
from hakotui.tui.widgets.text_view import style_of_tones

_ROUND_TICKS = (1, 2, 2.5, 4, 5, 10, 20, 25, 40, 50)
_SMALLEST, _WHEN_ALL_ZERO = 1e-6, {"rate": 0.05, "score": 1.0}
_TALL_ROWS = 12  # rows, from which ticks are set farther apart
_INTERVAL, TARGET, BASELINE, _CURSOR, _OFF_SCALE = "│", "╌", "·", "┊", "↑"
_MOST_STRETCH = 2.5  # how far the scale gives way to the value of a dot that is not solid
_FRAME = 2  # cells, across and down
_NARROWEST_SLOT = 2


@dataclass(frozen=True)
class Scale:
    """The vertical axis, in whole rows from zero."""

    unit: Unit
    steps: int  # rows above the row of zero
    tick: float
    rows_per_tick: int

    @classmethod
    def reaching(cls, highest: float, steps: int, unit: Unit) -> "Scale":
        """The finest scale that has room for `highest` in `steps` rows above zero."""
        steps = max(steps, 1)
        highest = max(highest, _SMALLEST) if highest else _WHEN_ALL_ZERO.get(unit, 1)
        power = 10.0 ** floor(log10(highest / steps))
        ticks = [each * power for each in _ROUND_TICKS]
        if unit == "count":
            ticks = [tick for tick in (1, *ticks) if tick >= 1 and tick == round(tick)]
        spacings = (3, 4, 5) if steps >= _TALL_ROWS else (2, 3)
        scales = [cls(unit, steps, tick, rows) for tick in ticks for rows in spacings]
        fitting = (each for each in scales if each.row_of(highest) <= steps)
        return min(fitting, key=lambda each: each.per_row)

    @property
    def per_row(self) -> float:
        return self.tick / self.rows_per_tick

    def row_of(self, value: float) -> int:
        """Anything above zero is above the row of zero. It may be beyond `steps`."""
        return max(round(value / self.per_row), 1) if value > 0 else 0

    @property
    def labels(self) -> dict[int, str]:
        """The ticks' labels by row. A rate's axis stops at 100%."""
        values = {row: row * self.per_row for row in range(0, self.steps + 1, self.rows_per_tick)}
        if self.unit == "rate":
            return {row: f"{value * 100:g}%" for row, value in values.items() if value < 1.001}
        return {row: f"{value:,.6g}" for row, value in values.items()}


@dataclass(frozen=True)
class Dot:
    """A run or a group. With an unknown figure it is a gap."""

    number: int
    figure: Figure
    marker: str = "●"
    # The others' intervals would flatten the scale and crowd the plot, so they show only
    # under the cursor.
    is_solid: bool = True
    flags: tuple[tuple[str, str], ...] = ()  # (sign, tone), above the plot


@dataclass(frozen=True)
class Chart:
    """What is plotted: the dots, and the lines across them."""

    dots: Sequence[Dot] = ()
    unit: Unit = "rate"
    target: float | None = None
    baseline: float | None = None

    @property
    def highest(self) -> float:
        known = [dot for dot in self.dots if dot.figure.value is not None]
        solid = [_top(dot.figure) for dot in known if dot.is_solid]
        needed = max([*solid, self.target or 0, self.baseline or 0])
        values = [dot.figure.value or 0 for dot in known]
        in_reach = [value for value in values if not needed or value <= needed * _MOST_STRETCH]
        return max([needed, *in_reach])


class Sign(NamedTuple):
    """One cell of the plot."""

    column: int
    row: int  # 0 is the row of zero
    text: str
    tone: str


def _top(figure: Figure) -> float:
    return figure.interval[1] if figure.interval else figure.value or 0


def _lines_across(chart: Chart, scale: Scale, width: int) -> Iterator[Sign]:
    for value, text, tone in ((chart.baseline, BASELINE, "accent"), (chart.target, TARGET, "warn")):
        if value is not None:
            yield from (Sign(column, scale.row_of(value), text, tone) for column in range(width))


def signs_of(dot: Dot, column: int, scale: Scale, *, is_current: bool) -> Iterator[Sign]:
    """Later signs cover earlier ones. The row above the scale holds the flags."""
    if is_current:
        yield from (Sign(column, row, _CURSOR, "accent") for row in range(scale.steps + 2))
    for offset, (text, tone) in enumerate(dot.flags):
        yield Sign(column + offset, scale.steps + 1, text, tone)
    value = dot.figure.value
    if value is None:
        return
    tone = "primary" if dot.is_solid else "dim"
    if dot.figure.interval and (dot.is_solid or is_current):
        low, high = map(scale.row_of, dot.figure.interval)
        rows = range(low, min(high, scale.steps) + 1)
        yield from (Sign(column, row, _INTERVAL, tone) for row in rows)
    tone = "accent bold reverse" if is_current else f"{tone} bold"
    if scale.row_of(value) > scale.steps:
        yield Sign(column, scale.steps, _OFF_SCALE, tone)
    else:
        yield Sign(column, scale.row_of(value), dot.marker, tone)


class _Labels(NumericAxisFormatter):
    def __init__(self, labels: Mapping[int, str]) -> None:
        self._labels = labels

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [self._labels[round(tick)] for tick in ticks]


class HistoryPlot(PlotWidget, can_focus=False, inherit_bindings=False):
    """Its coordinates are cells. More dots than fit scroll sideways with the cursor."""

    DEFAULT_CSS = """
    HistoryPlot {
        & > .plot--axis { color: $foreground 30%; }
        & > .plot--tick { color: $foreground 70%; text-style: none; }
        &:ansi > .plot--axis, &:ansi > .plot--tick { color: ansi_default; text-style: dim; }
    }
    """

    @dataclass
    class Clicked(Message):
        index: int  # of the dot

    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self.set_reactive(PlotWidget.margin_top, 0)
        self.set_reactive(PlotWidget.margin_bottom, 1)
        self._chart, self._cursor = Chart(), 0
        self._first = 0
        self._columns: dict[int, int] = {}  # of the dots in view, by index
        self._drawn: object = None

    def show(self, chart: Chart, cursor: int) -> None:
        self._chart, self._cursor = chart, cursor
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn = None
        self.call_later(self._draw)

    def on_click(self, event: events.Click) -> None:
        column = event.screen_x - self.content_region.x - self.margin_left - 1
        if self._columns:
            nearest = min(self._columns, key=lambda index: abs(self._columns[index] - column))
            self.post_message(self.Clicked(nearest))

    def _draw(self) -> None:
        chart, rows = self._chart, self.size.height - _FRAME - self.margin_bottom
        scale = Scale.reaching(chart.highest, rows - 2, chart.unit)
        margin = max(map(len, scale.labels.values())) + 2
        width = self.size.width - margin - _FRAME
        if rows < 1 or width < _NARROWEST_SLOT:
            return
        self._place_dots(width)
        signs = list(_lines_across(chart, scale, width))
        for index, column in self._columns.items():
            signs += signs_of(chart.dots[index], column, scale, is_current=index == self._cursor)
        numbers = self._numbers(width)
        if (signs, numbers, scale, width) == self._drawn:  # a live run seldom moves a cell
            return
        self._drawn = (signs, numbers, scale, width)
        if margin != self.margin_left:
            self.margin_left = margin
            # The library sizes its canvases at a layout, which must follow the new margin's.
            self.call_after_refresh(self.refresh, layout=True)
        self.clear()
        self.set_xlimits(-0.5, width - 0.5)
        self.set_ylimits(-0.5, scale.steps + 1.5)
        self.set_xticks(list(numbers))
        self.set_x_formatter(_Labels(numbers))
        self.set_yticks(list(scale.labels))
        self.set_y_formatter(_Labels(scale.labels))
        self._scatter([sign for sign in signs if sign.column < width])

    def _place_dots(self, width: int) -> None:
        count = len(self._chart.dots)
        shown = min(count, width // _NARROWEST_SLOT)
        first = min(max(self._first, self._cursor - shown + 1), self._cursor, count - shown)
        self._first = max(first, 0)
        self._columns = {
            self._first + slot: int((slot + 0.5) * width / shown - 0.5) for slot in range(shown)
        }

    def _numbers(self, width: int) -> dict[int, str]:
        """The dots' numbers by column, as many as can be read."""
        if not self._columns:
            return {}
        dots = self._chart.dots
        room = len(str(max(dots[index].number for index in self._columns))) + 2
        every = ceil(room / (width // len(self._columns)))
        labelled = (index for index in self._columns if index % every == 0)
        return {self._columns[index]: str(dots[index].number) for index in labelled}

    def _scatter(self, signs: Sequence[Sign]) -> None:
        on_top = {(sign.column, sign.row): sign for sign in signs}
        alike: defaultdict[tuple[str, str], list[Sign]] = defaultdict(list)
        for sign in on_top.values():
            alike[sign.text, sign.tone].append(sign)
        for (text, tone), each in alike.items():
            columns, rows = [sign.column for sign in each], [sign.row for sign in each]
            self.scatter(columns, rows, marker=text, marker_style=str(style_of_tones(self, tone)))
