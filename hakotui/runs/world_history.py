"""The world as it stood at one turn."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

from hakotui.base.errors import InputError, cause_of
from hakotui.base.messages import Words, msg
from hakotui.runs.run import Row, Run
from hakotui.runs.world import World, patched

_CHECKPOINT_EVERY = 16  # turns; the most that any step has to replay
_EVENTS = "events"  # the runner's event list: deltas append to it, but no world file has it


@dataclass(frozen=True)
class WorldAtTurn:
    before: World  # what the turn was judged against
    after: World  # with its own world_delta applied
    doubt: Words | None = None  # why it may not be exact


@dataclass(frozen=True)
class _Moment:
    """A session after its first `turns` rows."""

    state: dict[str, Any]
    turns: int = 0
    last_row: Row | None = None
    doubt: Words | None = None
    has_read_all: bool = True

    def is_of(self, rows: Sequence[Row]) -> bool:
        """False once a late turn has been put in before its last row."""
        return self.turns <= len(rows) and rows[self.turns - 1] is self.last_row


@dataclass
class _Replay:
    """What is remembered of one long session. Moments never change, so threads may share it."""

    world: World
    checkpoints: dict[int, _Moment] = field(default_factory=dict)
    latest: _Moment | None = None

    def after(self, run: Run, rows: Sequence[Row], turns: int) -> _Moment:
        moment = self._nearest(rows, turns)
        for row in rows[moment.turns : turns]:
            moment = _advanced(moment, run, row)
            if moment.has_read_all and moment.turns % _CHECKPOINT_EVERY == 0:
                self.checkpoints[moment.turns] = moment
        if moment.has_read_all:  # a disk that failed may answer next time
            self.latest = moment
        return moment

    def _nearest(self, rows: Sequence[Row], turns: int) -> _Moment:
        latest = self.latest
        if latest and not (0 < latest.turns <= turns and latest.is_of(rows)):
            latest = None
        last_checkpoint = turns - turns % _CHECKPOINT_EVERY
        for position in range(last_checkpoint, latest.turns if latest else 0, -_CHECKPOINT_EVERY):
            if (checkpoint := self.checkpoints.get(position)) and checkpoint.is_of(rows):
                return checkpoint
        return latest or _Moment({_EVENTS: [], **self.world.state})


def world_at(run: Run, row: Row) -> WorldAtTurn | None:
    """`None` if the run kept no world for the turn's scenario and `--scenarios` gave none.

    Reads earlier turns from the disk: all of the session's at first, then only a few.
    """
    world = run.worlds.get(row.session.scenario)
    if world is None:
        return None
    rows = run.sessions.get(row.session, ())
    replay = _replay_of(rows, world)
    before = replay.after(run, rows, bisect_left(rows, row.number, key=attrgetter("number")))
    after = replay.after(run, rows, bisect_right(rows, row.number, key=attrgetter("number")))
    return WorldAtTurn(_as_world(before, world), _as_world(after, world), after.doubt)


def _replay_of(rows: Sequence[Row], world: World) -> _Replay:
    if len(rows) <= _CHECKPOINT_EVERY:
        return _Replay(world)
    remembered = _remembered_replay(rows[0])
    if not remembered or remembered[0].world != world:
        remembered[:] = [_Replay(world)]
    return remembered[0]


@lru_cache(maxsize=32)
def _remembered_replay(_first_row: Row) -> list[_Replay]:
    """A slot for one replay. A row is the same object for as long as its file only grows."""
    return []


def _advanced(moment: _Moment, run: Run, row: Row) -> _Moment:
    state, doubt, has_read_all = moment.state, moment.doubt, moment.has_read_all
    if row.moves is None and row.session.gm_on:
        doubt = msg("world_delta was not logged, so this is the starting world")
    if row.changes_world:
        try:
            state = patched(state, run.turn(row).world_delta or [])
        except (ValueError, InputError) as error:
            doubt = msg(
                "the world_delta of turn {number} could not be applied: {cause}",
                number=row.number,
                cause=cause_of(error),
            )
            has_read_all = has_read_all and not isinstance(error, InputError)
    return _Moment(state, moment.turns + 1, row, doubt, has_read_all)


def _as_world(moment: _Moment, start: World) -> World:
    """Without the event list, which would make a world kept for each turn quadratic in memory."""
    state = {key: part for key, part in moment.state.items() if key != _EVENTS}
    return start if state == start.state else replace(start, state=state)
