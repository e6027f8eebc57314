"""Which turns the conversation screen lists: a selection, issues only, a search, or all."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hakotui.live.tracked_run import RunView
from hakotui.review.issues import issues_first
from hakotui.review.search import Query
from hakotui.runs.run import Row
from hakotui.tui.shell.turn_selection import Selection

_BATCH = 2000  # turns between reports of progress


@dataclass(frozen=True, eq=False)
class TurnFilter:
    selection: Selection | None = None
    issues_only: bool = False
    query: Query | None = None
    # The query's answers so far: a live run's old turns are not read again.
    matched: dict[Row, bool] = field(default_factory=dict, repr=False)

    @property
    def is_narrowing(self) -> bool:
        return bool(self.selection or self.issues_only or self.query)

    @property
    def label(self) -> str:
        parts = [self.selection.title] if self.selection else []
        if self.issues_only:
            parts.append("issues")
        if self.query:
            parts.append("search")
        return " · ".join(parts) or "all turns"

    def candidates(self, view: RunView) -> list[Row]:
        """Before the search."""
        if self.selection and view.assessment:
            rows = list(self.selection.rows(view.assessment))
        else:
            rows = view.run.in_reading_order()
        return issues_first(rows) if self.issues_only else rows

    def search(self, view: RunView, go_on: Callable[[float], bool]) -> list[Row] | None:
        """`go_on` hears the progress now and then; if it says no, the result is `None`."""
        rows, matched = self.candidates(view), self.matched
        assert self.query is not None
        unknown = [row for row in rows if row not in matched]
        for start in range(0, len(unknown), _BATCH):
            if start and not go_on(start / len(unknown)):
                return None
            batch = unknown[start : start + _BATCH]
            found = set(self.query.matching(view.run, batch))
            matched.update((row, row in found) for row in batch)
        return [row for row in rows if matched[row]]
