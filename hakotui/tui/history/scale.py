"""A vertical axis on which every tick is a round number and falls on a row of the terminal."""

from dataclasses import dataclass
from math import floor, log10

from hakotui.metrics.figure import Unit

_ROUND = (1, 2, 2.5, 4, 5, 10, 20, 25, 40, 50)
_SMALLEST, _WHEN_ALL_ZERO = 1e-6, {"rate": 0.05}
_TALL = 12  # rows, from which ticks are set farther apart


@dataclass(frozen=True)
class Scale:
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
        ticks = [each * power for each in _ROUND]
        if unit == "count":
            ticks = [tick for tick in (1, *ticks) if tick >= 1 and tick == round(tick)]
        spacings = (3, 4, 5) if steps >= _TALL else (2, 3)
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
        """By row. A rate's axis stops at 100%."""
        values = {row: row * self.per_row for row in range(0, self.steps + 1, self.rows_per_tick)}
        if self.unit == "rate":
            return {row: f"{value * 100:g}%" for row, value in values.items() if value < 1.001}
        return {row: f"{value:,.6g}" for row, value in values.items()}
