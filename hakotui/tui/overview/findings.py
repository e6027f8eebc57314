"""Every finding in full: what it means, where it is, and the mend."""

from collections.abc import Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.findings import Finding
from hakotui.tui.overview.tab import Entry, OverviewTab
from hakotui.tui.shell.turn_selection import finding_selection
from hakotui.tui.widgets.block_list import Block, BlockList
from hakotui.tui.widgets.finding_text import finding_paragraphs
from hakotui.tui.widgets.styled_text import Paragraph, wrap_all

_DETAILS_LISTED = 6
_WIDEST_LINE = 120


class FindingsTab(OverviewTab):
    def __init__(self) -> None:
        self._findings: Sequence[Finding] = ()
        empty = "No findings: nothing casts doubt on this run's figures."
        entries = BlockList[Entry](self._block_at, lambda entry: entry.key, empty=empty)
        super().__init__(entries, id="findings")
        self.about.display = False

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        self._findings = assessment.findings
        return [_entry(finding) for finding in assessment.findings]

    def _block_at(self, index: int, width: int) -> Block:
        paragraphs = finding_paragraphs(self._findings[index], _DETAILS_LISTED)
        return Block(wrap_all(paragraphs, min(width, _WIDEST_LINE)))


def _entry(finding: Finding) -> Entry:
    def about() -> list[Paragraph]:
        return finding_paragraphs(finding, len(finding.details))

    is_cut = len(finding.details) > _DETAILS_LISTED
    return Entry(finding.code, tuple, about, finding_selection(finding.code), explains=is_cut)
