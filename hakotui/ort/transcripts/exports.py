"""Finding the conversations in a JSON document: a list of messages, or a product's export."""

from collections.abc import Iterator
from typing import Any

from hakotui.ort.transcripts.branches import shown_branch
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.entries import (
    fields_of,
    is_message,
    read_entries,
    with_user_parts_joined,
)
from hakotui.ort.transcripts.import_notes import ImportNotes
from hakotui.ort.transcripts.roles import Roles
from hakotui.ort.transcripts.speech import spoken_messages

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


def parse_export(document: Any, roles: Roles) -> Iterator[Conversation]:
    if isinstance(document, list) and not any(map(is_message, document)):
        for item in document:
            yield from parse_export(item, roles)
        return
    notes = ImportNotes()
    outer = {"messages": document} if isinstance(document, list) else fields_of(document)
    chat = outer | fields_of(outer.get("chat")) | fields_of(outer.get("chunked_prompt"))
    entries = shown_branch(chat, notes)
    if entries is None:
        entries = next((chat[key] for key in _LISTS if isinstance(chat.get(key), list)), [])
        if not any(map(is_message, entries)):
            yield from parse_export(entries, roles)
            return
    messages = read_entries(entries, roles, notes)
    if "chunks" in chat:
        messages = with_user_parts_joined(messages)
    if any(fields_of(chat.get("system_instruction")).values()):
        notes.leave_out("system instructions")
    spoken = spoken_messages(messages, notes)
    title = (
        chat.get("title")
        or chat.get("name")
        or fields_of(next(iter(entries), None)).get("character_name")
        or ""
    )
    identity = outer.get("id") or outer.get("uuid") or outer.get("conversation_id")
    model = _model(chat, entries)
    yield Conversation(
        spoken, str(title), model, str(identity) if identity else None, notes.sentences()
    )


def _model(chat: dict[str, Any], entries: list[Any]) -> str | None:
    """The one named last, since a chat can change models."""
    names = [chat.get("model"), chat.get("default_model_slug")]
    names.append(fields_of(chat.get("run_settings")).get("model"))
    for entry in map(fields_of, entries):
        about = fields_of(entry.get("metadata")) | fields_of(entry.get("extra"))
        names += [entry.get("model"), about.get("model"), about.get("model_slug")]
    return next((name for name in reversed(names) if name and isinstance(name, str)), None)
