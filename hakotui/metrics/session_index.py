"""Every session's counts in one run, and which conditions repeat each other."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hakotui.metrics.blocks import BlockCounter, Blocks
from hakotui.metrics.session_counts import Block, SessionCounts, block_of
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session


class Selection(NamedTuple):
    conditions: frozenset[str | None]
    scenarios: frozenset[str | None] | None  # `None` for all

    def holds(self, session: Session) -> bool:
        in_scenario = self.scenarios is None or session.scenario in self.scenarios
        return in_scenario and session.condition in self.conditions


class PairCounts(NamedTuple):
    """Two conditions' sessions on the same scenario and seed."""

    shared: int = 0
    identical: int = 0
    previews: int = 0  # identical only as far as the logs kept the text


@dataclass(frozen=True)
class SessionsView:
    """A run's sessions at one moment."""

    by_session: Mapping[Session, SessionCounts]
    condition_pairs: Mapping[tuple[str, str], PairCounts]  # each pair in alphabetical order
    _summed: dict[Selection, Blocks]
    _keep_summed: Callable[[Selection], None]

    def of_conditions(self, conditions: Collection[str | None]) -> list[SessionCounts]:
        return [each for each in self.by_session.values() if each.session.condition in conditions]

    def blocks(
        self, conditions: Collection[str | None], scenarios: Collection[str | None] | None = None
    ) -> Blocks:
        """Takes a pass over the sessions at first; later views of the run have the sums ready."""
        selection = Selection(frozenset(conditions), frozenset(scenarios) if scenarios else None)
        if selection not in self._summed:
            self._keep_summed(selection)
            self._summed[selection] = _counter_of(selection, self.by_session.values()).snapshot()
        return self._summed[selection]


def _counter_of(selection: Selection, sessions: Iterable[SessionCounts]) -> BlockCounter:
    return BlockCounter(counts for counts in sessions if selection.holds(counts.session))


class SessionIndex:
    def __init__(self) -> None:
        self.by_session: dict[Session, SessionCounts] = {}
        self._by_block: defaultdict[Block, list[Session]] = defaultdict(list)
        self._pairs: dict[tuple[str, str], PairCounts] = {}
        self._counters: dict[Selection, BlockCounter] = {}
        self._asked_for: set[Selection] = set()  # by any view, on any thread

    def add(self, rows_by_session: Mapping[Session, Sequence[Row]]) -> None:
        self.put(
            (self.by_session.get(session) or SessionCounts(session)).with_rows(rows)
            for session, rows in rows_by_session.items()
        )

    def put(self, sessions: Iterable[SessionCounts]) -> None:
        """Adds each session, or replaces its earlier counts."""
        for new in sessions:
            session = new.session
            old = self.by_session.get(session)
            for selection, counter in self._counters.items():
                if selection.holds(session):
                    if old:
                        counter.remove(old)
                    counter.add(new)
            if old:
                self._count_pairs(old, -1)
            else:
                self._by_block[block_of(session)].append(session)
            self._count_pairs(new, 1)
            self.by_session[session] = new

    def view(self) -> SessionsView:
        for selection in self._asked_for.copy() - self._counters.keys():
            self._counters[selection] = _counter_of(selection, self.by_session.values())
        summed = {selection: counter.snapshot() for selection, counter in self._counters.items()}
        pairs = dict(sorted(self._pairs.items()))
        return SessionsView(self.by_session.copy(), pairs, summed, self._asked_for.add)

    def _count_pairs(self, counts: SessionCounts, step: int) -> None:
        own = counts.session.condition
        for session in self._by_block[block_of(counts.session)]:
            if own is None or session.condition is None or session.condition == own:
                continue
            other = self.by_session[session]
            pair = min(own, session.condition), max(own, session.condition)
            shared, identical, previews = self._pairs.get(pair, PairCounts())
            if counts.repeats(other):
                identical += step
                previews += step if counts.previews or other.previews else 0
            self._pairs[pair] = PairCounts(shared + step, identical, previews)
