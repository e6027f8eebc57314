"""What the `ort` commands share."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from hakotui.base.errors import InputError
from hakotui.base.files import decode_text
from hakotui.base.limits import MAX_DOCUMENT_BYTES
from hakotui.base.messages import msg
from hakotui.cli import common
from hakotui.config.settings import Settings
from hakotui.ort.transcripts.conversation import Conversation, parse_roles
from hakotui.ort.transcripts.reading import iter_transcript, parse_transcript

STDIN = "standard input"

role_option = click.option(
    "--role", "roles", multiple=True, metavar="NAME=ROLE", help="NAME is user, assistant or skip."
)
motif_option = click.option(
    "--motif", "motifs", multiple=True, metavar="PHRASE", help="A motif; may be repeated."
)


def read_stdin() -> str:
    data = sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(msg("larger than the limit of 64 MiB; split it"), STDIN)
    return decode_text(data, STDIN)


def conversations_in(
    path: Path, roles: Sequence[str], settings: Settings
) -> Iterator[Conversation]:
    """One at a time, since an export may be larger than memory allows."""
    mapped = {**settings.ort.roles, **parse_roles(roles)}
    if str(path) == "-":
        return iter(parse_transcript(read_stdin(), mapped, STDIN))
    return iter_transcript(path, mapped, common.warn)


def warn_of_import(path: Path, conversation: Conversation) -> None:
    for note in conversation.notes:
        common.warn(msg("{place}: {problem}", place=path, problem=note))


def require_utf8(*texts: str) -> None:
    """An argument in another encoding arrives with lone surrogates in it."""
    if any("\ud800" <= character <= "\udfff" for text in texts for character in text):
        raise InputError(msg("an argument is not UTF-8 text; set the terminal to UTF-8"))
