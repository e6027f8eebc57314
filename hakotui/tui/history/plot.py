"""A chart drawn with textual-plot, which supplies the frame, the ticks and their labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from textual import events
from textual.message import Message
from textual_plot import NumericAxisFormatter, PlotWidget

from hakotui.tui.history.chart import Chart, Sign, lines_across, signs_of
from hakotui.tui.history.scale import Scale
from hakotui.tui.widgets.styled_view import style_of_tones

_FRAME = 2  # cells, across and down
_NARROWEST_SLOT = 2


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
        signs = list(lines_across(chart, scale, width))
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
