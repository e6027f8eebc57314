"""A selection of turns by speaker and by turn number, over the screen that lists them."""

from collections.abc import Sequence

from textual.binding import Binding

from hakotui.analysis.breakdown import Breakdown, Share
from hakotui.analysis.figure import UNKNOWN, format_value
from hakotui.base.messages import Words, msg, plural
from hakotui.report.styled_text import Paragraph, Text, fit, styled, table, width_of
from hakotui.tui.screens.dialogs import TextScreen

BREAKDOWN = Binding(
    "percent_sign",
    "breakdown",
    "Breakdown",
    show=False,
    tooltip="Break the listed turns down by speaker and turn number",
    id="turns.breakdown",
)
_BAR_WIDTH, _LONGEST_LABEL = 24, 16
_FIGURE_TITLES = (msg("Listed"), msg("Share"), msg("Played"), msg("Rate"))


class BreakdownScreen(TextScreen):
    BINDINGS = [Binding("percent_sign", "dismiss", "Close")]

    def __init__(self, title: Words, breakdown: Breakdown) -> None:
        heading = plural(
            "{title}: {count} turn", "{title}: {count:,} turns", breakdown.total, title=title
        )
        super().__init__(heading, _lines(breakdown), wide=False)


def _lines(breakdown: Breakdown) -> list[Paragraph]:
    if not breakdown.total:
        return [msg("No turns are listed.")]
    rows: list[list[Text]] = [
        *_section(msg("Speaker"), breakdown.by_speaker(), breakdown.total),
        [""] * 6,
        *_section(msg("Turn"), breakdown.by_turn(), breakdown.total),
    ]
    about = msg("Played: the turns that the list was chosen from.")
    if breakdown.played_speakers is None:
        about = msg("A log leaves its quiet turns out, so the turns played are not known.")
    return [*table(rows, right_from=1), "", styled(about, "dim")]


def _section(title: Words, shares: Sequence[Share], total: int) -> list[list[Text]]:
    most = max(share.selected for share in shares)
    titles = (styled(each, "dim") for each in _FIGURE_TITLES)
    rows: list[list[Text]] = [[styled(title, "bold"), *titles, ""]]
    for share in shares:
        label, *figures = share_cells(share, total)
        tone = "" if share.selected else "dim"
        length = -(-share.selected * _BAR_WIDTH // most)
        rows.append(
            [
                fit(styled(label, tone), min(width_of(label), _LONGEST_LABEL)),
                *(styled(figure, tone) for figure in figures),
                fit(styled("━" * length, "accent"), _BAR_WIDTH),
            ]
        )
    return rows


def share_cells(share: Share, total: int) -> list[Words]:
    """The label, the count, its share of the selection, the turns played, and its rate in them."""
    return [
        share.label,
        f"{share.selected:,}",
        format_value(share.selected / total, "rate"),
        f"{share.played:,}" if share.played else UNKNOWN,
        format_value(share.selected / share.played if share.played else None, "rate"),
    ]
