"""Running tallies of one run, brought up to date as turns arrive."""

from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from hakotui.analysis.blocks import SessionCounts, SessionsView
from hakotui.analysis.moves import MoveChecker, MoveResult
from hakotui.analysis.tally import Tally
from hakotui.analysis.unlisted import with_unlisted_turns
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

_STEP = 2000  # turns: a few milliseconds' worth
_session_of = attrgetter("session")


class Cell(NamedTuple):
    """The smallest part of a run that has a tally; every scope is a sum of these."""

    condition: str | None
    scenario: str | None


class RunningTallies:
    """Counts each turn once. Only the reading thread has it; others get its copies."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.counted = 0
        self._tallies: defaultdict[Cell, Tally] = defaultdict(Tally)
        self._moves: dict[Session, list[MoveResult]] = {}
        self._checkers: dict[str | None, MoveChecker] = {}
        self._sessions: dict[Session, SessionCounts] = {}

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
        by_cell: defaultdict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
        for session, rows in by_session.items():
            so_far = self._sessions.get(session) or SessionCounts(session)
            self._sessions[session] = so_far.with_rows(rows)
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
        sessions = self._sessions.copy()
        if self.run.late:
            for session, rows in self.run.sessions.items():
                if session in sessions:
                    outcomes = map(self.run.outcome_of, rows)
                    sessions[session] = sessions[session].with_answers_of(outcomes)
        if self.run.unlisted and self.counted == len(self.run.rows):
            sessions |= {each.session: each for each in with_unlisted_turns(self.run, sessions)}
        return SessionsView(sessions)

    def tallies(self) -> dict[Cell, Tally]:
        """Copies, which later turns do not change."""
        copies = {cell: Tally.merged([tally]) for cell, tally in self._tallies.items()}
        for condition, (outcome, count) in self.run.unlisted.items():
            # Which scenario an unlisted turn belongs to is known only if there is just one.
            scenarios = set(self.run.info.scenarios)
            cell = Cell(condition, scenarios.pop() if len(scenarios) == 1 else None)
            copies.setdefault(cell, Tally()).outcomes += Counter({outcome: count})
        return copies
