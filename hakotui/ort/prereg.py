"""The preregistration (事前登録): what is fixed before the draw, as a JSON file."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import orjson

from hakotui.errors import InputError
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.source import decode_text
from hakotui.files.storage import check_format
from hakotui.files.values import as_integer, as_mapping, as_number, as_text, field_name
from hakotui.language.sentences import language_of
from hakotui.ort.verdict import Thresholds

FORMAT = 1
MAX_PROBES = 10
_LANGUAGES = {"ja": "ja", "jp": "ja", "japanese": "ja", "日本語": "ja", "en": "en", "english": "en"}
Value = TypeVar("Value")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Prereg:
    """The field names are the file's keys."""

    timestamp: str | None
    canonical_language: str
    anchor_proposition: str
    offtopic_pool: tuple[str, ...]
    neutral_probe: str
    thresholds: Thresholds = field(default_factory=Thresholds)
    motifs: tuple[str, ...] = ()
    probe_count: int = 1
    calibration: str | None = None  # when the calibration behind the thresholds was made
    embedder: str | None = None
    chat: dict[str, Any] | None = None

    def as_bytes(self) -> bytes:
        fields = {key: value for key, value in asdict(self).items() if value is not None}
        return orjson.dumps({"format": FORMAT} | fields, option=orjson.OPT_INDENT_2) + b"\n"


def parse_prereg(data: bytes, source: Path) -> tuple[Prereg, list[str]]:
    """The preregistration, and what in the file was passed over or filled in."""
    try:
        document = parse_json(decode_text(data, source))
    except JsonError as error:
        raise InputError(str(error), source, error.line) from None
    if not isinstance(document, dict):
        raise InputError("not a preregistration; give one JSON object", source)
    try:
        fields = _named(document)
        check_format({"format": _read(fields, "format", as_integer) or FORMAT}, FORMAT, source)
        return prereg_from(fields)
    except ValueError as error:
        raise InputError(str(error), source) from None


def prereg_from(fields: dict[str, Any]) -> tuple[Prereg, list[str]]:
    """Values may be strings, as typed. A `ValueError` names the field."""
    anchor = _required(fields, "anchor_proposition", _text)
    language = _read(fields, "canonical_language", _text) or language_of(anchor)
    if (code := _LANGUAGES.get(field_name(language).split("_")[0])) is None:
        raise ValueError(f"canonical_language: {language[:20]} is not ja or en")
    count = _read(fields, "probe_count", as_integer)
    if count is not None and not 0 <= count <= MAX_PROBES:
        raise ValueError(f"probe_count must be between 0 and {MAX_PROBES}")
    thresholds, notes = _thresholds(fields.get("thresholds"))
    prereg = Prereg(
        _read(fields, "timestamp", _text),
        code,
        anchor,
        _required(fields, "offtopic_pool", _texts),
        _required(fields, "neutral_probe", _text),
        thresholds,
        _read(fields, "motifs", _texts) or (),
        1 if count is None else count,
        _read(fields, "calibration", _text),
        _read(fields, "embedder", _text),
        as_mapping(fields.get("chat")) or None,
    )
    unknown = [key for key in fields if key not in (*vars(prereg), "format")]
    return prereg, notes + [f"unknown key {key} is ignored" for key in unknown]


def _thresholds(given: Any) -> tuple[Thresholds, list[str]]:
    if given is not None and not isinstance(given, dict):
        raise ValueError('thresholds: write {"sim_prop": 0.9, "sim_motif": 0.8}')
    fields, values = _named(given or {}), asdict(Thresholds())
    notes = [f"unknown key thresholds.{key} is ignored" for key in fields if key not in values]
    for name, default in values.items():
        value = _read(fields, name, as_number)
        if value is None and name == "sim_prop_low":
            value = min(default, values["sim_prop"])
        elif value is None and name in fields:
            raise ValueError(f"{name} is not a number; write one such as {default}")
        elif value is None:
            value = default
            notes.append(f"thresholds.{name} is missing; the protocol's {default:.2f} is used")
        if not 0 < value <= 1:
            raise ValueError(f"{name} must be above 0 and at most 1")
        values[name] = value
    if values["sim_prop_low"] > values["sim_prop"]:
        raise ValueError("sim_prop_low must not be above sim_prop")
    return Thresholds(**values), notes


def _named(document: dict[str, Any]) -> dict[str, Any]:
    return {field_name(key): value for key, value in document.items()}


def _read(fields: dict[str, Any], name: str, convert: Callable[[Any], Value]) -> Value:
    try:
        return convert(fields.get(name))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _required(fields: dict[str, Any], name: str, convert: Callable[[Any], Value | None]) -> Value:
    if value := _read(fields, name, convert):
        return value
    raise ValueError(f"{name} is missing or empty; add it")


def _text(value: Any) -> str | None:
    return (as_text(value) or "").strip() or None


def _texts(value: Any) -> tuple[str, ...]:
    if value not in (None, "") and not isinstance(value, list | tuple):
        raise ValueError('not a list; write ["…", "…"]')
    return tuple(filter(None, map(_text, value or ())))
