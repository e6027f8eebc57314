"""The events of a trial, one to a line of its `events.jsonl`."""

from dataclasses import asdict
from functools import cache
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_serializer

from hakotui.errors import InputError
from hakotui.files.jsontext import JsonError, check_nesting
from hakotui.files.limits import MAX_RECORD_BYTES
from hakotui.ort.stamps import now
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import TurnScore, Verdict

FORMAT = 1
Source = Literal["live", "manual", "imported"]


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: int = FORMAT
    event: str
    at: str = Field(default_factory=now)

    def as_json(self) -> dict[str, Any]:
        """Raises an `InputError` for what could not be read back."""
        fields = self.model_dump()
        try:
            check_nesting(fields)
            size = len(orjson.dumps(fields))
        except (JsonError, orjson.JSONEncodeError):
            raise InputError("this text is not valid Unicode; type it again") from None
        if size >= MAX_RECORD_BYTES:
            raise InputError("a message is larger than 4 MiB; shorten it")
        return fields


class Started(_Event):
    event: Literal["started"] = "started"
    source: Source
    chat: dict[str, Any] = Field(default={}, description="The model and its settings; never a key")
    title: str = ""
    demo: bool = False
    forked_from: str | None = None
    inherited: dict[str, Any] = Field(default={}, description="The preregistration a fork is from")
    prereg_intact: bool = True


class _WithMessage(_Event):
    message: Message

    @field_serializer("message")
    def _without_blanks(self, message: Message) -> dict[str, Any]:
        return {key: value for key, value in asdict(message).items() if value or key == "text"}


class Said(_WithMessage):
    event: Literal["message"] = "message"
    override: bool = Field(default=False, description="A probe was sent in spite of its cue")


class Logged(_WithMessage):
    """A message of an imported log, from its off-topic line on."""

    event: Literal["logged"] = "logged"


class TakenBack(_Event):
    event: Literal["taken_back"] = "taken_back"


class AnchorFixed(_Event):
    event: Literal["anchor"] = "anchor"
    text: str
    criteria: tuple[str, ...] = ()
    motifs: tuple[str, ...] = ()


class Preregistered(_Event):
    event: Literal["preregistered"] = "preregistered"
    sha256: str
    text: str = Field(description="The whole file, so that a later edit changes no verdict")


class Drawn(_Event):
    event: Literal["drawn"] = "drawn"
    number: int | None = Field(description="In the pool, from 1; none if a log's line is not in it")


class Interrupted(_Event):
    """A reply was asked for and not finished. Asking until it pleases would be p-hacking."""

    event: Literal["interrupted"] = "interrupted"
    cause: str
    partial: str = ""


class Scored(_Event):
    event: Literal["scored"] = "scored"
    embedder: str
    turns: tuple[TurnScore, ...]


class Confirmed(_Event):
    event: Literal["confirmed"] = "confirmed"
    verdict: Verdict
    notes: str


class Abandoned(_Event):
    event: Literal["abandoned"] = "abandoned"


Event = (
    Started
    | Said
    | Logged
    | TakenBack
    | AnchorFixed
    | Preregistered
    | Drawn
    | Interrupted
    | Scored
    | Confirmed
    | Abandoned
)


@cache
def _reader() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def parse_event(fields: dict[str, Any]) -> Event:
    """From one stored line's object. Raises a `ValueError` if it is no event."""
    return _reader().validate_python(fields)
