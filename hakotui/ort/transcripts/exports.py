"""The conversations in a JSON document, each along the branch that its user kept."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_list, as_mapping, field_name
from hakotui.ort.transcripts.conversation import (
    REASONING,
    TOOL_USE,
    Conversation,
    ImportNotes,
    Message,
    Roles,
    UnknownSpeakers,
    guessed_roles,
    role_of,
)
from hakotui.ort.transcripts.speech import speech_of, spoken_messages

_SPEAKER = ("role", "sender", "from", "speaker", "author")
_CONTENT = ("content", "text", "value", "parts", "message", "mes", "say", "output")
_SPOKEN = (
    None,
    "text",
    "multimodal_text",
    "input_text",
    "output_text",
    "audio_transcription",
    "message",
)
_THOUGHTS = (
    "reasoning",
    "thinking",
    "redacted_thinking",
    "thoughts",
    "reasoning_recap",
    "reasoning_content",
)
_TOOL_CALLS = ("function_call", "function_call_output", "tool_use", "tool_result", "tool_calls")
_FILES = (
    "attachments",
    "files",
    "images",
    "drive_image",
    "drive_document",
    "drive_audio",
    "drive_video",
    "inline_image",
    "inline_file",
    "youtube_video",
)
_MEDIA_WORDS = ("image", "audio", "video", "file", "document")
ATTACHMENT = "[attachment]"
_plain_key = lru_cache(maxsize=1024)(field_name)  # an export repeats a few keys a million times
_OTHER_BRANCHES = msg("messages on other branches")
_LISTS = (
    "messages",
    "conversations",
    "conversation",
    "history",
    "turns",
    "chats",
    "chunks",
    "contents",
)


def is_message(entry: Any) -> bool:
    fields = _unwrapped(entry)
    return bool(_speaker(fields)) and any(key in fields for key in (*_CONTENT, *_FILES))


def parse_export(document: Any, roles: Roles) -> Iterator[Conversation]:
    if isinstance(document, list) and not any(map(is_message, document)):
        for item in document:
            yield from parse_export(item, roles)
        return
    notes = ImportNotes()
    outer = {"messages": document} if isinstance(document, list) else _fields_of(document)
    chat = outer | _fields_of(outer.get("chat")) | _fields_of(outer.get("chunked_prompt"))
    entries = _shown_branch(chat, notes)
    if entries is None:
        entries = next((chat[key] for key in _LISTS if isinstance(chat.get(key), list)), [])
        if not any(map(is_message, entries)):
            yield from parse_export(entries, roles)
            return
    messages = _read_entries(entries, roles, notes)
    if "chunks" in chat:
        messages = _with_user_parts_joined(messages)
    if any(_fields_of(chat.get("system_instruction")).values()):
        notes.leave_out(msg("system instructions"))
    spoken = spoken_messages(messages, notes)
    title = (
        chat.get("title")
        or chat.get("name")
        or _fields_of(next(iter(entries), None)).get("character_name")
        or ""
    )
    identity = outer.get("id") or outer.get("uuid") or outer.get("conversation_id")
    model = _model(chat, entries)
    yield Conversation(
        spoken, str(title), model, str(identity) if identity else None, notes.sentences()
    )


def _fields_of(value: Any) -> dict[str, Any]:
    """An object's fields under snake_case keys; nothing for any other value."""
    return {_plain_key(key): item for key, item in as_mapping(value).items()}


def _read_entries(entries: list[Any], roles: Roles, notes: ImportNotes) -> Iterator[Message]:
    """Raises an `InputError` for an entry that may have been said but cannot be read."""
    unwrapped = list(map(_unwrapped, entries))
    for number, fields in enumerate(unwrapped, 1):
        name = _speaker(fields)
        if hidden := _why_hidden(fields):
            notes.leave_out(hidden)
            if name and role_of(name, roles) == "assistant" and not fields.get("is_system"):
                yield Message("assistant", "")
        elif name:
            role = role_of(name, roles)
            if role is None:
                names = [each for each in map(_speaker, unwrapped) if each]
                problem = msg(
                    "message {number} has the unknown role {role}", number=number, role=name[:40]
                )
                raise UnknownSpeakers(problem, guessed_roles(names, roles))
            if role != "skip" and fields.keys().isdisjoint((*_CONTENT, *_FILES, *_TOOL_CALLS)):
                raise InputError(
                    msg(
                        "message {number} has no content; add it or remove the message",
                        number=number,
                    )
                )
            yield Message(role, _message_text(fields, role, notes))
        elif any(fields.get(key) for key in _CONTENT):
            raise InputError(
                msg("message {number} has no role; add user or assistant", number=number)
            )


