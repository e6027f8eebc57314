"""What every file of turns offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.runs.damage import Damage
from hakotui.runs.decoder import turn_from
from hakotui.runs.turn import Turn

Batch = list[tuple[Turn, int, int]]  # each turn with the offset and length of its record


class TurnFile(ABC):
    lists_every_turn = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = Damage()
        self.bad_values = Damage()  # in records that were kept
        self.unfinished = False  # the file stops in the middle
        self.progress = 0.0

    @property
    def lost_at_most(self) -> int:
        """How many turns the damaged records can hide."""
        return self.damage.count

    def note_bad_values(self, turn: Turn, line: int | None) -> None:
        for problem in turn.bad_values:
            self.bad_values.add(InputError(problem, self.path, line))

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """A few milliseconds' worth of turns at a time, so that the caller can pause."""

    @abstractmethod
    def record(self, offset: int, length: int) -> dict[str, Any]:
        """The record as it was logged."""

    def turn(self, offset: int, length: int) -> Turn:
        return turn_from(self.record(offset, length))
