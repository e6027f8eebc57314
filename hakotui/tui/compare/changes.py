"""The rows of the Changes tab: gates, findings, figures with their paired differences, settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.comparison import GATED, PAIRED_BY, Change, Comparison
from hakotui.report.interval_bar import reach_of
from hakotui.runs.run import Row
from hakotui.tui.shell.turn_selection import Selection, finding_selection
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.differences import bar_text, sentence_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, joined, styled

COLUMNS = (Column("", 34), Column("before"), Column("after"), Column("change", 9, right=True))
_BAR_WIDTH = 15


@dataclass(frozen=True, eq=False)
class ChangeLine:
    cells: list[Text]
    selection: Selection | None = None
    in_before: bool = False  # its turns are to be found in the earlier run


def change_lines(comparison: Comparison) -> Iterator[ChangeLine]:
    sections = {
        "Gates that flipped": [
            ChangeLine([f"  {new.title}", verdicts.badge(old), verdicts.badge(new), ""])
            for old, new in comparison.flipped.values()
        ],
        "Findings": [
            ChangeLine(
                [styled(f"  {code}", "warn"), str(old), str(new), ""],
                finding_selection(code),
                in_before=not new,
            )
            for code, (old, new) in comparison.findings.items()
        ],
    }
    for scope, changes in comparison.changed_metrics().items():
        title = "Gated turns" if scope == GATED else f"Condition {scope}"
        if any(each.paired and each.paired.delta is not None for each in changes.values()):
            title += f" (bars: {PAIRED_BY})"
        sections[title] = list(_metric_lines(scope, changes))
    sections["Settings and hashes"] = [
        ChangeLine([f"  {name}", old or "–", new or "–", ""])
        for name, (old, new) in comparison.settings.items()
    ]
    for title, lines in sections.items():
        if lines:
            yield from (ChangeLine([styled(title, "bold")]), *lines)


def _metric_lines(scope: str, changes: Mapping[str, Change]) -> Iterator[ChangeLine]:
    """Rates that can be paired come first, each with a second line for its interval."""
    paired = {
        name: change.paired
        for name, change in changes.items()
        if change.paired and change.paired.delta is not None
    }
    reach = reach_of(paired.values())
    for name in sorted(changes, key=lambda name: name not in paired):
        change = changes[name]
        selection, in_before = _selection(scope, name), not change.after.value
        values = map(phrases.figure_text, (change.before, change.after))
        yield ChangeLine([f"  {name}", *values, change.delta_text], selection, in_before)
        if difference := paired.get(name):
            parts: list[Text] = [
                [("    ", ""), *bar_text(difference, reach, _BAR_WIDTH)],
                difference.text,
                sentence_text(difference),
                styled(f"blocks: {difference.blocks_text}", "dim"),
            ]
            yield ChangeLine([joined(parts, "  ")], selection, in_before)


def _selection(scope: str, name: str) -> Selection:
    def rows(assessment: Assessment) -> list[Row]:
        return assessment.scopes.by_condition.get(scope, assessment.scopes.gated).rows_behind(name)

    def among(assessment: Assessment) -> list[Row]:
        return assessment.scopes.by_condition.get(scope, assessment.scopes.gated).rows_where(bool)

    return Selection(f"{name} ({scope})", rows, among=among)
