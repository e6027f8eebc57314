"""An interval drawn against zero, in text: `  ├──●──┤ ┊         `."""

from collections.abc import Iterable

from hakotui.analysis.difference import Difference
from hakotui.base.intervals import Interval

ZERO, POINT = "┊", "●"
LEGEND = f"{POINT} difference   ├─┤ 95% interval   {ZERO} zero; left of it is lower"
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


def interval_bar(difference: Difference, reach: float, width: int = 21) -> str:
    """Blank if the difference is not judged."""
    if difference.delta is None:
        return " " * width
    interval = None if difference.identical else difference.interval
    return bar_around_zero(difference.delta, interval, reach, width)


def bar_around_zero(delta: float, interval: Interval | None, reach: float, width: int) -> str:
    """`width` cells from `-reach` to `reach`.

    The interval touches the zero mark exactly when it includes zero, however coarse the cells.
    One that passes an edge ends in an arrow there.
    """
    half = (width - 1) // 2

    def cell(value: float) -> int:
        return max(-half, min(round(value / reach * half), half))

    cells = dict.fromkeys(range(-half, width - half), " ") | {0: ZERO}
    point = cell(delta)
    if interval:
        low, high = interval
        left = max(cell(low), 1) if low > 0 else cell(low)
        right = min(cell(high), -1) if high < 0 else cell(high)
        left, right = (min(left, right), right) if high < 0 else (left, max(left, right))
        point = max(left, min(point, right))
        cells |= dict.fromkeys(range(left, right + 1), "─")
        cells |= {left: "←" if low < -reach else "├", right: "→" if high > reach else "┤"}
        if left <= 0 <= right:
            cells[0] = "┼"
    cells[point] = POINT
    return "".join(cells.values())
