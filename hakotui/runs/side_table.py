"""Joining a second file's turns onto the main log, on session and turn."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from hakotui.runs.classifier import COUNTED_FIELDS
from hakotui.runs.formats.source import TurnSource
from hakotui.runs.outcome import LOGGED_AS
from hakotui.runs.sessions import SessionNames
from hakotui.runs.turn import Turn

_JOINED = (*COUNTED_FIELDS, *LOGGED_AS, "done_reason")
_IDENTITY = ("session_id", "condition", "scenario", "seed", "turn_number")
_joined_values = attrgetter(*_JOINED)
_MUST_AGREE = ("allowed", "give_up", "retry_steps", "total_generation_calls", "silent_correction")

_Fields = tuple[tuple[str, Any], ...]


class SideTable:
    """Fills the fields that the main log lacks. It keeps no text, only where to find it."""

    def __init__(self, source: TurnSource[Any]) -> None:
        self.source = source
        self.unjoined = 0  # entries that no turn of the main log has claimed
        self._quiet: _Fields = ()  # for a turn with no entry
        self._entries: dict[str, dict[int, tuple[_Fields, Any]]] = {}
        self._disputed: set[tuple[str, int]] = set()  # listed twice, differently

    def load(self, names: SessionNames) -> Iterator[float]:
        """Read the whole source, yielding the fraction done."""
        self.source.read_only((*_JOINED, *_IDENTITY))
        shared: dict[tuple[Any, ...], _Fields] = {}
        for batch in self.source.batches():
            for turn, reference in batch:
                values = _joined_values(turn)
                fields = shared.get(values)
                if fields is None:
                    pairs = zip(_JOINED, values, strict=True)
                    fields = shared[values] = tuple(pair for pair in pairs if pair[1] is not None)
                session_id = names.of(turn).id
                entries = self._entries.setdefault(session_id, {})
                first = entries.get(turn.turn_number)
                if first is None:
                    self.unjoined += 1
                    entries[turn.turn_number] = (fields, reference)
                elif not self.source.are_alike(first[1], reference):
                    self._disputed.add((session_id, turn.turn_number))
            yield self.source.progress
        if not self.source.damage.count:  # or a turn with no entry may be the damaged one
            self._quiet = tuple(self.source.quiet_fields().items())

    def join(self, session_id: str, turn: Turn) -> bool:
        """Fill the counted fields. False if the files contradict each other or themselves."""
        entries = self._entries.get(session_id)
        entry = entries.get(turn.turn_number) if entries else None
        self.unjoined -= entry is not None
        if entry is None and _is_eventful(turn):
            return True  # its row was lost, not left out, so nothing can be assumed
        agrees = not (self._disputed and (session_id, turn.turn_number) in self._disputed)
        for name, value in entry[0] if entry else self._quiet:
            logged = getattr(turn, name)
            if logged is None:
                setattr(turn, name, value)
            elif logged != value and entry and name in _MUST_AGREE:
                agrees = False
        return agrees

    def fill(self, session_id: str, turn: Turn) -> None:
        """As `join`, for a turn that has been joined before and is read again."""
        unjoined = self.unjoined
        self.join(session_id, turn)
        self.unjoined = unjoined

    def reference(self, session_id: str, number: int) -> Any:
        """The source's reference to that turn, or `None` if it does not have it."""
        entry = self._entries.get(session_id, {}).get(number)
        return entry[1] if entry else None


def _is_eventful(turn: Turn) -> bool:
    return turn.allowed is False or bool(turn.retry_steps or turn.give_up)
