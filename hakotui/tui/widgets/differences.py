"""How a paired difference looks: its interval against zero, and one plain sentence."""

from hakotui.analysis.difference import Difference
from hakotui.analysis.effects import Contrast
from hakotui.base.messages import msg, plural
from hakotui.report.blocks import ZERO
from hakotui.report.effects import unjudged_lines
from hakotui.report.interval_bar import interval_bar, reach_of
from hakotui.report.styled_text import (
    Paragraph,
    Span,
    Text,
    fit,
    joined,
    spans_of,
    styled,
    table,
    width_of,
)

_TONES = {"better": "pass", "worse": "fail", None: "dim"}
_NARROWEST_BAR, _WIDEST_BAR = 11, 41


def sentence_text(difference: Difference) -> list[Span]:
    return styled(difference.sentence, _TONES[difference.direction])


def bar_text(difference: Difference, reach: float, width: int) -> list[Span]:
    tone = _TONES[difference.direction] if difference.direction else "primary"
    if difference.unit != "rate" and difference.interval:  # not in points, so on its own scale
        reach = max(map(abs, difference.interval)) or reach
    bar = interval_bar(difference, reach, width)
    return [(cell, "dim" if cell == ZERO else tone) for cell in bar]


def ruler(reach: float, width: int) -> list[Span]:
    """The scale of bars that are `width` cells wide, in points."""
    half, end = (width - 1) // 2, f"{reach * 100:.1f}"
    spans = [*fit(f"−{end}", half), ("0", ""), *fit(f"+{end}", width - half - 1, right=True)]
    return [(text, "dim") for text, _ in spans]


def headline_text(contrast: Contrast) -> list[Span]:
    if contrast.identical:
        return styled(contrast.headline, "warn")
    judged, rates = len(contrast.judged), len(contrast.differences)
    headline = styled(contrast.headline, "" if judged else "dim")
    if not 0 < judged < rates:
        return headline
    scope = plural(
        "({judged} of {count} rate judged)",
        "({judged} of {count} rates judged)",
        rates,
        judged=judged,
    )
    return joined([headline, styled(scope, "dim")])


def contrast_paragraphs(contrast: Contrast, width: int) -> list[Paragraph]:
    """Every judged rate of a contrast on one scale, then those that are not judged, and why."""
    lines: list[Paragraph] = [*_plotted(contrast.judged, width)] if contrast.judged else []
    if contrast.remark and contrast.judged:
        lines.append(styled(contrast.remark, "warn"))
    return [*lines, *(styled(line, "dim") for line in unjudged_lines(contrast))]


def _plotted(differences: list[Difference], width: int) -> list[Text]:
    """A row each; where the sentences do not fit beside the figures, each has a line of its own."""
    reach = reach_of(differences)
    words = [(each.title, each.text, each.sentence) for each in differences]
    title, figure, sentence = (max(map(width_of, column)) for column in zip(*words, strict=True))
    figure_title = msg("points (95% CI)")
    room = width - title - max(figure, width_of(figure_title)) - 4
    is_one_line = room - sentence - 2 >= _NARROWEST_BAR
    cells = room - sentence - 2 if is_one_line else room
    cells = (min(max(cells, _NARROWEST_BAR), _WIDEST_BAR) - 1) // 2 * 2 + 1  # zero in the middle
    header: list[Text] = ["", ruler(reach, cells), styled(figure_title, "dim")]
    rows: list[list[Text]] = [
        [each.title, bar_text(each, reach, cells), each.text] for each in differences
    ]
    first, *plotted = table([header, *rows])
    lines = [first]
    for line, each in zip(plotted, differences, strict=True):
        said = [("  ", ""), *sentence_text(each)]
        lines += [[*spans_of(line), *said]] if is_one_line else [line, said]
    return lines