def _with_user_parts_joined(messages: Iterator[Message]) -> Iterator[Message]:
    """AI Studio saves a message and each of its attachments as entries of their own."""
    last: Message | None = None
    for message in messages:
        if last and last.role == message.role == "user":
            last = replace(last, text=_joined([last.text, message.text]))
            continue
        if last:
            yield last
        last = message
    if last:
        yield last


def _unwrapped(entry: Any) -> dict[str, Any]:
    fields = _fields_of(entry)
    return _fields_of(fields.get("message")) or fields


def _speaker(fields: dict[str, Any]) -> str | None:
    if "mes" in fields and "is_user" in fields:  # SillyTavern, whose names are the characters'
        return "user" if fields["is_user"] else "assistant"
    found = next((fields[key] for key in _SPEAKER if fields.get(key)), None)
    name = _fields_of(found).get("role", found)
    return name if isinstance(name, str) else None


def _why_hidden(fields: dict[str, Any]) -> Words | None:
    kind = fields.get("type")
    if fields.get("is_thought") or fields.get("channel") == "analysis" or kind in _THOUGHTS:
        return REASONING
    is_for_a_tool = fields.get("recipient") not in (None, "all") or kind in _TOOL_CALLS
    is_unseen = _fields_of(fields.get("metadata")).get("is_visually_hidden_from_conversation")
    if (
        is_for_a_tool
        or is_unseen
        or fields.get("is_system")
        or fields.get("channel") == "commentary"
    ):
        return TOOL_USE
    return None


def _message_text(fields: dict[str, Any], role: str, notes: ImportNotes) -> str:
    extra = _fields_of(fields.get("extra"))
    notes.leave_out(REASONING, any(fields.get(key) or extra.get(key) for key in _THOUGHTS))
    notes.leave_out(
        msg("replies that were swiped away"), max(len(as_list(fields.get("swipes"))) - 1, 0)
    )
    contents = [fields[key] for key in _CONTENT if fields.get(key) not in (None, "", [])]
    text = _text(contents[0], role, notes) if contents else ""
    # Open WebUI may keep only the reasoning in `content`, and the speech in `output`.
    has_output = role == "assistant" and len(contents) > 1 and fields.get("output")
    if has_output and not speech_of(text, ImportNotes()):
        text = _text(fields["output"], role, notes) or text
    if role != "user":
        return text
    return "\n\n".join(filter(None, [text, *_attached(fields, notes, has_text=bool(text.strip()))]))


def _attached(fields: dict[str, Any], notes: ImportNotes, *, has_text: bool) -> list[str]:
    """The model read an attachment's text, so a cue in it is a cue."""
    kept = [fields[key] for key in _FILES if fields.get(key)]
    files = [file for each in kept for file in as_list(each) or [each]]
    texts = [str(text) for file in files if (text := _fields_of(file).get("extracted_content"))]
    if texts:
        notes.remark(msg("The text of an attachment is read as part of the user's message."))
    notes.leave_out(msg("attachments with no text"), len(files) - len(texts))
    return [ATTACHMENT] if files and not (texts or has_text) else texts


def _joined(parts: list[str]) -> str:
    """The mark of an attachment is needed only where there is nothing else."""
    return "\n\n".join([part for part in parts if part != ATTACHMENT] or parts[:1])


