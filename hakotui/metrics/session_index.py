"""Every session's counts in one run, and which conditions repeat each other."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hakotui.metrics.blocks import BlockCounter, Blocks
from hakotui.metrics.session_counts import Block, SessionCounts, block_of
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session

Conditions = frozenset[str | None]
_BOTH_GM_ON: Conditions = frozenset("CD")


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
    _summed: Mapping[Conditions, Blocks]

    def of_conditions(self, conditions: Collection[str | None]) -> list[SessionCounts]:
        return [each for each in self.by_session.values() if each.session.condition in conditions]

    def blocks(self, conditions: Collection[str | None]) -> Blocks:
        """Ready for one condition and for the gated ones; otherwise a pass over the sessions."""
        return self._summed.get(frozenset(conditions)) or Blocks.of(self.of_conditions(conditions))


class SessionIndex:
    def __init__(self) -> None:
        self.by_session: dict[Session, SessionCounts] = {}
        self._by_block: defaultdict[Block, list[Session]] = defaultdict(list)
        self._pairs: dict[tuple[str, str], PairCounts] = {}
        self._counters: defaultdict[Conditions, BlockCounter] = defaultdict(BlockCounter)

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
            for counter in self._counters_of(session.condition):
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
        summed = {names: counter.snapshot() for names, counter in self._counters.items()}
        return SessionsView(self.by_session.copy(), dict(sorted(self._pairs.items())), summed)

    def _counters_of(self, condition: str | None) -> list[BlockCounter]:
        own = self._counters[frozenset([condition])]
        return [own, self._counters[_BOTH_GM_ON]] if condition in _BOTH_GM_ON else [own]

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
