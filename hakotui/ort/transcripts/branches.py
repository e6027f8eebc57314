"""Exports keep every edit and regeneration. The conversation is the path to one leaf."""

from itertools import pairwise
from typing import Any

from hakotui.files.values import as_list, as_mapping
from hakotui.ort.transcripts.entries import fields_of
from hakotui.ort.transcripts.import_notes import ImportNotes

_OTHER_BRANCHES = "messages on other branches"


def shown_branch(chat: dict[str, Any], notes: ImportNotes) -> list[Any] | None:
    """The messages of a chat that is stored as a tree, in order; `None` for any other."""
    history = fields_of(chat.get("history"))
    if nodes := as_mapping(chat.get("mapping")):  # ChatGPT
        path = _path(nodes, chat.get("current_node"), "parent", notes)
        return [node["message"] for node in path if node.get("message")]
    if nodes := as_mapping(history.get("messages")):  # Open WebUI
        return _path(nodes, history.get("current_id"), "parent_id", notes)
    if entries := as_list(chat.get("chat_messages")):  # Claude
        nodes = {str(fields_of(entry).get("uuid")): entry for entry in entries}
        parents = (str(fields_of(entry).get("parent_message_uuid", "")) for entry in entries)
        if nodes.keys().isdisjoint(parents):
            return _without_replaced_replies(entries, notes)
        return _path(nodes, chat.get("current_leaf_message_uuid"), "parent_message_uuid", notes)
    return None


def _path(
    tree: dict[str, Any], leaf: Any, parent_key: str, notes: ImportNotes
) -> list[dict[str, Any]]:
    nodes = {key: fields_of(node) for key, node in tree.items()}
    if str(leaf) not in nodes:
        parents = {str(node.get(parent_key)) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        leaf = max(reversed(leaves), key=lambda key: _written_at(nodes[key]))
        if len(leaves) > 1:
            notes.remark(
                f"The export does not mark which of {len(leaves)} branches was shown; "
                "the newest is taken."
            )
    path, key = [], str(leaf)
    while node := nodes.pop(key, None):  # popping ends a cycle too
        path.append(node)
        key = str(node.get(parent_key))
    notes.leave_out(_OTHER_BRANCHES, len(nodes))
    return path[::-1]


def _written_at(node: dict[str, Any]) -> tuple[float, str]:
    when = fields_of(node.get("message")).get("create_time") or node.get("timestamp")
    return when if isinstance(when, int | float) else 0, str(node.get("created_at", ""))


def _without_replaced_replies(entries: list[Any], notes: ImportNotes) -> list[Any]:
    """Claude's older exports have no tree: a regenerated reply follows the one it replaced."""
    senders = [fields_of(entry).get("sender") for entry in entries]
    replaced = {
        index for index, pair in enumerate(pairwise(senders)) if pair == ("assistant", "assistant")
    }
    if replaced:
        notes.leave_out(_OTHER_BRANCHES, len(replaced))
        notes.remark("The export does not mark which branch was shown; the newest reply is taken.")
    return [entry for index, entry in enumerate(entries) if index not in replaced]
