"""One query over many runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from hakotui.review.notes import Notes
from hakotui.review.search import Query, has_text, parse_query
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import PREVIEW_LENGTH

_ROWS_PER_STEP = 64  # a millisecond or two
PREVIEWS = f"kept only {PREVIEW_LENGTH}-character previews"
NO_TEXT = "kept no text"
UNLISTED = "logged only some turns"


class Hit(NamedTuple):
    run: Run
    row: Row


@dataclass
class RunSearch:
    """A query's hits in one run. It goes on from where it was when the run has grown."""

    run: Run
    query: Query
    rows: list[Row] = field(default_factory=list)  # in the order logged
    _searched: int = 0

    @classmethod
    def start(cls, run: Run, text: str) -> "RunSearch":
        """Raises `InputError` for a wrong query."""
        notes: Callable[[], Notes] = cache(Notes(run.location).load)
        return cls(run, parse_query(text, lambda row: notes().of(row)))

    def steps(self, run: Run) -> Iterator[None]:
        """Searches what is new in `run`, pausing often. It may be dropped at any pause."""
        if not run.continues(self.run):
            self.rows, self._searched = [], 0
        self.run = run
        while self._searched < len(run.rows) and self.query.covers(run):
            batch = run.rows[self._searched : self._searched + _ROWS_PER_STEP]
            self.rows += self.query.matching(run, batch)
            self._searched += len(batch)
            yield

    def hits(self) -> list[Hit]:
        """Session by session. Reads the disk for turns that are still unsettled."""
        rows = [*self.rows, *self.query.matching(self.run, self.run.unsettled)]
        order = {session: place for place, session in enumerate(self.run.sessions)} if rows else {}
        rows.sort(key=lambda row: (order.get(row.session, len(order)), row.number))
        return [Hit(self.run, row) for row in rows]

    def blind_spots(self) -> list[str]:
        """Why the run may hold matches that cannot be found; each completes "this run …"."""
        run = self.run
        if not self.query.covers(run):
            return []
        spots = [UNLISTED] if run.unlisted or (run.info.totals and not run.rows) else []
        if self.query.words and run.rows:
            if not has_text(run):
                spots.append(NO_TEXT)
            elif any(map(is_preview, run.rows)):
                spots.append(PREVIEWS)
        return spots


def is_preview(row: Row) -> bool:
    return row.text_hash is None and row.preview_hash is not None


def blind_spots_text(spots: Iterable[str]) -> str:
    """Takes every run's blind spots. Empty if there are none."""
    counted = (f"{runs} run(s) {spot}" for spot, runs in Counter(spots).most_common())
    listed = "; ".join(counted)
    return f"There may be more: {listed}." if listed else ""
