"""Reading worlds: canonical, scenario JSON with its registry, and `scenario.yaml`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.base.values import as_list, as_mapping
from hakotui.base.yaml_text import read_yaml
from hakotui.runs.world import Layout, Source, World

_YAML = (".yaml", ".yml")
_LISTED_STATE = ["default"]  # what the runner gives each object of a room's list
_FIRST_ROOM = "キッチン"  # where the runner puts a character that has no location


def read_world(path: Path) -> World:
    return _checked(_read_document(path), path)


def world_from(document: Any) -> World | None:
    """Any of the layouts, or a plain list of object names; `None` if it is none of them."""
    if isinstance(document, list) and all(isinstance(name, str) for name in document):
        return World({"props": {name: {} for name in document}})
    top = as_mapping(document)
    if isinstance(top.get("locations"), list) or isinstance(top.get("objects"), list):
        return _from_lists(top)
    if isinstance(top.get("locations"), dict) or isinstance(top.get("props"), dict):
        return _from_mappings(top)
    return None


def read_scenarios(folder: Path) -> dict[str, World]:
    """Worlds by scenario id. A registry entry whose file is absent is passed over."""
    if not folder.is_dir():
        raise InputError(msg("no such folder; give the folder of scenario files"), folder)
    worlds: dict[str, World] = {}
    by_path: dict[Path, World] = {}
    paths = [*folder.glob("*"), *folder.glob("*/scenario.y*ml")]
    # JSON comes last and so wins, since it is what the runner loads.
    for path in sorted(paths, key=lambda path: (path.suffix.lower() == ".json", path)):
        if path.suffix.lower() not in (".json", *_YAML) or path.stem == "registry":
            continue
        document = _read_document(path)
        if isinstance(document, dict) and world_from(document):
            by_path[path] = world = _scenario(document, path)
            named = (_name_of(document.get(key)) for key in ("scenario_id", "id", "name"))
            for name in filter(None, named):
                worlds.setdefault(name, world)
            worlds[path.absolute().parent.name if path.stem == "scenario" else path.stem] = world
    for registry in folder.glob("registry.y*ml"):
        for entry in map(as_mapping, as_list(as_mapping(read_yaml(registry)).get("scenarios"))):
            path = folder / _name_of(entry.get("path"))
            if path.is_file():
                worlds[_name_of(entry.get("scenario_id"))] = by_path.get(path) or read_scenario(
                    path
                )
    if not worlds:
        raise InputError(msg("holds no scenario JSON or scenario.yaml"), folder)
    return worlds


def read_scenario(path: Path) -> World:
    """The world that the runner makes of a scenario's file."""
    return _scenario(_read_document(path), path)


def notes_of(entry: dict[str, Any]) -> tuple[str, ...]:
    """The description and notes of a scenario's file, or of its entry in `results.json`."""
    parts = (entry.get("description"), entry.get("notes"))
    texts = (text for part in parts for text in (part if isinstance(part, list) else [part]))
    return tuple(text.strip() for text in texts if isinstance(text, str) and text.strip())


def _scenario(document: Any, path: Path) -> World:
    top = as_mapping(document)
    if isinstance(top.get("locations"), dict) and "location" not in top:
        document = _with_runner_defaults(top)
    world = _checked(document, path)
    layout = world.source.layout
    if layout is not Layout.YAML:
        layout = Layout.TOP_PROPS if top.get("props") else Layout.ROOM_LISTS
    source = replace(world.source, layout=layout, notes=notes_of(top), has_file=True)
    return replace(world, source=source)


def _with_runner_defaults(top: dict[str, Any]) -> dict[str, Any]:
    rooms: dict[str, Any] = {
        name: {"exits": []} | as_mapping(room) for name, room in top["locations"].items()
    }
    people = {
        name: {"location": _FIRST_ROOM} | as_mapping(person)
        for name, person in as_mapping(top.get("characters")).items()
    }
    current = next((person["location"] for person in people.values()), None)
    return top | {"locations": rooms, "characters": people, "location": {"current": current}}


def _read_document(path: Path) -> Any:
    return read_yaml(path) if path.suffix.lower() in _YAML else read_json(path)


def _checked(document: Any, path: Path) -> World:
    world = world_from(document)
    if world is None:
        raise InputError(msg("not a world; it needs locations, props or objects"), path)
    return world


def _names(values: Any) -> list[str]:
    listed = [values] if isinstance(values, str) else values
    items = listed if isinstance(listed, dict) else as_list(listed)
    return [name for name in map(_name_of, items) if name]


def _name_of(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = entry.get("name") or entry.get("target") or entry.get("id")
    return "" if entry is None or isinstance(entry, dict | list) else str(entry)


def _from_mappings(top: dict[str, Any]) -> World:
    """As the runner reads it: a top-level `props` hides the rooms' lists, and objects that are
    only under `containers` or `hidden_objects` are not in the world.
    """
    props = {
        name: as_mapping(as_mapping(top["props"]).get(name)) for name in _names(top.get("props"))
    } or {
        name: {"location": room, "state": _LISTED_STATE}
        for room, entry in as_mapping(top.get("locations")).items()
        for name in _names(as_mapping(entry).get("props"))
    }
    is_listed = all(
        entry.keys() == {"location", "state"} and entry["state"] == _LISTED_STATE
        for entry in props.values()
    )
    aliases = {
        alias: name for name, entry in props.items() for alias in _names(entry.get("aliases"))
    }
    for alias, name in as_mapping(top.get("prop_aliases")).items():
        if isinstance(name, str) and name in props:
            aliases[alias] = name
    return World(
        {"location": {"current": None}, **top, "props": props},
        aliases,
        source=Source(Layout.ROOM_LISTS if is_listed else Layout.TOP_PROPS),
    )


def _from_lists(top: dict[str, Any]) -> World:
    def entries(key: str) -> dict[str, dict[str, Any]]:
        return {
            name: as_mapping(item) for item in as_list(top.get(key)) if (name := _name_of(item))
        }

    rooms, objects, people = entries("locations"), entries("objects"), entries("characters")
    names = {
        _name_of(entry["id"]): name for name, entry in (rooms | people).items() if "id" in entry
    }

    def named(value: Any) -> str | None:
        return names.get(text, text) if (text := _name_of(value)) else None

    def exits(room: dict[str, Any]) -> list[str | None]:
        ways = as_list(room.get("exits"))
        return [named(as_mapping(way).get("target", way)) for way in ways]

    state = {
        "location": {"current": None},
        "locations": {name: {"exits": exits(entry)} for name, entry in rooms.items()},
        "props": {
            name: {"location": named(entry.get("location") or entry.get("location_id"))}
            | ({"aliases": _names(entry["aliases"])} if entry.get("aliases") else {})
            for name, entry in objects.items()
        },
        "characters": {
            who: {
                "location": named(entry.get("location_id") or entry.get("location")),
                "holding": [
                    name for name, item in objects.items() if named(item.get("owner")) == who
                ],
            }
            for who, entry in people.items()
        },
    }
    aliases = {
        alias: name
        for name, entry in objects.items()
        for alias in _names(entry.get("aliases")) + _names(entry.get("id"))
        if alias != name
    }
    return World(state, aliases, names, source=Source(Layout.YAML, names_by_id=names))
