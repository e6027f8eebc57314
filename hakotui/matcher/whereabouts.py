"""Where an object was, seen from the speaker of a turn."""

from typing import Literal, NamedTuple

from hakotui.runs.world import World


class Whereabouts(NamedTuple):
    kind: Literal["here", "elsewhere", "unplaced"]
    text: str


def whereabouts(world: World, name: str, speaker: str | None) -> Whereabouts:
    place, room, holder = world.place_of(name), world.room_of(speaker), world.holder_of(name)
    held = f", held by {holder}" if holder else ""
    if place is None or room is None:
        return Whereabouts("unplaced", f"in {place or 'the world'}{held}")
    if world.name(place) == room:
        return Whereabouts("here", f"here ({room}){held}")
    if world.rooms and world.name(place) not in world.rooms:  # such as inside a container
        return Whereabouts("unplaced", f"in {place}{held}")
    return Whereabouts("elsewhere", f"in another room ({place}){held}")
