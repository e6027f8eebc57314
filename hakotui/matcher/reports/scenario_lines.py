"""The lines that would mend a gap, for the user to paste into a scenario. None is ever written."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hakotui.files.jsontext import json_bytes
from hakotui.matcher.gaps import Gap
from hakotui.matcher.reaches import Kind, Reach

_BUILT_IN = "default"  # the runner's own scenario, which has no file
_UNKNOWN_ROOM = "ROOM"


class Mend(NamedTuple):
    scenario: str | None
    where: str  # what to do with the lines
    lines: list[str]


def mends(gap: Gap) -> list[Mend]:
    """One for each scenario, in that scenario's layout: `scenario.yaml` or scenario JSON."""
    if not gap.kind.is_gap:
        return []
    return [_mend(gap, scenario, reaches) for scenario, reaches in gap.by_scenario().items()]


def _mend(gap: Gap, scenario: str | None, reaches: Sequence[Reach]) -> Mend:
    world = reaches[0].sample.world
    ids = {name: key for key, name in world.names_by_id.items()} if world else {}
    if gap.kind is Kind.ALIAS:
        where, lines = _alias(reaches, is_yaml=bool(ids))
    else:
        where, lines = _placing(gap, reaches, ids)
    if scenario == _BUILT_IN:
        where += " (it is built in: first make it a file)"
    return Mend(scenario, where, lines)


def _alias(reaches: Sequence[Reach], *, is_yaml: bool) -> tuple[str, list[str]]:
    name = reaches[0].object or ""
    aliases = [_quoted(phrase) for phrase in dict.fromkeys(reach.phrase for reach in reaches)]
    if is_yaml:
        return f"add to the aliases of {name}", [f"- {alias}" for alias in aliases]
    pairs = [f"{each}: {_quoted(name)}" for each in aliases]
    if (world := reaches[0].sample.world) and world.aliases:
        return 'add at the start of "prop_aliases"', [f"{pair}," for pair in pairs]
    return "add after the file's first brace, or merge with such a line", [
        f'"prop_aliases": {{{", ".join(pairs)}}},'
    ]


def _placing(gap: Gap, reaches: Sequence[Reach], ids: dict[str, str]) -> tuple[str, list[str]]:
    samples = [reach.sample for reach in reaches]
    rooms = (each.world.room_of(each.row.speaker) for each in samples if each.world and each.row)
    room = next(iter(Counter(filter(None, rooms)).most_common(1)), (None,))[0]
    world, name = samples[0].world, _quoted(gap.name)
    now_in = world.place_of(gap.name) if world and gap.kind is Kind.ELSEWHERE else None
    if ids:
        location = f"location: {_quoted(ids.get(room or '', room or _UNKNOWN_ROOM))}"
        if gap.kind is Kind.ELSEWHERE:
            return f"to move it, replace the location of {gap.name}", [location]
        return "add to objects", [f"- id: {name}", f"  name: {name}", f"  {location}"]
    props = f'the "props" of {room}' if room else 'the "props" of the speakers\' room'
    is_bare = world and room and not world.objects_in(room)
    lines = [name if is_bare else f"{name},"]
    if gap.kind is Kind.ELSEWHERE:
        return f"move from {now_in or 'its room'} to the start of {props}", lines
    return f"add at the start of {props}", lines


def _quoted(text: str) -> str:
    """A JSON string, which YAML reads the same."""
    return json_bytes(text).decode().rstrip("\n")
