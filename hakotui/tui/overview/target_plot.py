"""A rate drawn from zero, with its interval, against its target: `··├─●──┼─┤··· 20%`."""

from hakotui.metrics.figure import Figure
from hakotui.tui.widgets.styled_text import Span, fit, styled

LEGEND = (
    ("··├─●─┤·· 20%", "A rate and its 95% interval, on a scale from 0 to 20%"),
    ("┃ ╂", "Its target; the interval crosses the target"),
    ("¹", "The interval rests on one block, so it is too narrow"),
)
_SCALE_ENDS = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
_LABEL_WIDTH = 6


def target_plot(figure: Figure, target: float | None, tone: str, width: int) -> list[Span]:
    """Exactly `width` cells; blank for a figure with no interval."""
    if figure.value is None or figure.interval is None or figure.gm_off:
        return fit("", width)
    low, high = figure.interval
    reach = max(high, min((target or 0) * 1.2, 1))
    end = next((each for each in _SCALE_ENDS if each >= reach), reach)
    cells: list[Span] = [("·", "dim")] * (width - _LABEL_WIDTH)

    def cell(value: float) -> int:
        return min(round(value / end * (len(cells) - 1)), len(cells) - 1)

    left, right, point = cell(low), cell(high), cell(figure.value)
    if target is not None:
        # Rounding must not make an interval that clears the target seem to touch it.
        if high < target:
            left, right, point = (min(at, max(cell(target) - 1, 0)) for at in (left, right, point))
        elif low > target:
            first_clear = min(cell(target) + 1, len(cells) - 1)
            left, right, point = (max(at, first_clear) for at in (left, right, point))
    cells[left : right + 1] = [("─", tone)] * (right + 1 - left)
    cells[left], cells[right] = ("├", tone), ("┤", tone)
    if target is not None:
        cells[cell(target)] = ("╂" if low <= target <= high else "┃", "bold")
    cells[point] = ("●", tone)
    label = f" {end:.0%}" if figure.unit == "rate" else f" {end:.3g}"
    return [*cells, *fit(styled(label, "dim"), _LABEL_WIDTH)]


def interval_text(figure: Figure) -> str:
    """For a narrow column."""
    return (
        f"{figure.interval_text.partition(' ')[0]}¹" if figure.blocks == 1 else figure.interval_text
    )
