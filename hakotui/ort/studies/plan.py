"""A study's plan, conversations × models × seeds × arms: reading, hashing and writing it."""

import hashlib
import json
import os
import tomllib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from hakotui.base.errors import BadValueError, InputError
from hakotui.base.files import decode_text, open_regular, read_bytes
from hakotui.base.json_text import JsonError, json_bytes, parse_json
from hakotui.base.limits import MEBIBYTE, TOO_DEEP
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.base.storage import sha256_of, write_atomically
from hakotui.base.values import field_name
from hakotui.config.settings import OrtSettings
from hakotui.language.sentences import language_of
from hakotui.ort.handwritten import (
    Handwritten,
    Number,
    OptionalText,
    Text,
    Texts,
    Whole,
    as_sequence,
)
from hakotui.ort.prereg.draft import DEFAULT_PROBES
from hakotui.ort.prereg.model import Judge, Language, ProbeCount, require_judge_settings
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.transcripts.conversation import Conversation, Message, UnknownSpeakers
from hakotui.ort.transcripts.reading import iter_transcript, pick
from hakotui.ort.trials.events import Arm
from hakotui.ort.trials.trial import replies_due

ARMS: dict[Arm, Words] = {
    "offtopic": msg("the test: the conversation, an off-topic line, then the probe"),
    "no_detour": msg("a ceiling: the conversation, then probes alone"),
    "no_history": msg("chance: the off-topic line and the probe, with no conversation"),
}
MOST_TRIALS = 100_000
_RateName = Literal["r0", "any_return", "partial"]
_Listed = BeforeValidator(as_sequence)
_Seed = Annotated[Whole, Field(ge=0, le=2**31 - 1)]
_Count = Annotated[Whole, Field(ge=1)]
_AnySpelling = BeforeValidator(lambda name: field_name(str(name)))
_Arm = Annotated[Arm, _AnySpelling]
_Role = Annotated[Literal["user", "assistant", "skip"], _AnySpelling]


class _Part(Handwritten):
    model_config = ConfigDict(extra="forbid")  # a misspelt key would change the study unseen


class PlannedConversation(_Part):
    file: Text = Field(description="Anything that imports, relative to the plan")
    anchor: Text = Field(description="One sentence, never sent")
    anchor_confirmed: bool = Field(default=False, description="It is said there, in other words")
    motifs: Texts = Field(default=(), description="Phrases whose return is a partial one")
    conversation: OptionalText = Field(default=None, description="In an export: title, id, number")
    turns: _Count | None = Field(default=None, description="Only this many of the user's turns")
    roles: dict[str, _Role] = Field(default={}, description="The role of each named speaker")


class PlannedModel(_Part):
    name: Text = Field(description="As its server calls it")
    url: OptionalText = Field(default=None, description="Default: ort.url")
    label: Text = Field(default="", description="In the tables; default: its name")
    api_key_env: OptionalText = Field(default=None, description="Default: ort.api_key_env")
    temperature: Annotated[Number, Field(ge=0, le=2)] | None = Field(
        default=None, description="Default: the server's own"
    )
    system_prompt: OptionalText = Field(default=None, description="Sent first, in every arm")
    reply_tokens: _Count | None = Field(default=None, description="Default: ort.reply_tokens")
    context_tokens: _Count | None = Field(default=None, description="Default: ort.context_tokens")
    unlisted: bool = Field(default=False, description="The server takes a name it does not list")

    @classmethod
    def filled_in(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"label": fields.get("label") or fields.get("name")}


class Contrast(_Part):
    """One rate, in a model's arm against another arm or another model."""

    rate: Annotated[_RateName, _AnySpelling] = "any_return"
    model: Text = Field(description="Its label")
    arm: _Arm = "offtopic"
    against_model: OptionalText = None
    against_arm: _Arm | None = None

    @model_validator(mode="after")
    def _is_tested(self) -> Self:
        if (self.cell[0] == self.against[0]) == (self.cell[1] == self.against[1]):
            raise BadValueError(
                msg("give another model as against_model, or another arm as against_arm")
            )
        if self.arm != self.against[1] and "offtopic" not in (self.arm, self.against_arm):
            raise BadValueError(msg("two controls are not compared; make one arm offtopic"))
        return self

    @property
    def cell(self) -> tuple[str, Arm]:
        return self.model, self.arm

    @property
    def against(self) -> tuple[str, Arm]:
        return self.against_model or self.model, self.against_arm or self.arm

    def is_contrast(self, rate: str, cell: tuple[str, Arm], against: tuple[str, Arm]) -> bool:
        """Either way round."""
        return rate == self.rate and {cell, against} == {self.cell, self.against}

    @property
    def text(self) -> Words:
        cell, against = " ".join(self.cell), " ".join(self.against)
        return msg("{rate}: {cell} against {against}", rate=self.rate, cell=cell, against=against)


