"""JSON conversations: role/content lists, and ChatGPT, Claude and Open WebUI exports."""

from collections.abc import Iterator
from typing import Any

from hakotui.errors import InputError
from hakotui.files.values import as_list, as_mapping, field_name
from hakotui.ort.transcripts.conversation import Conversation, Message, Roles, role_of, tidy

_LISTS = ("messages", "conversations", "conversation", "history", "turns", "chats")
_SPEAKER = ("role", "sender", "from", "speaker", "author")
_CONTENT = ("content", "text", "value", "parts", "message")
_SPOKEN = (None, "text", "multimodal_text", "input_text", "output_text", "audio_transcription")
_UNSPOKEN = ("reasoning", "function_call", "function_call_output", "tool_use", "tool_result")


def parse_export(document: Any, roles: Roles) -> list[Conversation]:
    return [each for each in _conversations(document, roles) if each.messages]


def _fields(value: Any) -> dict[str, Any]:
    return {field_name(key): item for key, item in as_mapping(value).items()}


def _conversations(document: Any, roles: Roles) -> Iterator[Conversation]:
    if isinstance(document, list):
        if any(map(_is_message, document)):
            yield Conversation(_messages(document, roles))
        else:
            for item in document:
                yield from _conversations(item, roles)
        return
    outer = _fields(document)
    chat = outer | _fields(outer.get("chat"))
    entries = _active_branch(chat)
    if entries is None:
        lists = (chat[key] for key in _LISTS if isinstance(chat.get(key), list))
        entries = next(lists, [])
        if not any(map(_is_message, entries)):
            yield from _conversations(entries, roles)
            return
    title = chat.get("title") or chat.get("name") or ""
    identity = outer.get("id") or outer.get("uuid") or outer.get("conversation_id")
    model = _model(chat, entries)
    yield Conversation(_messages(entries, roles), str(title), model, identity and str(identity))


def _active_branch(chat: dict[str, Any]) -> list[Any] | None:
    """Exports keep every edit and regeneration; the conversation is the path to one leaf."""
    history = _fields(chat.get("history"))
    if nodes := as_mapping(chat.get("mapping")):  # ChatGPT
        path = _path(nodes, chat.get("current_node"), "parent")
        return [node["message"] for node in path if node.get("message")]
    if nodes := as_mapping(history.get("messages")):  # Open WebUI
        return _path(nodes, history.get("current_id"), "parent_id")
    if entries := as_list(chat.get("chat_messages")):  # Claude
        nodes = {str(_fields(entry).get("uuid")): entry for entry in entries}
        if not any(
            str(_fields(entry).get("parent_message_uuid", "")) in nodes for entry in entries
        ):
            return entries
        return _path(nodes, chat.get("current_leaf_message_uuid"), "parent_message_uuid")
    return None


def _path(tree: dict[str, Any], leaf: Any, parent_key: str) -> list[dict[str, Any]]:
    nodes = {key: _fields(node) for key, node in tree.items()}
    if str(leaf) not in nodes:
        parents = {str(node.get(parent_key)) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        leaf = max(reversed(leaves), key=lambda key: _written_at(nodes[key]))
    path, key = [], str(leaf)
    while node := nodes.pop(key, None):  # popping ends a cycle too
        path.append(node)
        key = str(node.get(parent_key))
    return path[::-1]


def _written_at(node: dict[str, Any]) -> tuple[float, str]:
    when = _fields(node.get("message")).get("create_time") or node.get("timestamp")
    return when if isinstance(when, int | float) else 0, str(node.get("created_at", ""))


def _model(chat: dict[str, Any], entries: list[Any]) -> str | None:
    names = [chat.get("model"), chat.get("default_model_slug")]
    for entry in map(_fields, entries):
        names += [entry.get("model"), _fields(entry.get("metadata")).get("model_slug")]
    return next((name for name in reversed(names) if name and isinstance(name, str)), None)


def _unwrapped(entry: Any) -> dict[str, Any]:
    fields = _fields(entry)
    return _fields(fields.get("message")) or fields


def _speaker(fields: dict[str, Any]) -> str | None:
    found = next((fields[key] for key in _SPEAKER if fields.get(key)), None)
    name = _fields(found).get("role", found)
    return name if isinstance(name, str) else None


def _is_message(entry: Any) -> bool:
    fields = _unwrapped(entry)
    return bool(_speaker(fields)) and any(key in fields for key in _CONTENT)


def _messages(entries: list[Any], roles: Roles) -> tuple[Message, ...]:
    messages = []
    for number, fields in enumerate(map(_unwrapped, entries), 1):
        name = _speaker(fields)
        contents = [fields[key] for key in _CONTENT if fields.get(key) not in (None, "", [])]
        if _is_hidden(fields) or not (name or contents):
            continue
        if not name:
            raise InputError(f"message {number} has no role; add user or assistant")
        role = role_of(name, roles)
        if role is None:
            mend = f"map it, as in --role {name[:40]}=assistant"
            raise InputError(f"message {number} has the unknown role {name[:40]}; {mend}")
        has_no_field = not any(key in fields for key in (*_CONTENT, "tool_calls", "function_call"))
        if has_no_field and role != "skip":
            raise InputError(f"message {number} has no content; add it or remove the message")
        messages.append(Message(role, _text(contents[0]) if contents else ""))
    return tidy(messages)


def _is_hidden(fields: dict[str, Any]) -> bool:
    metadata = _fields(fields.get("metadata"))
    return bool(
        metadata.get("is_visually_hidden_from_conversation")
        or fields.get("recipient") not in (None, "all")
        or fields.get("channel") in ("analysis", "commentary")
        or fields.get("type") in _UNSPOKEN
    )


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        is_spoken = content.get("content_type", content.get("type")) in _SPOKEN
        inner = content.get("parts", content.get("text"))
        return _text(inner) if is_spoken and not content.get("thought") else ""
    return "" if content is None else str(content).replace("\r\n", "\n")
