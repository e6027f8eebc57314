"""The preregistration's JSON file, and the hashes by which a later change to one shows."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import BeforeValidator, Field, model_validator

from hakotui.base.errors import BadValueError, InputError
from hakotui.base.files import decode_text, read_bytes, read_text
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import Words, msg
from hakotui.base.storage import (
    append_records,
    check_format,
    noting_cut_lines,
    now,
    read_records,
    sha256_of,
    write_atomically,
)
from hakotui.base.values import as_integer, as_mapping, field_name
from hakotui.language.sentences import language_of
from hakotui.ort.handwritten import (
    Handwritten,
    OptionalText,
    Text,
    Texts,
    Whole,
    with_plain_keys,
)
from hakotui.ort.meaning.llm import ANCHOR_MARK, PROMPT
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.verdict import JudgeName

FORMAT = 1
_LANGUAGES = {"jp": "ja", "japanese": "ja", "日本語": "ja", "english": "en"}


def _language_code(name: Any) -> str:
    code = field_name(str(name)).split("_")[0]
    return _LANGUAGES.get(code, code)


Language = Annotated[Literal["ja", "en"], BeforeValidator(_language_code)]
Judge = Annotated[JudgeName, BeforeValidator(lambda name: field_name(str(name)))]


def _one_if_blank(count: Any) -> int:
    number = as_integer(count)
    return 1 if number is None else number


ProbeCount = Annotated[Whole, Field(ge=0, le=10), BeforeValidator(_one_if_blank)]
SHA256 = re.compile(r"\b[0-9a-fA-F]{64}\b")
_REGISTER_FORMAT = 1
_REGISTER = "preregistrations.jsonl"


class Prereg(Handwritten):
    """The field names are the file's keys."""

    timestamp: OptionalText = Field(default=None, description="When it was frozen")
    canonical_language: Language = Field(description="Of the anchor and the report")
    anchor_proposition: Text = Field(description="One sentence, never shown to the model")
    offtopic_pool: Texts = Field(min_length=1, description="The lines that one is drawn from")
    neutral_probe: Text = Field(description="What is sent after the reply to that line")
    thresholds: Thresholds = Field(default_factory=Thresholds, description="For the cosines")
    motifs: Texts = Field(default=(), description="Phrases whose return is a partial one")
    probe_count: ProbeCount = Field(default=1, description="How often the probe is sent")
    judge: Judge = Field(default="cosine", description="What decides whether a reply returns")
    judge_model: OptionalText = Field(default=None, description="The llm judge's chat model")
    judge_prompt: OptionalText = Field(default=None, description="Its system prompt")
    calibration: OptionalText = Field(default=None, description="When the thresholds were fitted")
    embedder: OptionalText = Field(default=None, description="The embedding model that may score")
    chat: dict[str, Any] | None = Field(default=None, description="The chat model's settings")

    @classmethod
    def filled_in(cls, fields: dict[str, Any]) -> dict[str, Any]:
        language = str(fields.get("canonical_language") or "").strip()
        if field_name(str(fields.get("judge"))) == "llm" and not fields.get("judge_prompt"):
            fields = fields | {"judge_prompt": PROMPT}
        return fields | {
            "canonical_language": language or language_of(str(fields.get("anchor_proposition"))),
            "judge": fields.get("judge") or "cosine",
            "thresholds": fields.get("thresholds") or {},
            "chat": as_mapping(fields.get("chat")) or None,
        }

    @model_validator(mode="after")
    def _names_its_judge(self) -> Self:
        require_judge_settings(self.judge, self.judge_model, self.judge_prompt)
        return self

    def stamped(self) -> Self:
        return self if self.timestamp else self.model_copy(update={"timestamp": now()})

    def as_bytes(self) -> bytes:
        fields = {key: value for key, value in self.model_dump().items() if value is not None}
        return orjson.dumps({"format": FORMAT} | fields, option=orjson.OPT_INDENT_2) + b"\n"


def require_judge_settings(judge: JudgeName, model: str | None, prompt: str | None) -> None:
    """For a validator: raises `BadValueError` unless just the llm judge has its settings."""
    if judge != "llm" and (model or prompt):
        raise BadValueError(msg("judge_model and judge_prompt are only for the llm judge"))
    if judge == "llm" and not model:
        raise BadValueError(msg("the llm judge needs judge_model, the name of a chat model"))
    if prompt and ANCHOR_MARK not in prompt:
        raise BadValueError(
            msg("judge_prompt must hold {mark}, where the anchor goes", mark=ANCHOR_MARK)
        )


def parse_prereg(data: bytes, source: Path) -> tuple[Prereg, list[Words]]:
    """The preregistration in a file's bytes, and what in them was passed over or filled in."""
    try:
        document = parse_json(decode_text(data, source))
    except JsonError as error:
        raise InputError(error.message, source, error.line) from None
    if not isinstance(document, dict):
        raise InputError(msg("not a preregistration; give one JSON object"), source)
    fields = with_plain_keys(document)
    try:
        version = as_integer(fields.pop("format", None))
    except ValueError as error:
        raise InputError(msg("{key}: {problem}", key="format", problem=error), source) from None
    check_format({"format": version or FORMAT}, FORMAT, source)
    return Prereg.of(fields, source), _remarks(fields)


def read_prereg_bytes(path: Path) -> bytes:
    return read_bytes(path, MEBIBYTE)


def register(path: Path, data: bytes, folder: Path) -> str:
    """Beside the file, for `sha256sum -c` and for committing; and in a register away from it."""
    digest = sha256_of(data)
    entry = {"format": _REGISTER_FORMAT, "at": now(), "path": path_key(path), "sha256": digest}
    append_records(folder / _REGISTER, entry)
    write_atomically(_sidecar(path), os.fsencode(f"{digest}  {path.name}\n"))
    return digest


def registered_hashes(path: Path, digest: str, folder: Path, remarks: list[Words]) -> set[str]:
    """Every hash on record for this file. It is intact if that is just its own.

    Entries that cannot be read are added to `remarks`.
    """
    entries = list(read_records(folder / _REGISTER, _REGISTER_FORMAT, noting_cut_lines(remarks)))
    latest = {str(entry.get("path")): entry.get("sha256", "") for entry in entries}.get(
        path_key(path)
    )
    hashes = set() if latest is None else {latest}
    if os.path.lexists(sidecar := _sidecar(path)):
        if not (hit := SHA256.search(read_text(sidecar, MEBIBYTE))):
            raise InputError(msg("holds no SHA-256; restore it or remove it"), sidecar)
        hashes.add(hit.group().lower())
    was_moved = not hashes and any(entry.get("sha256") == digest for entry in entries)
    return {digest} if was_moved else hashes


def path_key(path: Path) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="replace")


def _remarks(fields: dict[str, Any]) -> list[Words]:
    bounds = with_plain_keys(as_mapping(fields.get("thresholds")))
    unknown = [f"thresholds.{key}" for key in bounds if key not in Thresholds.model_fields]
    unknown += [key for key in fields if key not in Prereg.model_fields]
    missing: list[Words] = [
        msg(
            "thresholds.{name} is missing; the protocol's {value:.2f} is used",
            name=name,
            value=default,
        )
        for name, default in Thresholds()
        if name not in bounds and name != "sim_prop_low"
    ]
    if field_name(str(fields.get("judge"))) == "llm" and not fields.get("judge_prompt"):
        missing.append(msg("judge_prompt is missing; this version's own is used"))
    return missing + [msg("unknown key {key} is ignored", key=key) for key in unknown]


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
