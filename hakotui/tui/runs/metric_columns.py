"""The metric columns that the user chose for the list, each with its difference from a baseline."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.kinds.metric import Metric
from hakotui.metrics.metric_table import METRICS
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, styled

if TYPE_CHECKING:
    from hakotui.metrics.comparison import Change

_VALUE_WIDTHS = {"ms": 10}
_USUAL_WIDTH = 7


@dataclass(frozen=True)
class MetricColumns:
    metrics: tuple[Metric, ...]
    baseline: Assessment | None = None

    @classmethod
    def of(cls, names: Iterable[str], baseline: Assessment | None) -> "MetricColumns":
        """A name that this release does not know is passed over."""
        return cls(tuple(METRICS[name] for name in names if name in METRICS), baseline)

    def columns(self, after: int) -> list[Column]:
        """Each shows only if it fits, with those before it, beside `after` other cells."""
        columns, needs = [], after
        for metric in self.metrics:
            width = _VALUE_WIDTHS.get(metric.unit, _USUAL_WIDTH)
            headings = [(metric.title, max(width, len(metric.title)))]
            if self.baseline:
                headings.append(("Δ base", width + 1))
            needs += sum(width + 1 for _, width in headings)
            columns += [Column(title, width, right=True, needs=needs) for title, width in headings]
        return columns

    def cells(self, judged: Assessment) -> list[Text]:
        cells: list[Text] = []
        for metric in self.metrics:
            figure = judged.scopes.gated[metric.name]
            cells.append(phrases.figure_text(figure, counts=False))
            if self.baseline:
                from hakotui.metrics.comparison import Change  # most starts have no baseline

                change = Change(self.baseline.scopes.gated[metric.name], figure)
                cells.append(_text(change, is_baseline=judged is self.baseline))
        return cells


def _text(change: "Change", *, is_baseline: bool) -> Text:
    """Never coloured: a bare difference says nothing of whether it is more than chance."""
    if change.delta is None:
        return styled("–", "dim")
    if is_baseline:
        return styled("base", "accent")
    return change.delta_text or styled("±0", "dim")
