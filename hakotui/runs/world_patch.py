"""Applying a turn's `world_delta`, a JSON Patch, without changing or deeply copying the world."""

from copy import copy
from typing import Any

from hakotui.files.values import as_mapping

_MOST_COPIES = 8  # each `copy` operation can double the world


def patched(state: dict[str, Any], delta: list[dict[str, Any]]) -> dict[str, Any]:
    """The state after `delta`, sharing with `state` every part that the patch leaves alone.

    Raises `ValueError` if the patch does not fit.
    """
    import jsonpatch
    import jsonpointer

    if sum(step.get("op") == "copy" for step in delta) > _MOST_COPIES:
        raise ValueError("too many copy operations")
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
