"""A trial's messages sent to its chat server."""

from collections.abc import Callable, Sequence
from typing import Any

from hakotui.config.ort import OrtSettings
from hakotui.models.chat import stream_reply
from hakotui.models.chat_discovery import Server, find_server
from hakotui.ort.transcripts.conversation import Message

__all__ = ["Server", "find_server", "reply_to"]


async def reply_to(
    messages: Sequence[Message],
    chat: dict[str, Any],
    settings: OrtSettings,
    on_text: Callable[[str], None] = lambda text: None,
) -> Message:
    """As `stream_reply`, with the reply as a trial's message."""
    reply = await stream_reply(messages, chat, settings, on_text)
    return Message("assistant", **reply._asdict())
