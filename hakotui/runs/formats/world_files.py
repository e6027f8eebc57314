"""Reading worlds: canonical, scenario JSON with its registry, and `scenario.yaml`."""

from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.base.values import as_list, as_mapping
from hakotui.base.yaml_text import read_yaml
from hakotui.runs.world import World

_YAML = (".yaml", ".yml")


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
    for path in sorted([*folder.glob("*"), *folder.glob("*/scenario.y*ml")]):
        if path.suffix.lower() not in (".json", *_YAML) or path.stem == "registry":
            continue
        document = _read_document(path)
        if isinstance(document, dict) and (world := world_from(document)):
            by_path[path] = world
            named = (_name_of(document.get(key)) for key in ("scenario_id", "id", "name"))
            for name in filter(None, named):
                worlds.setdefault(name, world)
            worlds[path.absolute().parent.name if path.stem == "scenario" else path.stem] = world
    for registry in folder.glob("registry.y*ml"):
        for entry in map(as_mapping, as_list(as_mapping(read_yaml(registry)).get("scenarios"))):
            path = folder / _name_of(entry.get("path"))
            if path.is_file():
                worlds[_name_of(entry.get("scenario_id"))] = by_path.get(path) or read_world(path)
    if not worlds:
        raise InputError(msg("holds no scenario JSON or scenario.yaml"), folder)
    return worlds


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
    """Canonical worlds list objects at the top; scenario files list them room by room."""
    props: dict[str, Any] = {}
    for room, entry in as_mapping(top.get("locations")).items():
        entry = as_mapping(entry)
        names = _names(entry.get("props")) + _names(entry.get("hidden_objects"))
        for container, contents in as_mapping(entry.get("containers")).items():
            names += [container, *_names(as_list(contents))]
        props |= {name: {"location": room} for name in names}
    for name in _names(top.get("props")):
        props[name] = props.get(name, {}) | as_mapping(as_mapping(top["props"]).get(name))
    aliases = {
        alias: name for name, entry in props.items() for alias in _names(entry.get("aliases"))
    }
    for alias, name in as_mapping(top.get("prop_aliases")).items():
        if isinstance(name, str) and name in props:
            aliases[alias] = name
    return World({"location": {"current": None}, **top, "props": props}, aliases)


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
    return World(state, aliases, names)
