"""The world as it stood at one turn."""

from dataclasses import dataclass

from hakotui.errors import InputError
from hakotui.runs.run import Row, Run
from hakotui.runs.world import World


@dataclass(frozen=True)
class WorldAtTurn:
    before: World  # what the turn was judged against
    after: World  # with its own world_delta applied
    doubt: str | None = None  # why it may not be exact


def world_at(run: Run, row: Row) -> WorldAtTurn | None:
    """`None` if the run kept no world for the turn's scenario and `--scenarios` gave none."""
    world = run.worlds.get(row.session.scenario)
    if world is None:
        return None
    before, doubt = world, None
    for earlier in list(run.sessions.get(row.session, ())):
        if earlier.number > row.number:
            break
        if earlier.moves is None and earlier.session.gm_on:
            doubt = "world_delta was not logged, so this is the starting world"
        if earlier.changes_world:
            try:
                world = world.patched(run.turn(earlier).world_delta or [])
            except (ValueError, InputError) as error:
                doubt = f"the world_delta of turn {earlier.number} could not be applied: {error}"
        if earlier.number < row.number:
            before = world
    return WorldAtTurn(before, world, doubt)
