"""The conversations in a JSON document, each along the branch that its user kept."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_list
from hakotui.ort.transcripts.branches import (
    OTHER_BRANCHES,
    fields_of,
    keyed_branch,
    linked_branch,
    selected_version,
    unnested,
    without_replaced_replies,
)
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
_CONTENT = (
    "content",
    "text",
    "value",
    "parts",
    "message",
    "mes",
    "say",
    "output",
    "steps",
    "fragments",
)
_IS_USERS = ("is_user", "is_created_by_user")
_SPOKEN = (
    None,
    "text",
    "multimodal_text",
    "input_text",
    "output_text",
    "audio_transcription",
    "message",
    "contentblock",
    "request",
    "response",
)
_THOUGHTS = (
    "reasoning",
    "thinking",
    "redacted_thinking",
    "thoughts",
    "reasoning_recap",
    "reasoning_content",
    "reasoning_text",
    "think",
    "thought",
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
_ENDS_A_SENTENCE = tuple(".!?:。！？：\n")
_LISTS = (
    "chat_messages",
    "messages",
    "messages_tree",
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
    outer = {"messages": document} if isinstance(document, list) else fields_of(document)
    chat = outer | fields_of(outer.get("chat")) | fields_of(outer.get("chunked_prompt"))
    entries = keyed_branch(chat, notes)
    if entries is None:
        entries = next((chat[key] for key in _LISTS if isinstance(chat.get(key), list)), [])
        if not any(map(is_message, entries)):
            yield from parse_export(entries, roles)
            return
        entries = _kept_entries(entries, chat, roles, notes)
    messages = _read_entries(entries, roles, notes)
    if "chunks" in chat:
        messages = _with_user_parts_joined(messages)
    if any(fields_of(chat.get("system_instruction")).values()):
        notes.leave_out(msg("system instructions"))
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


def _kept_entries(
    entries: list[Any], chat: dict[str, Any], roles: Roles, notes: ImportNotes
) -> list[Any]:
    entries = unnested(entries)
    names = (_speaker(_unwrapped(entry)) for entry in entries)
    is_users = [role_of(name or "", roles) == "user" for name in names]
    if (branch := linked_branch(entries, is_users, chat, notes)) is not None:
        return branch
    return without_replaced_replies(entries, notes) if "chat_messages" in chat else entries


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
    fields = fields_of(entry)
    return fields_of(fields.get("message")) or selected_version(fields)


def _speaker(fields: dict[str, Any]) -> str | None:
    for key in _IS_USERS:  # the name beside it is a character's or a model's
        if key in fields and "role" not in fields:
            return "user" if fields[key] else "assistant"
    found = next((fields[key] for key in _SPEAKER if fields.get(key)), None)
    name = fields_of(found).get("role", found)
    if isinstance(name, str):
        return name
    if "fragments" in fields:  # only the types of its parts say whose it is
        kinds = [_kind_of(fields_of(part)) for part in as_list(fields["fragments"])]
        is_users = "request" in kinds or "file" in kinds or fields.get("files")
        return "user" if is_users else "assistant"
    return kind if (kind := _kind_of(fields)) in ("user", "human", "assistant", "ai") else None


def _kind_of(part: dict[str, Any]) -> str | None:
    kind = part.get("content_type", part.get("type"))
    return None if kind is None else str(kind).lower()


def _why_hidden(fields: dict[str, Any]) -> Words | None:
    kind = fields.get("type")
    if fields.get("is_thought") or fields.get("channel") == "analysis" or kind in _THOUGHTS:
        return REASONING
    is_for_a_tool = fields.get("recipient") not in (None, "all") or kind in _TOOL_CALLS
    is_unseen = fields_of(fields.get("metadata")).get("is_visually_hidden_from_conversation")
    if (
        is_for_a_tool
        or is_unseen
        or fields.get("is_system")
        or fields.get("channel") == "commentary"
    ):
        return TOOL_USE
    return None


def _message_text(fields: dict[str, Any], role: str, notes: ImportNotes) -> str:
    extra = fields_of(fields.get("extra"))
    notes.leave_out(REASONING, any(fields.get(key) or extra.get(key) for key in _THOUGHTS))
    notes.leave_out(
        msg("replies that were swiped away"), max(len(as_list(fields.get("swipes"))) - 1, 0)
    )
    notes.leave_out(OTHER_BRANCHES, max(len(as_list(fields.get("versions"))) - 1, 0))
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
    texts = [str(text) for file in files if (text := fields_of(file).get("extracted_content"))]
    if texts:
        notes.remark(msg("The text of an attachment is read as part of the user's message."))
    notes.leave_out(msg("attachments with no text"), len(files) - len(texts))
    return [ATTACHMENT] if files and not (texts or has_text) else texts


def _joined(parts: list[str]) -> str:
    """The mark of an attachment is needed only where there is nothing else."""
    return "\n\n".join([part for part in parts if part != ATTACHMENT] or parts[:1])


def _with_sentences_rejoined(parts: list[str]) -> list[str]:
    """A stream, or a citation, breaks a reply into parts in the middle of a sentence."""
    runs: list[list[str]] = []
    for part in parts:
        last = runs[-1][-1] if runs else "\n"
        starts_anew = last.endswith(_ENDS_A_SENTENCE) or (part[0].isupper() and last[-1] != " ")
        if starts_anew:
            runs.append([])
        runs[-1].append(part)
    return ["".join(run) for run in runs]


def _text(content: Any, role: str, notes: ImportNotes) -> str:
    if isinstance(content, list):
        parts = [text for part in content if (text := _text(part, role, notes))]
        return _joined(parts if role == "user" else _with_sentences_rejoined(parts))
    if not isinstance(content, dict):
        return "" if content is None else str(content).replace("\r\n", "\n")
    kind, style = _kind_of(content), _kind_of(fields_of(content.get("style")))
    inner = next(
        (content[key] for key in ("parts", "text", "content", "value") if key in content), None
    )
    if kind in _THOUGHTS or style in _THOUGHTS or content.get("thought"):
        notes.leave_out(REASONING)
    elif kind in _SPOKEN and inner is not None:
        return _text(inner, role, notes)
    elif any(word in str(kind or list(content)).lower() for word in (*_MEDIA_WORDS, "inline")):
        notes.leave_out(msg("attachments with no text"))
        caption = fields_of(content.get("text")).get("value")  # what was typed with it
        return str(caption or ATTACHMENT) if role == "user" else ""
    else:
        notes.leave_out(
            TOOL_USE
            if kind in (None, *_TOOL_CALLS)
            else msg("parts of type {kind}", kind=str(kind)[:30])
        )
    return ""


def _model(chat: dict[str, Any], entries: list[Any]) -> str | None:
    """The one named last, since a chat can change models."""
    names = [chat.get("model"), chat.get("default_model_slug")]
    names += [fields_of(chat.get(key)).get("model") for key in ("run_settings", "options")]
    names.append(fields_of(chat.get("last_used_model")).get("identifier"))
    for entry in map(_unwrapped, entries):
        names.append(fields_of(entry.get("sender_info")).get("sender_name"))
        about = fields_of(entry.get("metadata")) | fields_of(entry.get("extra"))
        names += [entry.get("model"), about.get("model"), about.get("model_slug")]
    return next((name for name in reversed(names) if name and isinstance(name, str)), None)
