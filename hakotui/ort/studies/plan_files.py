"""A plan on disk with its conversations: reading them, hashing them and saving them."""

import hashlib
import json
import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.files.jsontext import JsonError, json_bytes, parse_json
from hakotui.files.limits import MEBIBYTE, TOO_DEEP
from hakotui.files.reading import decode_text, open_regular, read_bytes
from hakotui.files.storage import write_atomically
from hakotui.ort.stamps import sha256_of
from hakotui.ort.studies.plan import Plan, PlannedConversation
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.transcripts.reading import iter_transcript, pick
from hakotui.ort.transcripts.roles import UnknownSpeakers


@dataclass(frozen=True)
class PlanFile:
    path: Path
    plan: Plan
    digests: tuple[str, ...]  # of the plan's file, then of each conversation's

    @property
    def sha256(self) -> str:
        """As `sha256sum PLAN FILE… | cut -c1-64 | sha256sum` gives it."""
        return _combined(self.digests)

    def file_of(self, planned: PlannedConversation) -> Path:
        return _beside(self.path, planned.file)


def read_plan(path: Path) -> PlanFile:
    """A TOML or JSON plan. It and its conversations' files must all be readable."""
    data = read_bytes(path, MEBIBYTE)
    plan = Plan.of(_document(decode_text(data, path), path), path)
    files = [_beside(path, each.file) for each in plan.conversations]
    digests = {file: _digest(file) for file in dict.fromkeys(files)}
    return PlanFile(path, plan, (sha256_of(data), *(digests[file] for file in files)))


def _document(text: str, path: Path) -> dict[str, Any]:
    try:
        is_json = text.lstrip().startswith("{") or path.suffix.lower() == ".json"
        document = parse_json(text) if is_json else tomllib.loads(text)
    except JsonError as error:
        raise InputError(str(error), path, error.line) from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}", path) from None
    except RecursionError:
        raise InputError(TOO_DEEP, path) from None
    if not isinstance(document, dict):
        raise InputError("not a plan; give one JSON object", path)
    return document


def _beside(plan: Path, name: str) -> Path:
    if "\0" in name:
        raise InputError("a conversation's file has a NUL in its name; correct it", plan)
    return plan.parent / os.path.expanduser(name)


def _digest(path: Path) -> str:
    if os.path.isdir(path):  # an export in numbered parts
        return _combined([_digest(part) for part in sorted(path.glob("*.json")) if part.is_file()])
    digest = hashlib.sha256()
    with open_regular(path) as stream:
        while chunk := stream.read(MEBIBYTE):
            digest.update(chunk)
    return digest.hexdigest()


def _combined(digests: Sequence[str]) -> str:
    return sha256_of("".join(f"{digest}\n" for digest in digests).encode())


def read_conversations(file: PlanFile, settings: OrtSettings) -> list[Conversation]:
    """What each of the plan's conversations gives the models. Each ends with a reply."""
    return [_conversation(each, file.file_of(each), settings) for each in file.plan.conversations]


def _conversation(planned: PlannedConversation, path: Path, settings: OrtSettings) -> Conversation:
    try:
        every = iter_transcript(path, {**settings.roles, **planned.roles})
        found = (
            pick(every, planned.conversation, path)
            if planned.conversation
            else list(islice(every, 2))
        )
    except UnknownSpeakers as error:
        pairs = (
            f'{json.dumps(name, ensure_ascii=False)} = "{role}"'
            for name, role in error.roles.items()
        )
        mend = f"say who is who in the plan, as in roles = {{ {', '.join(pairs)} }}"
        raise InputError(f"{error.cause}; {mend}", path) from None
    if len(found) > 1:
        titles = ", ".join(each.title or "untitled" for each in found[:3])
        mend = 'in the plan add conversation = "its title, id or number"'
        raise InputError(f"several conversations fit ({titles}); {mend}", path)
    (whole,) = found
    asked = [index for index, message in enumerate(whole.messages) if message.role == "user"]
    end = asked[planned.turns] if planned.turns and planned.turns < len(asked) else None
    messages = [Message(message.role, message.text) for message in whole.messages[:end]]
    notes = whole.notes
    if unanswered := list(takewhile(lambda message: message.role == "user", reversed(messages))):
        del messages[-len(unanswered) :]
        notes += (f"Left out: last messages of the user's with no reply ({len(unanswered)}).",)
    if not messages:
        raise InputError("has no reply in the turns asked for; raise turns in the plan", path)
    return Conversation(tuple(messages), whole.title, whole.model, whole.id, notes)


def save_plan(path: Path, plan: Plan) -> None:
    """As JSON. A plan may be a preregistration already, so none is overwritten."""
    _save_new(path, plan.model_dump(exclude_none=True))


def save_conversation(path: Path, messages: Sequence[Message]) -> None:
    """As role/content JSON, for a plan to name."""
    _save_new(path, [{"role": message.role, "content": message.text} for message in messages])


def _save_new(path: Path, document: Any) -> None:
    if os.path.lexists(path):
        raise InputError("exists already; choose another name", path)
    write_atomically(path, json_bytes(document, indent=True))
