"""The fixed world that a session plays in, and how a turn's `world_delta` changes it."""

import sys
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg
from hakotui.base.values import as_list, as_mapping

Move = tuple[str, str]  # who, to which room
_MOST_COPIES = 8  # each `copy` operation of a patch can double the world


class Layout(Enum):
    """Where a scenario's file lists its objects."""

    ROOM_LISTS = auto()
    TOP_PROPS = auto()
    YAML = auto()


@dataclass(frozen=True)
class Source:
    """What is known of the scenario that a world was made from."""

    layout: Layout = Layout.TOP_PROPS
    notes: tuple[str, ...] = ()  # its description and notes
    tags: tuple[str, ...] = ()
    has_file: bool = False  # else the layout is inferred, and the notes are what the run logged
    names_by_id: dict[str, str] = field(default_factory=dict)  # the file's rooms and characters


@dataclass(frozen=True)
class World:
    """A view of the canonical form. Nothing changes it."""

    state: dict[str, Any]
    aliases: dict[str, str] = field(default_factory=dict)  # another name -> object
    names_by_id: dict[str, str] = field(default_factory=dict)  # rooms and characters
    borrowed_from: str | None = None  # the run that kept it, if not the one that it is shown for
    source: Source = field(default_factory=Source)

    @property
    def rooms(self) -> list[str]:
        return list(self._part("locations"))

    @property
    def characters(self) -> list[str]:
        return list(self._part("characters"))

    @property
    def objects(self) -> list[str]:
        held = (name for character in self.characters for name in self.holding(character))
        return list(dict.fromkeys((*self._part("props"), *held)))

    def name(self, name_or_id: str) -> str:
        return self.names_by_id.get(name_or_id, name_or_id)

    def exits(self, room: str) -> list[str] | None:
        """`None` if the world does not say."""
        exits = self._entry("locations", room).get("exits")
        return _texts(exits) if isinstance(exits, list) else None

    def room_of(self, character: str | None) -> str | None:
        room = self._entry("characters", character or "").get("location")
        room = room or self._part("location").get("current")
        return self.name(room) if isinstance(room, str) else None

    def holding(self, character: str) -> list[str]:
        return _texts(as_list(self._entry("characters", character).get("holding")))

    def entry_of(self, name: str) -> dict[str, Any]:
        return as_mapping(self._part("props").get(name))

    def holder_of(self, name: str) -> str | None:
        return next((who for who in self.characters if name in self.holding(who)), None)

    def place_of(self, name: str) -> str | None:
        """The room that an object is in, carried or not."""
        place = self.holder_of(name) or self.entry_of(name).get("location")
        if not isinstance(place, str):
            return None
        return self.room_of(place) if place in self.characters else place

    def objects_in(self, room: str) -> list[str]:
        loose = (name for name in self.objects if self.holder_of(name) is None)
        return [name for name in loose if self.place_of(name) == room]

    def _part(self, key: str) -> dict[str, Any]:
        return as_mapping(self.state.get(key))

    def _entry(self, key: str, name: str) -> dict[str, Any]:
        return as_mapping(self._part(key).get(self.name(name)))


def _texts(values: Iterable[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def moves_in(delta: list[dict[str, Any]]) -> tuple[Move, ...]:
    """The characters' location changes in a JSON Patch."""
    moves: list[Move] = []
    for step in delta:
        path, value = step.get("path"), step.get("value")
        if step.get("op") not in ("add", "replace") or not isinstance(path, str):
            continue
        match _path_parts(path):
            case ("", "characters", who, "location") if isinstance(value, str):
                moves.append((who, sys.intern(value)))
            case ("", "characters", who):
                moves += _placed({who: value})
            case ("", "characters"):
                moves += _placed(as_mapping(value))
    return tuple(moves)


def _placed(characters: dict[str, Any]) -> list[Move]:
    rooms = ((who, as_mapping(entry).get("location")) for who, entry in characters.items())
    return [(who, room) for who, room in rooms if isinstance(room, str)]


@lru_cache(maxsize=256)
def _path_parts(path: str) -> tuple[str, ...]:
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in path.split("/"))


def patched(state: dict[str, Any], delta: list[dict[str, Any]]) -> dict[str, Any]:
    """The state after `delta`, sharing with `state` every part that the patch leaves alone.

    Raises `ValueError` if the patch does not fit.
    """
    import jsonpatch
    import jsonpointer

    if sum(step.get("op") == "copy" for step in delta) > _MOST_COPIES:
        raise BadValueError(msg("too many copy operations"))
    failures = (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException)
    try:
        for step in delta:
            if step.get("op") == "move":  # the removal may shift the path that it then adds at
                value = jsonpointer.resolve_pointer(state, step["from"])
                removal = {"op": "remove", "path": step["from"]}
                state = patched(
                    state, [removal, {"op": "add", "path": step["path"], "value": value}]
                )
            else:
                own = _with_own_parents(state, jsonpointer.JsonPointer(step["path"]))
                state = jsonpatch.apply_patch(own, [step], in_place=True)
    except (*failures, TypeError, LookupError, AttributeError) as error:
        raise ValueError(str(error)[:120]) from None
    return as_mapping(state)


def _with_own_parents(state: Any, pointer: Any) -> Any:
    """A copy of `state` in which each container on the way to `pointer` is a copy too."""
    root = parent = copy(state)
    for part in pointer.parts[:-1]:
        child = copy(pointer.walk(parent, part))
        parent[pointer.get_part(parent, part)] = child
        parent = child
    return root