def _text(content: Any, role: str, notes: ImportNotes) -> str:
    if isinstance(content, list):
        return _joined([text for part in content if (text := _text(part, role, notes))])
    if not isinstance(content, dict):
        return "" if content is None else str(content).replace("\r\n", "\n")
    kind = content.get("content_type", content.get("type"))
    inner = next((content[key] for key in ("parts", "text", "content") if key in content), None)
    if kind in _THOUGHTS or content.get("thought"):
        notes.leave_out(REASONING)
    elif kind in _SPOKEN and inner is not None:
        return _text(inner, role, notes)
    elif any(word in str(kind or list(content)).lower() for word in (*_MEDIA_WORDS, "inline")):
        notes.leave_out(msg("attachments with no text"))
        return ATTACHMENT if role == "user" else ""
    else:
        notes.leave_out(
            TOOL_USE
            if kind in (None, *_TOOL_CALLS)
            else msg("parts of type {kind}", kind=str(kind)[:30])
        )
    return ""


def _shown_branch(chat: dict[str, Any], notes: ImportNotes) -> list[Any] | None:
    """The messages of a chat that is stored as a tree, in order; `None` for any other."""
    history = _fields_of(chat.get("history"))
    if nodes := as_mapping(chat.get("mapping")):  # ChatGPT
        path = _path(nodes, chat.get("current_node"), "parent", notes)
        return [node["message"] for node in path if node.get("message")]
    if nodes := as_mapping(history.get("messages")):  # Open WebUI
        return _path(nodes, history.get("current_id"), "parent_id", notes)
    if entries := as_list(chat.get("chat_messages")):  # Claude
        nodes = {str(_fields_of(entry).get("uuid")): entry for entry in entries}
        parents = (str(_fields_of(entry).get("parent_message_uuid", "")) for entry in entries)
        if nodes.keys().isdisjoint(parents):
            return _without_replaced_replies(entries, notes)
        return _path(nodes, chat.get("current_leaf_message_uuid"), "parent_message_uuid", notes)
    return None


def _path(
    tree: dict[str, Any], leaf: Any, parent_key: str, notes: ImportNotes
) -> list[dict[str, Any]]:
    nodes = {key: _fields_of(node) for key, node in tree.items()}
    if str(leaf) not in nodes:
        parents = {str(node.get(parent_key)) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        leaf = max(reversed(leaves), key=lambda key: _written_at(nodes[key]))
        if len(leaves) > 1:
            notes.remark(
                msg(
                    "The export does not mark which of {count} branches was shown; "
                    "the newest is taken.",
                    count=len(leaves),
                )
            )
    path, key = [], str(leaf)
    while node := nodes.pop(key, None):  # popping ends a cycle too
        path.append(node)
        key = str(node.get(parent_key))
    notes.leave_out(_OTHER_BRANCHES, len(nodes))
    return path[::-1]


def _written_at(node: dict[str, Any]) -> tuple[float, str]:
    when = _fields_of(node.get("message")).get("create_time") or node.get("timestamp")
    return when if isinstance(when, int | float) else 0, str(node.get("created_at", ""))


def _without_replaced_replies(entries: list[Any], notes: ImportNotes) -> list[Any]:
    """Claude's older exports have no tree: a regenerated reply follows the one it replaced."""
    senders = [_fields_of(entry).get("sender") for entry in entries]
    replaced = {
        index for index, pair in enumerate(pairwise(senders)) if pair == ("assistant", "assistant")
    }
    if replaced:
        notes.leave_out(_OTHER_BRANCHES, len(replaced))
        notes.remark(
            msg("The export does not mark which branch was shown; the newest reply is taken.")
        )
    return [entry for index, entry in enumerate(entries) if index not in replaced]


def _model(chat: dict[str, Any], entries: list[Any]) -> str | None:
    """The one named last, since a chat can change models."""
    names = [chat.get("model"), chat.get("default_model_slug")]
    names.append(_fields_of(chat.get("run_settings")).get("model"))
    for entry in map(_fields_of, entries):
        about = _fields_of(entry.get("metadata")) | _fields_of(entry.get("extra"))
        names += [entry.get("model"), about.get("model"), about.get("model_slug")]
    return next((name for name in reversed(names) if name and isinstance(name, str)), None)
