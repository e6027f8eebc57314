"""A document is a list of blocks. `plain.py` and `markdown.py` render any document.

Blocks hold text as it is: each renderer makes it safe for its own medium.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hakotui.base.intervals import Interval
from hakotui.base.messages import Words
from hakotui.report.styled_text import Text

ZERO, POINT = "┊", "●"


@dataclass(frozen=True)
class Heading:
    text: Words
    level: int = 2  # 1 is the document's title


class Prose:
    """A paragraph. Each of `lines` starts a new line, and empty ones are left out."""

    def __init__(self, *lines: Text | None) -> None:
        self.lines = [line for line in lines if line]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Fields:
    """Values, each after its label."""

    pairs: Sequence[tuple[Words, Text]]


@dataclass(frozen=True)
class Quotation:
    """Someone's words, after who said them."""

    text: Text
    source: Words = ""


@dataclass(frozen=True)
class Verbatim:
    """Text whose lines and spaces matter, such as raw output or lines to paste."""

    text: str


@dataclass(frozen=True)
class IntervalBar:
    """A table's cell: a difference and its interval against zero, as `  ├──●──┤ ┊         `."""

    delta: float
    interval: Interval | None
    reach: float  # the bar spans from `-reach` to `reach`
    width: int = 21

    def drawn(self) -> str:
        """The interval touches the zero mark exactly when it includes zero, however coarse the
        cells. One that passes an edge ends in an arrow there."""
        half = (self.width - 1) // 2

        def cell(value: float) -> int:
            return max(-half, min(round(value / self.reach * half), half))

        cells = dict.fromkeys(range(-half, self.width - half), " ") | {0: ZERO}
        point = cell(self.delta)
        if self.interval:
            low, high = self.interval
            left = max(cell(low), 1) if low > 0 else cell(low)
            right = min(cell(high), -1) if high < 0 else cell(high)
            left, right = (min(left, right), right) if high < 0 else (left, max(left, right))
            point = max(left, min(point, right))
            cells |= dict.fromkeys(range(left, right + 1), "─")
            cells[left] = "←" if low < -self.reach else "├"
            cells[right] = "→" if high > self.reach else "┤"
            if left <= 0 <= right:
                cells[0] = "┼"
        cells[point] = POINT
        return "".join(cells.values())


Cell = Text | IntervalBar


@dataclass(frozen=True)
class Table:
    """One with no rows is not shown."""

    header: Sequence[Words]
    rows: Sequence[Sequence[Cell]]
    right_from: int = 99  # this column and those after it are set to the right
    naming: int = 0  # the first columns, which name a row; a narrow pane repeats them with the rest

    def without_empty_columns(self) -> "Table":
        """A column of unknown figures is empty too."""
        columns = enumerate(zip(*self.rows, strict=True))
        kept = [at for at, cells in columns if any(cell and cell != "–" for cell in cells)]
        return self.with_columns(kept)

    def with_columns(self, kept: Sequence[int]) -> "Table":
        return Table(
            [self.header[at] for at in kept],
            [[row[at] for at in kept] for row in self.rows],
            sum(at < self.right_from for at in kept),
            sum(at < self.naming for at in kept),
        )


Block = Heading | Prose | Bullets | Fields | Quotation | Verbatim | Table
Document = Iterable[Block]
