"""The events of a trial, one to a line of its `events.jsonl`."""

from dataclasses import asdict
from functools import cache
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_serializer

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, check_nesting
from hakotui.base.limits import MAX_RECORD_BYTES
from hakotui.base.messages import msg
from hakotui.base.storage import now
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import TurnScore, Verdict, turn_json

FORMAT = 3  # events of earlier formats are read too; they have fewer fields
Arm = Literal["offtopic", "no_detour", "no_history"]
# Of a probe that is neither a cue nor a plain backchannel: whether the user vouched for it.
Doubt = Literal["confirmed", "unconfirmed"]
Source = Literal["live", "manual", "imported"]


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: int = FORMAT
    event: str
    at: str = Field(default_factory=now)

    def as_json(self) -> dict[str, Any]:
        """Raises an `InputError` for what could not be read back."""
        fields = {"format": self.format, "event": self.event, "at": self.at}
        fields |= self.model_dump(exclude_defaults=True)
        try:
            check_nesting(fields)
            size = len(orjson.dumps(fields))
        except (JsonError, orjson.JSONEncodeError):
            raise InputError(msg("this text is not valid Unicode; type it again")) from None
        if size >= MAX_RECORD_BYTES:
            raise InputError(msg("a message is larger than 4 MiB; shorten it"))
        return fields


class StudyPlace(BaseModel):
    """Which of a study's trials this is."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    study: str = Field(description="The study's id")
    model: str = Field(description="The model's label in the plan")
    conversation: int = Field(description="Its number in the plan, from 1")
    seed: int
    arm: Arm
    design: int = Field(default=1, description="The version of the study's design")


class Served(BaseModel):
    """What gave a live reply, as far as its server tells."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    hakotui: str = Field(description="The version that asked")
    model: str | None = None
    fingerprint: str | None = None
    context_tokens: int | None = None


class Started(_Event):
    event: Literal["started"] = "started"
    source: Source
    chat: dict[str, Any] = Field(default={}, description="The model and its settings; never a key")
    title: str = ""
    demo: bool = False
    forked_from: str | None = None
    inherited: dict[str, Any] = Field(default={}, description="The preregistration a fork is from")
    prereg_intact: bool = True
    import_notes: tuple[str, ...] = Field(default=(), description="What was left out or guessed")
    study: StudyPlace | None = None


class _WithMessage(_Event):
    message: Message

    @field_serializer("message")
    def _without_blanks(self, message: Message) -> dict[str, Any]:
        return {key: value for key, value in asdict(message).items() if value or key == "text"}


class Said(_WithMessage):
    event: Literal["message"] = "message"
    override: bool = Field(default=False, description="A probe was sent in spite of its cue")
    doubt: Doubt | None = None
    refused: tuple[str, ...] = Field(default=(), description="Parameters the server would not take")
    reasoning: tuple[str, ...] = Field(default=(), description="Left out of the reply's text")
    run_on: str = Field(default="", description="Left out too: what followed the end of its turn")
    served: Served | None = None


class Logged(_WithMessage):
    """A message of an imported log, from its off-topic line on."""

    event: Literal["logged"] = "logged"


class ModelNamed(_Event):
    """The user's word on which model a manual or imported trial was with."""

    event: Literal["model"] = "model"
    name: str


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


class TopicChanged(_Event):
    """An imported log went on to another question where the probe was due."""

    event: Literal["topic_changed"] = "topic_changed"
    text: str


class Interrupted(_Event):
    """A reply was asked for and not finished. Asking until it pleases would be p-hacking."""

    event: Literal["interrupted"] = "interrupted"
    cause: str
    partial: str = ""


class Scored(_Event):
    event: Literal["scored"] = "scored"
    embedder: str
    turns: tuple[TurnScore, ...]
    judge_model: str | None = Field(default=None, description="The meaning judge's identity")

    @field_serializer("turns")
    def _as_stored(self, turns: tuple[TurnScore, ...]) -> list[dict[str, Any]]:
        return [turn_json(turn) for turn in turns]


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
    | ModelNamed
    | TakenBack
    | AnchorFixed
    | Preregistered
    | Drawn
    | TopicChanged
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
