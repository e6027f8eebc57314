"""Retries and GIVE_UPs by reason, target and scenario."""

from collections.abc import Sequence

from hakotui.metrics.assessment import Assessment
from hakotui.review.retry_groups import Groups, RetryGrouper
from hakotui.runs.run import Row
from hakotui.tui.overview.tab import Entry, OverviewTab, heading
from hakotui.tui.shell.turn_selection import Selection
from hakotui.tui.widgets.row_list import Column
from hakotui.tui.widgets.styled_text import Text, end_of, styled

_COLUMNS = (
    Column("retried", 7, right=True),
    Column("GIVE_UP", 7, right=True),
    Column("", shorten=end_of),  # a target's noun is at its end
)


class RetriesTab(OverviewTab):
    def __init__(self) -> None:
        super().__init__(_COLUMNS, empty="Reading the retried turns…", id="retries")
        self._grouper: RetryGrouper | None = None
        self._groups: Groups = {}

    def show(self, assessment: Assessment) -> None:
        self.show_after(self._group, assessment)

    def _groups_of(self, assessment: Assessment) -> Groups:
        if self._grouper is None or not assessment.run.continues(self._grouper.run):
            self._grouper = RetryGrouper(assessment.run)
        self._grouper.run = assessment.run
        return self._grouper.groups(assessment.scopes.rows())

    def _group(self, assessment: Assessment) -> None:
        self._groups = self._groups_of(assessment)
        is_logged = assessment.scopes.gated["preflight_retry_executed"].value is not None
        self.entries.empty = "No turn was retried." if is_logged else "Retries were not logged."

    def entries_of(self, assessment: Assessment) -> Sequence[Entry]:
        entries = []
        for by, groups in self._groups.items():
            entries += [heading(styled(f"By {by}", "bold"), by)] if groups else []
            entries += [self._entry(by, value, rows) for value, rows in groups.items()]
        return entries

    def _entry(self, by: str, value: str, rows: list[Row]) -> Entry:
        def cells() -> list[Text]:
            give_ups = sum(bool(row.outcome.give_up) for row in rows)
            return [
                str(len(rows)),
                styled(str(give_ups), "fail" if give_ups else "dim"),
                [(" ", ""), (value, "")],
            ]

        selection = Selection(value, lambda now: self._groups_of(now)[by].get(value, ()))
        return Entry((by, value), cells, lambda: [value], selection)
