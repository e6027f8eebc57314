"""Checking applied moves against the world's exits."""

from collections.abc import Sequence
from dataclasses import dataclass

from hakotui.runs.run import Row
from hakotui.runs.world import World


@dataclass(frozen=True, slots=True)
class MoveCheck:
    row: Row
    follows_exit: bool | None
    doubt: str | None = None  # why it could not be checked


def check_moves(session_rows: Sequence[Row], world: World | None) -> list[MoveCheck]:
    """Walk one session in turn order, from the world's starting positions."""
    if world is None:
        doubt = "the run kept no world; give --scenarios"
        return [MoveCheck(row, None, doubt) for row in session_rows for _ in row.moves or ()]
    checks = []
    rooms = {who: world.room_of(who) for who in world.characters}
    expected = 0
    for row in session_rows:
        # Some runners count from 1; any other gap may hide a move.
        if row.moves is None or (row.number != expected and (expected, row.number) != (0, 1)):
            rooms = {}
        expected = row.number + 1
        for character, destination in row.moves or ():
            who, there = world.name(character), world.name(destination)
            here, rooms[who] = rooms.get(who), there
            exits = None if here is None else world.exits(here)
            if here == there:
                continue
            if exits is None:
                checks.append(MoveCheck(row, None, "the room it started from is not known"))
            else:
                checks.append(MoveCheck(row, there in exits))
    return checks