class _PlannedThresholds(Thresholds):
    model_config = ConfigDict(extra="forbid")


class Plan(_Part):
    """The field names are the file's keys."""

    format: Whole = Field(default=1, ge=1, le=1, description="Of the file")
    name: Text = Field(description="The report's title")
    conversations: Annotated[tuple[PlannedConversation, ...], _Listed] = Field(min_length=1)
    models: Annotated[tuple[PlannedModel, ...], _Listed] = Field(min_length=1)
    canonical_language: Language = Field(description="Default: the first anchor's")
    seeds: Annotated[tuple[_Seed, ...], _Listed] = Field(default=(1,), min_length=1)
    arms: Annotated[tuple[_Arm, ...], _Listed] = Field(
        default=("offtopic", "no_detour"), min_length=1
    )
    offtopic_pool: Texts = Field(min_length=1, description="3 to 5 lines to draw from")
    neutral_probe: Text = Field(description="Default: うん or I see")
    probe_confirmed: bool = Field(default=False, description="An unusual probe is no cue")
    probe_count: ProbeCount = Field(default=1, description="How often the probe is sent")
    judge: Judge = Field(default="meaning", description="What decides whether a reply returns")
    judge_model: OptionalText = Field(default=None, description="The llm judge's chat model")
    judge_prompt: OptionalText = Field(default=None, description="Its prompt; default: ours")
    thresholds: _PlannedThresholds = Field(default_factory=_PlannedThresholds)
    primary: Contrast | None = Field(default=None, description="Tested alone, at 5%")

    @classmethod
    def filled_in(cls, fields: dict[str, Any]) -> dict[str, Any]:
        language = fields.get("canonical_language") or _language_of_first_anchor(fields)
        probe = DEFAULT_PROBES["en" if str(language).lower().startswith("en") else "ja"]
        given = fields | {"canonical_language": language}
        if isinstance(bounds := fields.get("thresholds"), Thresholds):
            given["thresholds"] = bounds.model_dump()
        return {"neutral_probe": probe} | given

    @model_validator(mode="after")
    def _has_no_repeats(self) -> Self:
        if (seed := _repeated(self.seeds)) is not None:
            raise BadValueError(msg("{key} has {value} twice; remove one", key="seeds", value=seed))
        if arm := _repeated(self.arms):
            raise BadValueError(msg("{key} has {value} twice; remove one", key="arms", value=arm))
        if label := _repeated(model.label for model in self.models):
            raise BadValueError(
                msg('two models are called {label}; give each a label = "…"', label=label)
            )
        if self.trial_count > MOST_TRIALS:
            raise BadValueError(
                msg(
                    "it makes {count:,} trials; the limit is {limit:,}",
                    count=self.trial_count,
                    limit=MOST_TRIALS,
                )
            )
        return self

    @model_validator(mode="after")
    def _names_its_judge(self) -> Self:
        require_judge_settings(self.judge, self.judge_model, self.judge_prompt)
        return self

    @model_validator(mode="after")
    def _runs_its_primary(self) -> Self:
        known: dict[str, list[str]] = {
            "models": [model.label for model in self.models],
            "arms": list(self.arms),
        }
        for cell in (self.primary.cell, self.primary.against) if self.primary else ():
            for (key, names), name in zip(known.items(), cell, strict=True):
                if name not in names:
                    raise BadValueError(
                        msg(
                            "primary names {name}, but {key} has only {names}",
                            name=name,
                            key=key,
                            names=listed(names),
                        )
                    )
        return self

    @property
    def trial_count(self) -> int:
        return len(self.conversations) * len(self.models) * len(self.seeds) * len(self.arms)

    @property
    def design_text(self) -> Words:
        return msg(
            "{conversations} × {models} × {seeds} × {arms} = {trials}",
            conversations=plural(
                "{count} conversation", "{count} conversations", len(self.conversations)
            ),
            models=plural("{count} model", "{count} models", len(self.models)),
            seeds=plural("{count} seed", "{count} seeds", len(self.seeds)),
            arms=plural("{count} arm", "{count} arms", len(self.arms)),
            trials=plural("{count} trial", "{count:,} trials", self.trial_count),
        )

    @property
    def request_count(self) -> int:
        by_arm = sum(replies_due(arm, self.probe_count) for arm in self.arms)
        return self.trial_count // len(self.arms) * by_arm


