"""Telling a transcript's format from its content, and picking one conversation out of it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.limits import MEBIBYTE
from hakotui.files.reading import read_text
from hakotui.language.folding import fold
from hakotui.ort.transcripts.conversation import Conversation, Roles
from hakotui.ort.transcripts.exports import parse_export
from hakotui.ort.transcripts.plain import parse_plain, unknown_speakers

MAX_EXPORT_BYTES = 256 * MEBIBYTE  # an account's whole history
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\[\]])')


def read_transcript(path: Path, roles: Roles) -> list[Conversation]:
    if path.suffix.lower() == ".zip":
        raise InputError("is an archive; unpack it and give its conversations.json", path)
    return parse_transcript(read_text(path, MAX_EXPORT_BYTES), roles, path)


def parse_transcript(text: str, roles: Roles, source: Path | str) -> list[Conversation]:
    """At least one conversation, each with both sides in it."""
    text = unfenced(text)
    if _JSON_START.match(text):
        document = json_document(text, source)
        try:
            found = parse_export(document, roles)
        except InputError as error:
            raise InputError(error.problem, source) from None
        mend = "give role/content messages, or a ChatGPT, Claude or Open WebUI export"
    else:
        found = [parse_plain(text, roles)]
        mend = "start each message with a label such as User: or Assistant:"
    whole = [each for each in found if len({message.role for message in each.messages}) == 2]
    if whole:
        return whole
    if not _JSON_START.match(text) and (names := unknown_speakers(text)):
        mend = f"map the speakers ({', '.join(names)}), as in --role {names[0]}=user"
    raise InputError(f"found no exchange between a user and an assistant; {mend}", source)


def unfenced(text: str) -> str:
    """Without the Markdown fence that a chat window puts around JSON. Line numbers stay."""
    hit = re.fullmatch(r"\s*```\w*(\n\s*[{\[].*)```\s*", text, re.DOTALL)
    return hit[1] if hit else text


def json_document(text: str, source: Path | str) -> Any:
    """One JSON value, or JSON lines as a list."""
    try:
        return parse_json(text)
    except JsonError as error:
        if "extra data" not in str(error):
            raise InputError(str(error), source, error.line) from None
    return [value for _, value in json_lines(text, source)]


def json_lines(text: str, source: Path | str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.removeprefix("\ufeff").strip():
            try:
                yield number, parse_json(line)
            except JsonError as error:
                raise InputError(f"{error}; put one object on each line", source, number) from None


def parse_roles(pairs: Iterable[str]) -> dict[str, str]:
    roles = {}
    for pair in pairs:
        name, _, role = (part.strip() for part in pair.replace("＝", "=").rpartition("="))
        if not name or role.lower() not in ("user", "assistant", "skip"):
            raise InputError(f"role {pair}: write NAME=user, NAME=assistant or NAME=skip")
        roles[name] = role.lower()
    return roles


def pick(found: list[Conversation], wanted: str, source: Path | str) -> list[Conversation]:
    """By id, by number from 1, or by part of the title."""
    chosen = [each for n, each in enumerate(found, 1) if wanted in (each.id, str(n))]
    chosen = chosen or [each for each in found if fold(wanted) in fold(each.title)]
    if not chosen:
        mend = f"give part of a title, or a number from 1 to {len(found)}"
        raise InputError(f"has no conversation {wanted}; {mend}", source)
    return chosen
