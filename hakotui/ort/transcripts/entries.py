"""The messages of a JSON conversation, under the keys that each product gives them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hakotui.errors import InputError
from hakotui.files.values import as_list, as_mapping, field_name
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.transcripts.import_notes import REASONING, TOOL_USE, ImportNotes
from hakotui.ort.transcripts.roles import Roles, UnknownSpeakers, guessed_roles, role_of
from hakotui.ort.transcripts.speech import speech_of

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


def fields_of(value: Any) -> dict[str, Any]:
    """An object's fields under snake_case keys; nothing for any other value."""
    return {_plain_key(key): item for key, item in as_mapping(value).items()}


def is_message(entry: Any) -> bool:
    fields = _unwrapped(entry)
    return bool(_speaker(fields)) and any(key in fields for key in (*_CONTENT, *_FILES))


def read_entries(entries: list[Any], roles: Roles, notes: ImportNotes) -> Iterator[Message]:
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
                problem = f"message {number} has the unknown role {name[:40]}"
                raise UnknownSpeakers(problem, guessed_roles(names, roles))
            if role != "skip" and fields.keys().isdisjoint((*_CONTENT, *_FILES, *_TOOL_CALLS)):
                raise InputError(f"message {number} has no content; add it or remove the message")
            yield Message(role, _message_text(fields, role, notes))
        elif any(fields.get(key) for key in _CONTENT):
            raise InputError(f"message {number} has no role; add user or assistant")


def with_user_parts_joined(messages: Iterator[Message]) -> Iterator[Message]:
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
    return fields_of(fields.get("message")) or fields


def _speaker(fields: dict[str, Any]) -> str | None:
    if "mes" in fields and "is_user" in fields:  # SillyTavern, whose names are the characters'
        return "user" if fields["is_user"] else "assistant"
    found = next((fields[key] for key in _SPEAKER if fields.get(key)), None)
    name = fields_of(found).get("role", found)
    return name if isinstance(name, str) else None


def _why_hidden(fields: dict[str, Any]) -> str | None:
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
    notes.leave_out("replies that were swiped away", max(len(as_list(fields.get("swipes"))) - 1, 0))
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
        notes.remark("The text of an attachment is read as part of the user's message.")
    notes.leave_out("attachments with no text", len(files) - len(texts))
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
        notes.leave_out("attachments with no text")
        return ATTACHMENT if role == "user" else ""
    else:
        notes.leave_out(
            TOOL_USE if kind in (None, *_TOOL_CALLS) else f"parts of type {str(kind)[:30]}"
        )
    return ""
