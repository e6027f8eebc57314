"""Running tallies of one run, brought up to date as turns arrive."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from hakotui.analysis.blocks import (
    Block,
    BlockCounter,
    Blocks,
    SessionCounts,
    add_profiles,
    block_of,
    profile_of,
)
from hakotui.analysis.moves import MoveChecker, MoveResult
from hakotui.analysis.tally import Tally
from hakotui.runs.run import Row, Run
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


_MOST_SESSIONS = 100_000  # a wild total in results.json must not fill the memory


def with_unlisted_turns(run: Run, listed: Mapping[Session, SessionCounts]) -> list[SessionCounts]:
    """The sessions of each condition that has such turns, filled to as even a length as can be."""
    filled = []
    for condition, (outcome, quiet) in run.unlisted.items():
        sessions = [each for each in listed.values() if each.session.condition == condition]
        total = quiet + sum(each.turns for each in sessions)
        longest = run.info.whole_setting("max_turns") or max(
            (s.turns for s in listed.values()), default=0
        )
        fewest = min(ceil(total / (longest or total)), _MOST_SESSIONS)
        played = {block_of(each.session) for each in sessions}
        unseen = [block for block in _planned_blocks(run, listed) if block not in played]
        if len(sessions) + len(unseen) < fewest or len(unseen) > quiet:
            # Which blocks these were is not known, so they pair with no others.
            names = (f"{run.name} {condition} {n}" for n in range(len(sessions), fewest))
            sessions += [SessionCounts(Session(name, condition, None, None)) for name in names]
        else:
            sessions += [SessionCounts(_session_on(block, condition)) for block in unseen]
        for counts, extra in zip(sessions, _level(sessions, quiet), strict=True):
            profile = add_profiles([counts.profile, profile_of(outcome, extra)])
            filled.append(
                replace(counts, turns=counts.turns + extra, profile=profile, previews=True)
            )
    return filled


def _planned_blocks(run: Run, listed: Mapping[Session, SessionCounts]) -> list[Block]:
    """The runner plays every scenario on seeds from 0. Otherwise: the blocks that were seen."""
    seen = dict.fromkeys(block_of(session) for session in listed if session.seed is not None)
    scenarios = dict.fromkeys(run.info.scenarios)
    seeds = range(
        min(run.info.whole_setting("seeds") or 0, _MOST_SESSIONS // max(len(scenarios), 1))
    )
    planned: list[Block] = [(scenario, seed) for scenario in scenarios for seed in seeds]
    return planned if seen.keys() <= set(planned) else list(seen)


def _session_on(block: Block, condition: str) -> Session:
    scenario, seed = block
    return Session(f"{condition}_{scenario}_{seed}", condition, scenario, int(seed))


def _level(sessions: list[SessionCounts], turns: int) -> list[int]:
    """How many of `turns` each session gets, when the shortest always gets the next one."""

    def needed(length: int) -> int:
        return sum(max(length - each.turns, 0) for each in sessions)

    highest = turns + max(each.turns for each in sessions)
    length = bisect_right(range(highest + 1), turns, key=needed) - 1
    extras = [max(length - each.turns, 0) for each in sessions]
    shortest = [index for index, each in enumerate(sessions) if each.turns <= length]
    for index in shortest[: turns - sum(extras)]:
        extras[index] += 1
    return extras


_STEP = 2000  # turns: a few milliseconds' worth
_session_of = attrgetter("session")


class Cell(NamedTuple):
    """The smallest part of a run that has a tally; every scope is a sum of these."""

    condition: str | None
    scenario: str | None


class RunningTallies:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.counted = 0
        self._tallies: defaultdict[Cell, Tally] = defaultdict(Tally)
        self._moves: dict[Session, list[MoveResult]] = {}
        self._checkers: dict[str | None, MoveChecker] = {}
        self._sessions = SessionIndex()
        self._has_unlisted = False

    def follow(self, run: Run) -> None:
        """Go on with a later snapshot, which must continue the last one."""
        self.run = run

    def catch_up(self, most: int = _STEP) -> bool:
        """Tally the next batch of new turns. True if none are left."""
        new = self.run.rows[self.counted : self.counted + most]
        self.counted += len(new)
        by_session: defaultdict[Session, list[Row]] = defaultdict(list)
        for session, consecutive in groupby(new, _session_of):
            by_session[session] += consecutive
        self._sessions.add(by_session)
        by_cell: defaultdict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
        for session, rows in by_session.items():
            by_cell[session.condition, session.scenario] += rows
        for cell, rows in by_cell.items():
            self._tallies[Cell(*cell)].add(rows)

        moved = {row.session for row in new if row.moves}
        moved |= self._moves.keys() & by_session.keys()  # a late turn may fill a gap
        for scenario, checker in list(self._checkers.items()):
            if self.run.worlds.get(scenario) != checker.world:
                del self._checkers[scenario]
                moved.update(session for session in self._moves if session.scenario == scenario)
        for session in moved:
            self._check_moves(session)
        return self.counted == len(self.run.rows)

    def _check_moves(self, session: Session) -> None:
        if session.scenario not in self._checkers:
            self._checkers[session.scenario] = MoveChecker(self.run.worlds.get(session.scenario))
        checked = self._checkers[session.scenario].check(self.run.sessions[session])
        counts = self._tallies[Cell(session.condition, session.scenario)].moves
        for result in self._moves.get(session, ()):
            counts[result] -= 1
        self._moves[session] = [result for _, result in checked]
        for result in self._moves[session]:
            counts[result] += 1

    def sessions(self) -> SessionsView:
        """A copy, which later turns do not change."""
        if self.run.unlisted and not self._has_unlisted and self.counted == len(self.run.rows):
            self._has_unlisted = True  # such a run is read whole and never grows
            self._sessions.put(with_unlisted_turns(self.run, self._sessions.by_session))
        return self._sessions.view()

    def tallies(self) -> dict[Cell, Tally]:
        """Copies, which later turns do not change."""
        for tally in self._tallies.values():
            tally.consolidate()
        copies = {cell: Tally.merged([tally]) for cell, tally in self._tallies.items()}
        for condition, (outcome, count) in self.run.unlisted.items():
            # Which scenario an unlisted turn belongs to is known only if there is just one.
            scenarios = set(self.run.info.scenarios)
            cell = Cell(condition, scenarios.pop() if len(scenarios) == 1 else None)
            copies.setdefault(cell, Tally()).outcomes += Counter({outcome: count})
        return copies
