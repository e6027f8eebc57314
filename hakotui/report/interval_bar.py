"""Differences as bars against zero, on a scale that they share."""

from collections.abc import Iterable

from hakotui.analysis.difference import Difference
from hakotui.base.messages import msg
from hakotui.report.blocks import Cell, IntervalBar

LEGEND = msg("● difference   ├─┤ 95% interval   ┊ zero; left of it is lower")
_SMALLEST_REACH = 0.01


def reach_of(differences: Iterable[Difference]) -> float:
    """A scale for bars drawn together: the farthest that an end of a rate lies from zero."""
    ends = (
        abs(end)
        for each in differences
        if each.paired and each.unit == "rate"
        for end in each.interval or (each.paired.delta,)
    )
    return max([_SMALLEST_REACH, *ends])


def bar_of(difference: Difference, reach: float, width: int = 21) -> Cell:
    """Empty if the difference is not judged."""
    if difference.delta is None:
        return ""
    interval = None if difference.identical else difference.interval
    return IntervalBar(difference.delta, interval, reach, width)


def interval_bar(difference: Difference, reach: float, width: int = 21) -> str:
    """The bar in `width` characters, for a screen that lays out its own rows."""
    bar = bar_of(difference, reach, width)
    return bar.drawn() if isinstance(bar, IntervalBar) else " " * width
