"""What a history plot shows, and the cell in which each of its signs falls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hakotui.metrics.figure import Figure, Unit
from hakotui.tui.history.scale import Scale

INTERVAL, TARGET, BASELINE, CURSOR, OFF_SCALE = "│", "╌", "·", "┊", "↑"
_MOST_STRETCH = 2.5  # how far the scale gives way to the value of a dot that is not solid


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
    column: int
    row: int  # 0 is the row of zero
    text: str
    tone: str


def _top(figure: Figure) -> float:
    return figure.interval[1] if figure.interval else figure.value or 0


def lines_across(chart: Chart, scale: Scale, width: int) -> Iterator[Sign]:
    for value, text, tone in ((chart.baseline, BASELINE, "accent"), (chart.target, TARGET, "warn")):
        if value is not None:
            yield from (Sign(column, scale.row_of(value), text, tone) for column in range(width))


def signs_of(dot: Dot, column: int, scale: Scale, *, is_current: bool) -> Iterator[Sign]:
    """Later signs cover earlier ones. The row above the scale holds the flags."""
    if is_current:
        yield from (Sign(column, row, CURSOR, "accent") for row in range(scale.steps + 2))
    for offset, (text, tone) in enumerate(dot.flags):
        yield Sign(column + offset, scale.steps + 1, text, tone)
    value = dot.figure.value
    if value is None:
        return
    tone = "primary" if dot.is_solid else "dim"
    if dot.figure.interval and (dot.is_solid or is_current):
        low, high = map(scale.row_of, dot.figure.interval)
        rows = range(low, min(high, scale.steps) + 1)
        yield from (Sign(column, row, INTERVAL, tone) for row in rows)
    tone = "accent bold reverse" if is_current else f"{tone} bold"
    if scale.row_of(value) > scale.steps:
        yield Sign(column, scale.steps, OFF_SCALE, tone)
    else:
        yield Sign(column, scale.row_of(value), dot.marker, tone)
