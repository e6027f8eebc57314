"""Checking applied moves against the world's exits."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto

from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.world import World


class MoveResult(IntEnum):  # a plain Enum is slow to hash, and each move is counted
    LEGAL = auto()  # it follows an exit
    ILLEGAL = auto()
    NO_WORLD = auto()  # not checked: the run kept no world
    NO_START = auto()  # not checked: the room that it started from is not known


class MoveChecker:
    """For one scenario."""

    def __init__(self, world: World | None) -> None:
        self.world = world
        self._start = {who: world.room_of(who) for who in world.characters} if world else {}
        self._exits = {room: world.exits(room) for room in world.rooms} if world else {}

    def check(self, session_rows: Sequence[Row]) -> Iterator[tuple[Row, MoveResult]]:
        """Walk one session in turn order, from the world's starting positions."""
        if self.world is None:
            yield from ((row, MoveResult.NO_WORLD) for row in session_rows for _ in row.moves or ())
            return
        rooms, expected = dict(self._start), 0
        for row in session_rows:
            # Some runners count from 1; any other gap may hide a move.
            if row.moves is None or (row.number != expected and (expected, row.number) != (0, 1)):
                rooms = {}
            expected = row.number + 1
            for character, destination in row.moves or ():
                who, there = self.world.name(character), self.world.name(destination)
                here, rooms[who] = rooms.get(who), there
                if here != there:
                    yield row, self._result(here, there)

    def _result(self, here: str | None, there: str) -> MoveResult:
        exits = self._exits.get(here or "")
        if exits is None:
            return MoveResult.NO_START
        return MoveResult.LEGAL if there in exits else MoveResult.ILLEGAL


def checked_moves(run: Run, sessions: Iterable[Session]) -> Iterator[tuple[Row, MoveResult]]:
    checkers: dict[str | None, MoveChecker] = {}
    for session in sessions:
        if session.scenario not in checkers:
            checkers[session.scenario] = MoveChecker(run.worlds.get(session.scenario))
        yield from checkers[session.scenario].check(run.sessions[session])
