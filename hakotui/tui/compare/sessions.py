"""The Sessions tab of a comparison: a row for each session, and the turn at which it parts."""

from hakotui.metrics.alignment import Divergence
from hakotui.metrics.comparison import Comparison
from hakotui.metrics.session_changes import SessionChange
from hakotui.report.turn_text import ending_text
from hakotui.review.text_diff import character_diff
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import (
    Paragraph,
    Text,
    beside,
    both_ends_of,
    diff_spans,
    half_of,
    styled,
    wrap_all,
)

COLUMNS = (
    Column("session, worst first", 24, shorten=both_ends_of),
    Column("", 8),
    Column("parts at", 8),
    Column("before → after"),
)
_LOOKS = {"worse": ("▲ worse", "fail"), "better": ("▼ better", "pass"), "level": ("· level", "dim")}
_SIDES = (("before", "fail"), ("after", "pass"))


def session_cells(change: SessionChange) -> list[Text]:
    at = change.divergence
    summary = styled(change.summary, "" if change.counts else "dim")
    if at and not change.counts:
        summary.append((f"; differs in {', '.join(at.fields)}", "dim"))
    return [change.label, [_LOOKS[change.verdict]], f"turn {at.row.number}" if at else "", summary]


def read_turns(comparison: Comparison, at: Divergence) -> list[Turn | None]:
    """The two sides' turns. Reads the disk, and may raise `InputError`."""
    return [run.turn(row) if row else None for run, row in _sides_of(comparison, at)]


def _sides_of(comparison: Comparison, at: Divergence) -> list[tuple[Run, Row | None]]:
    return [(comparison.before.run, at.before), (comparison.after.run, at.after)]


def side_by_side(
    comparison: Comparison, at: Divergence, turns: list[Turn | None], width: int
) -> list[Paragraph]:
    pairs = _sides_of(comparison, at)
    diffs = character_diff(*((turn and turn.speech) or "" for turn in turns))
    columns = []
    for (side, tone), (run, row), turn, pieces in zip(_SIDES, pairs, turns, diffs, strict=True):
        lines: list[Paragraph] = [styled(f"{side}  The session had ended.", "dim")]
        if row and turn:
            speaker = (f"{side}  {row.speaker or '?'}  ", "primary bold")
            lines = [[speaker, (ending_text(run, row, turn), "bold")], diff_spans(pieces, tone)]
            lines += [styled(card, "dim") for card in turn.cards]
            if turn.text_cut:
                lines.append(styled("(text cut short by the log)", "dim"))
        columns.append(wrap_all(lines, half_of(width)))
    return [*beside(columns[0], columns[1], width=width)]
