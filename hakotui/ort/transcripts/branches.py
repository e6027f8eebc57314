"""The messages that a user kept, out of a chat that also stores regenerations and edits."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

from hakotui.base.messages import msg
from hakotui.base.values import as_list, as_mapping, field_name
from hakotui.ort.transcripts.conversation import ImportNotes

Fields = dict[str, Any]
OTHER_BRANCHES = msg("messages on other branches")
_IDS = ("uuid", "message_id", "msg_id", "node_id", "id")
_PARENT = re.compile(r"parent(?:_message|_msg|_node)?(?:_id|_uuid)?")
_SHOWN = re.compile(r"(?:curr|current|active)(?:_leaf|_node|_message)*(?:_id|_uuid)?")
_TIMES = ("create_time", "timestamp", "created_at", "inserted_at")
_plain_key = lru_cache(maxsize=1024)(field_name)  # an export repeats a few keys a million times


def fields_of(value: Any) -> Fields:
    """An object's fields under snake_case keys; nothing for any other value."""
    return {_plain_key(key): item for key, item in as_mapping(value).items()}


def selected_version(entry: Fields) -> Fields:
    """Of a message that holds all its versions; the last, if it does not say which is shown."""
    versions = as_list(entry.get("versions"))
    if not versions or "currently_selected" not in entry:
        return entry
    index = entry["currently_selected"]
    is_marked = isinstance(index, int) and 0 <= index < len(versions)
    return entry | fields_of(versions[index if is_marked else -1])


def keyed_branch(chat: Fields, notes: ImportNotes) -> list[Any] | None:
    """Of a chat that stores its messages by id; `None` for any other."""
    history = fields_of(chat.get("history"))
    tree = as_mapping(chat.get("mapping")) or as_mapping(history.get("messages"))
    if not tree:
        return None
    nodes = {key: fields_of(node) for key, node in tree.items()}
    parents = {key: _parent_of(node) for key, node in nodes.items()}
    path = _path(nodes, parents, _shown_id(chat), notes)
    return [node["message"] for node in path if node.get("message")] if "mapping" in chat else path


def unnested(entries: list[Any]) -> list[Any]:
    """Messages that hold their answers as `children`, as a list with parent links."""
    if not any(as_mapping(child) for entry in entries for child in _children(entry)):
        return entries
    flat: list[Any] = []
    waiting: list[tuple[Any, int | None]] = [(entry, None) for entry in reversed(entries)]
    while waiting:
        entry, parent = waiting.pop()
        waiting += [(child, len(flat)) for child in reversed(_children(entry))]
        own = {key: item for key, item in fields_of(entry).items() if not _PARENT.fullmatch(key)}
        flat.append(own | {"node_id": f"#{len(flat)}", "parent": f"#{parent}"})
    return flat


def linked_branch(
    entries: list[Any], is_users: list[bool], chat: Fields, notes: ImportNotes
) -> list[Any] | None:
    """Of a list whose messages name their parents; `None` if they do not."""
    nodes = list(map(fields_of, entries))
    links = list(map(_parent_of, nodes))
    id_key = max(_IDS, key=lambda key: len(_ids(nodes, key).keys() & links))
    places = _ids(nodes, id_key)
    if places.keys().isdisjoint(links):
        return None
    # Where only replies are linked, a message of the user follows the one before it. So does one
    # whose parent was deleted. One that has the first message's parent is an edit of that.
    is_tree = any(is_user and link in places for is_user, link in zip(is_users, links, strict=True))
    is_tree |= links[0] is not None and links[0] not in places  # a root with an id of its own
    parents: dict[str, str | None] = {}
    for place, link in enumerate(links):
        if link in places:
            parents[str(place)] = str(places[link])
        elif place and not (is_tree and is_users[place] and link == links[0]):
            parents[str(place)] = str(place - 1)
    by_place = {str(place): node for place, node in enumerate(nodes)}
    shown = (_ids(nodes, key).get(_shown_id(chat)) for key in (id_key, *_IDS))
    return _path(by_place, parents, next((str(n) for n in shown if n is not None), None), notes)


def without_replaced_replies(entries: list[Any], notes: ImportNotes) -> list[Any]:
    """Claude's older exports have no tree: a regenerated reply follows the one it replaced."""
    senders = [fields_of(entry).get("sender") for entry in entries]
    replaced = {
        index for index, pair in enumerate(pairwise(senders)) if pair == ("assistant", "assistant")
    }
    if replaced:
        notes.leave_out(OTHER_BRANCHES, len(replaced))
        notes.remark(
            msg("The export does not mark which branch was shown; the newest reply is taken.")
        )
    return [entry for index, entry in enumerate(entries) if index not in replaced]


def _children(entry: Any) -> list[Any]:
    return as_list(as_mapping(entry).get("children"))


def _ids(nodes: list[Fields], key: str) -> dict[str | None, int]:
    """Each message's place by its id under this key; nothing if two have the same."""
    found = [(str(node[key]), n) for n, node in enumerate(nodes) if node.get(key) is not None]
    places: dict[str | None, int] = dict(found)
    return places if len(places) == len(found) else {}


def _parent_of(node: Fields) -> str | None:
    return _id_under(_PARENT, node, "parent") or _id_under(
        _PARENT, fields_of(node.get("metadata")), "parent"
    )


def _shown_id(chat: Fields) -> str | None:
    """A chat names its last message itself, or in an object that describes it."""
    holders = (chat, *(fields_of(chat.get(key)) for key in ("history", "conv", "chat_session")))
    return next(
        filter(None, (_id_under(_SHOWN, holder, ("cur", "active")) for holder in holders)), None
    )


def _id_under(keys: re.Pattern[str], fields: Fields, start: str | tuple[str, ...]) -> str | None:
    found = (item for key, item in fields.items() if key.startswith(start) and keys.fullmatch(key))
    return next((str(item) for item in found if type(item) in (str, int)), None)


def _path(
    nodes: dict[str, Fields], parents: dict[str, str | None], leaf: str | None, notes: ImportNotes
) -> list[Fields]:
    if leaf not in nodes:
        inner = set(parents.values())
        leaves = [key for key in nodes if key not in inner] or list(nodes)
        leaf = max(reversed(leaves), key=lambda key: _written_at(nodes[key]))
        if len(leaves) > 1:
            notes.remark(
                msg(
                    "The export does not mark which of {count} branches was shown; "
                    "the newest is taken.",
                    count=len(leaves),
                )
            )
    path: list[Fields] = []
    key: str | None = leaf
    while key is not None and (node := nodes.pop(key, None)):  # popping ends a cycle too
        path.append(node)
        key = parents.get(key)
    notes.leave_out(OTHER_BRANCHES, len(nodes))
    return path[::-1]


def _written_at(node: Fields) -> tuple[float, str]:
    fields = node | fields_of(node.get("message"))
    when = next((fields[key] for key in _TIMES if fields.get(key)), "")
    return (when, "") if isinstance(when, int | float) else (0, str(when))
