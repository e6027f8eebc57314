"""The 2×2 effects and every pair of conditions, with the intervals of the one under the cursor."""

from collections.abc import Sequence
from functools import partial

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.effects import Contrast, Effects
from hakotui.tui.overview.tab import Entry, OverviewTab
from hakotui.tui.widgets.differences import contrast_paragraphs, headline_text
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import styled, width_of
from hakotui.tui.widgets.text_view import TextView


class EffectsTab(OverviewTab):
    def __init__(self) -> None:
        intervals = TextView(id="intervals", classes="pane")
        super().__init__((), empty="Comparing the conditions…", about=intervals, id="effects")
        self._contrasts: dict[str, Contrast] = {}

    def show(self, assessment: Assessment) -> None:
        self.show_after(self._compare, assessment)

    def _compare(self, assessment: Assessment) -> None:
        effects = Effects(assessment.scopes)
        pairs, two_by_two = effects.pairs.values(), effects.effects.values()
        contrasts = [*two_by_two, *pairs]
        if effects.missing_conditions:  # start on an answer, not on why there is none
            contrasts = [*pairs, *two_by_two] if pairs and assessment.has_gates else [*pairs]
        self._contrasts = {contrast.title: contrast for contrast in contrasts}
        played = f"only {effects.conditions[0]}" if effects.conditions else "no condition"
        self.entries.empty = f"Nothing to compare: this run has turns in {played}."

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        widest = min(max(map(width_of, self._contrasts), default=0), self.screen.size.width // 2)
        self.entries.columns = (Column("", widest + 1), Column(""))
        self.entries.styles.height = max(len(self._contrasts), 1)
        return [_entry(contrast) for contrast in self._contrasts.values()]

    def explain(self) -> None:
        entry = self.entries.current
        contrast = self._contrasts.get(str(entry.key)) if entry else None
        self.about.display = contrast is not None
        if contrast:
            self.about.set_title(contrast.title)
            self.about.show(partial(contrast_paragraphs, contrast))


def _entry(contrast: Contrast) -> Entry:
    return Entry(contrast.title, lambda: [styled(contrast.title, "bold"), headline_text(contrast)])
