"""The lines that mend a gap, in the one place of its scenario's file that the runner reads."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, msg
from hakotui.matcher.gaps import Gap
from hakotui.matcher.reaches import Kind, Reach
from hakotui.runs.world import Layout, World

_BUILT_IN = "default"  # the runner's own scenario, which has no file
_UNKNOWN_ROOM = "ROOM"
_Advice = tuple[Words, list[str]]


class Mend(NamedTuple):
    scenario: str | None
    where: Words  # what to do with the lines
    lines: list[str]

    @property
    def instruction(self) -> Words:
        if self.scenario:
            return msg("In {scenario}, {where}:", scenario=self.scenario, where=self.where)
        return msg("In the scenario, {where}:", where=self.where)


def mends(gap: Gap) -> list[Mend]:
    """For each scenario, unless the lines might spoil its trap."""
    return [
        Mend(scenario, *advice)
        for scenario, reaches in gap.by_scenario().items()
        if gap.kind.is_gap and scenario not in gap.may_be_intended_in
        for advice in _advice(gap, scenario, reaches)
    ]


def _advice(gap: Gap, scenario: str | None, reaches: Sequence[Reach]) -> list[_Advice]:
    world = next((reach.sample.world for reach in reaches if reach.sample.world), None)
    if world is None:
        return _without_a_world(gap, scenario)
    room = _speakers_room(reaches)
    if world.source.layout is Layout.YAML:
        where, lines = _in_yaml(gap, reaches, world, room)
        return [(msg("{where} (the 2×2 runner loads JSON scenarios only)", where=where), lines)]
    where, lines = _in_json(gap, reaches, world, room)
    if gap.kind is Kind.ELSEWHERE and (holder := world.holder_of(gap.name)):
        where = msg('take it out of the "holding" of {who}, and {where}', who=holder, where=where)
    if scenario == _BUILT_IN and not world.source.has_file:
        where = _once_a_file(where)
    return [(where, lines)]


def _once_a_file(where: Words) -> Words:
    return msg("{where} (it is built in: first write its world to default.json)", where=where)


def _speakers_room(reaches: Sequence[Reach]) -> str | None:
    samples = (reach.sample for reach in reaches)
    rooms = (each.world.room_of(each.row.speaker) for each in samples if each.world and each.row)
    return next(iter(Counter(filter(None, rooms)).most_common(1)), (None,))[0]


def _without_a_world(gap: Gap, scenario: str | None) -> list[_Advice]:
    """The file's layout is unknown too, so there are lines for either."""
    in_room, at_top = _to_room_list([gap.name], None, None), _to_top_props([gap.name], None)
    if gap.kind is Kind.ELSEWHERE:
        in_room = msg("take it from its room's list, and {where}", where=in_room[0]), in_room[1]
        at_top = _relocated(gap.name, None)
    if scenario == _BUILT_IN:
        return [(_once_a_file(in_room[0]), in_room[1])]
    return [
        (msg('if there is no top-level "props", {where}', where=in_room[0]), in_room[1]),
        (msg("otherwise {where}", where=at_top[0]), at_top[1]),
    ]


def _in_json(gap: Gap, reaches: Sequence[Reach], world: World, room: str | None) -> _Advice:
    names = _phrases(reaches) if gap.kind is Kind.ALIAS else [gap.name]
    is_moved = gap.kind is Kind.ELSEWHERE and bool(world.entry_of(gap.name))
    if world.source.layout is Layout.TOP_PROPS:
        where, lines = _relocated(gap.name, room) if is_moved else _to_top_props(names, room)
    else:
        where, lines = _to_room_list(names, room, world)
        if is_moved:  # of two rooms that list it, the runner takes the later
            now_in = world.entry_of(gap.name).get("location")
            where = msg("take it from the list of {room}, and {where}", room=now_in, where=where)
    if gap.kind is Kind.ALIAS:
        where = msg(
            "{where}, as an object beside {object}, since the runner sends no prop_aliases",
            where=where,
            object=gap.object,
        )
    return where, lines


def _to_room_list(names: Sequence[str], room: str | None, world: World | None) -> _Advice:
    lines = [f"{_json(name)}," for name in names]
    if room is None:
        return msg('add at the start of the "props" of the speakers\' room'), lines
    if world and all(world.entry_of(name).get("location") != room for name in world.objects):
        lines[-1] = lines[-1].removesuffix(",")
        return msg('give {room} a "props" list that holds', room=room), lines
    return msg('add at the start of the "props" of {room}', room=room), lines


def _to_top_props(names: Sequence[str], room: str | None) -> _Advice:
    place = _json(room or _UNKNOWN_ROOM)
    lines = [f'{_json(name)}: {{"location": {place}}},' for name in names]
    return msg('add at the start of the top-level "props"'), lines


def _relocated(name: str, room: str | None) -> _Advice:
    where = msg('replace the location of {object} in the top-level "props"', object=name)
    return where, [f'"location": {_json(room or _UNKNOWN_ROOM)}']


def _in_yaml(gap: Gap, reaches: Sequence[Reach], world: World, room: str | None) -> _Advice:
    if gap.kind is Kind.ALIAS:
        aliases = [*world.entry_of(gap.object or "").get("aliases", ()), *_phrases(reaches)]
        listing = ", ".join(map(_json, dict.fromkeys(aliases)))
        return msg("replace the aliases of {object}", object=gap.object), [f"aliases: [{listing}]"]
    ids = {name: key for key, name in world.source.names_by_id.items()}
    place, name = _json(ids.get(room or "", room or _UNKNOWN_ROOM)), _json(gap.name)
    if gap.kind is Kind.ELSEWHERE and gap.name in world.objects:
        return msg("replace the location of {object}", object=gap.name), [f"location: {place}"]
    required = f"aliases: [], location: {place}, owner: public, properties: []"
    where = msg("add to objects, indented like the others")
    return where, [f"- {{id: {name}, name: {name}, {required}}}"]


def _phrases(reaches: Sequence[Reach]) -> list[str]:
    return list(dict.fromkeys(reach.phrase for reach in reaches))


def _json(text: str) -> str:
    """A JSON string, which YAML reads the same."""
    return json_bytes(text).decode().rstrip("\n")