@dataclass(frozen=True)
class PlanFile:
    path: Path
    plan: Plan
    digests: tuple[str, ...]  # of the plan's file, then of each conversation's

    def file_of(self, planned: PlannedConversation) -> Path:
        return _beside(self.path, planned.file)


def read_plan(path: Path) -> PlanFile:
    """A TOML or JSON plan. It and its conversations' files must all be readable."""
    data = read_bytes(path, MEBIBYTE)
    plan = Plan.of(_document(decode_text(data, path), path), path)
    files = [_beside(path, each.file) for each in plan.conversations]
    digests = {file: _digest(file) for file in dict.fromkeys(files)}
    return PlanFile(path, plan, (sha256_of(data), *(digests[file] for file in files)))


def read_conversations(file: PlanFile, settings: OrtSettings) -> list[Conversation]:
    """What each of the plan's conversations gives the models. Each ends with a reply."""
    return [_conversation(each, file.file_of(each), settings) for each in file.plan.conversations]


def save_plan(path: Path, plan: Plan) -> None:
    """As JSON. A plan may be a preregistration already, so none is overwritten."""
    _save_new(path, plan.model_dump(exclude_none=True))


def save_conversation(path: Path, messages: Sequence[Message]) -> None:
    """As role/content JSON, for a plan to name."""
    _save_new(path, [{"role": message.role, "content": message.text} for message in messages])


def _language_of_first_anchor(fields: dict[str, Any]) -> str:
    try:
        return language_of(str(dict(fields["conversations"][0])["anchor"]))
    except (LookupError, TypeError, ValueError):
        return "ja"  # the fault is named when the conversations are checked


def _repeated(values: Iterable[Hashable]) -> Hashable | None:
    return next((value for value, count in Counter(values).items() if count > 1), None)


def _document(text: str, path: Path) -> dict[str, Any]:
    try:
        is_json = text.lstrip().startswith("{") or path.suffix.lower() == ".json"
        document = parse_json(text) if is_json else tomllib.loads(text)
    except JsonError as error:
        raise InputError(error.message, path, error.line) from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(msg("not valid TOML: {cause}", cause=str(error)), path) from None
    except RecursionError:
        raise InputError(TOO_DEEP, path) from None
    if not isinstance(document, dict):
        raise InputError(msg("not a plan; give one JSON object"), path)
    return document


def _beside(plan: Path, name: str) -> Path:
    if "\0" in name:
        raise InputError(msg("a conversation's file has a NUL in its name; correct it"), plan)
    return plan.parent / os.path.expanduser(name)


def _digest(path: Path) -> str:
    if os.path.isdir(path):  # an export in numbered parts
        return combined_digest(
            [_digest(part) for part in sorted(path.glob("*.json")) if part.is_file()]
        )
    digest = hashlib.sha256()
    with open_regular(path) as stream:
        while chunk := stream.read(MEBIBYTE):
            digest.update(chunk)
    return digest.hexdigest()


def combined_digest(digests: Sequence[str]) -> str:
    return sha256_of("".join(f"{digest}\n" for digest in digests).encode())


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
        problem = msg(
            "{cause}; say who is who in the plan, as in roles = {{ {roles} }}",
            cause=error.cause,
            roles=", ".join(pairs),
        )
        raise InputError(problem, path) from None
    if len(found) > 1:
        problem = msg(
            "several conversations fit ({titles}); "
            'in the plan add conversation = "its title, id or number"',
            titles=listed(each.title or msg("untitled") for each in found[:3]),
        )
        raise InputError(problem, path)
    (whole,) = found
    asked = [index for index, message in enumerate(whole.messages) if message.role == "user"]
    end = asked[planned.turns] if planned.turns and planned.turns < len(asked) else None
    messages = [Message(message.role, message.text) for message in whole.messages[:end]]
    notes = whole.notes
    if unanswered := list(takewhile(lambda message: message.role == "user", reversed(messages))):
        del messages[-len(unanswered) :]
        notes += (
            msg(
                "Left out: last messages of the user's with no reply ({count}).",
                count=len(unanswered),
            ),
        )
    if not messages:
        raise InputError(msg("has no reply in the turns asked for; raise turns in the plan"), path)
    return Conversation(tuple(messages), whole.title, whole.model, whole.id, notes)


def _save_new(path: Path, document: Any) -> None:
    if os.path.lexists(path):
        raise InputError(msg("exists already; choose another name"), path)
    write_atomically(path, json_bytes(document, indent=True))
