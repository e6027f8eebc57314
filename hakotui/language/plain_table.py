"""Plain-text tables that line up with Japanese in them."""

from collections.abc import Sequence

from rich.cells import cell_len

from hakotui.language.terminal import one_line


def plain_table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in cells
    )
    return [(indent + "  ".join(row)).rstrip() for row in padded]
