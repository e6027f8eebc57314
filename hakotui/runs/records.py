"""From a logged record, under any generation's field names, to a `Turn`."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import msgspec

from hakotui.files.jsontext import check_nesting, parse_json
from hakotui.files.values import as_flag, as_integer, as_number, as_text, field_name
from hakotui.runs.turn import NO_BREAK, Amount, Name, Turn

_RENAMED = {
    "turn": "turn_number",
    "trigger": "injection_trigger",
    "break_type": "format_break_type",
    "total_latency_ms": "latency_ms",
    "gm_feedback_preview": "fact_cards",
    "guidance_preview": "guidance_cards",
}
_NULL_MEANS_NONE = ("format_break_type", "repair_method")
_ABSENT = "\0"


class _Record(Turn, kw_only=True, gc=False):
    """Adds what the fast decoder needs to tell `null` from absent, and to spot old names."""

    format_break_type: Name | None = _ABSENT
    repair_method: Name | None = _ABSENT
    break_type: Name | None = None
    trigger: Name | None = None
    total_latency_ms: Amount | None = None
    gm_feedback_preview: str | None = None
    guidance_preview: str | None = None


_decode_strictly = msgspec.json.Decoder(_Record).decode


def decode_turn(data: bytes) -> Turn:
    """Raises `ValueError`, naming the field, if the record is damaged."""
    try:
        turn = _decode_strictly(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return turn_from(parse_json(data))
    if (
        turn.break_type
        or turn.trigger
        or turn.total_latency_ms
        or turn.gm_feedback_preview
        or turn.guidance_preview
        or turn.allowed is None
    ):
        return turn_from(parse_json(data))
    if turn.world_delta and any(
        type(v) in (dict, list) for s in turn.world_delta for v in s.values()
    ):
        check_nesting(turn.world_delta)
    kind, method = turn.format_break_type, turn.repair_method
    turn.format_break_type = None if kind is _ABSENT else kind or NO_BREAK
    turn.repair_method = None if method is _ABSENT else method or NO_BREAK
    return turn


def turn_from(record: Any) -> Turn:
    """The lenient way in: numbers as strings, `TRUE`, old names, lists joined by `|`."""
    if not isinstance(record, Mapping):
        raise ValueError("not a JSON object")
    return turn_of_fields(turn_fields(record))


def turn_of_fields(values: dict[str, Any]) -> Turn:
    if values.get("turn_number") is None:
        raise ValueError("turn_number is missing")
    try:
        return msgspec.convert(values, Turn)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`", "").replace("$.", "")) from None


def turn_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record's values that a `Turn` has a field for, by today's names."""
    return {
        name: convert(name, key, record[key]) for name, key in keys_by_field(tuple(record)).items()
    }


@lru_cache(maxsize=256)
def keys_by_field(keys: tuple[str, ...]) -> dict[str, str]:
    """Which key fills each `Turn` field. A current name wins over an old one."""
    names = {field_name(key): key for key in keys}
    renamed = {_RENAMED[name]: key for name, key in names.items() if name in _RENAMED}
    return renamed | {name: key for name, key in names.items() if name in _CONVERTERS}


def convert(name: str, key: str, logged: Any) -> Any:
    try:
        value = _CONVERTERS[name](logged)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
    return NO_BREAK if value is None and name in _NULL_MEANS_NONE else value


def _as_name(value: Any) -> str | None:
    text = (as_text(value) or "").strip()
    return None if text.lower() in ("", "nan", "null", "#n/a", "n/a") else text


def _as_prose(value: Any) -> str | None:
    return (as_text(value) or "").replace("\r\n", "\n") or None


def _as_texts(value: Any) -> list[str] | None:
    if value is None:
        return None
    if isinstance(value, list):
        items = (item.get("intent") if isinstance(item, dict) else item for item in value)
        return [text for text in map(as_text, items) if text]
    return [part.strip() for part in (_as_prose(value) or "").split("|") if part.strip()]


def _as_patch(value: Any) -> Any:
    return (parse_json(value) if value.strip() else None) if isinstance(value, str) else value


def _converter(field: msgspec.inspect.Field) -> Callable[[Any], Any]:
    kinds = msgspec.inspect
    kind = field.type.types[0] if isinstance(field.type, kinds.UnionType) else field.type
    if isinstance(kind, kinds.ListType):
        return _as_texts if isinstance(kind.item_type, kinds.StrType) else _as_patch
    if isinstance(kind, kinds.StrType):
        return _as_name if kind.max_length else _as_prose
    if isinstance(kind, kinds.BoolType):
        return as_flag
    return as_integer if isinstance(kind, kinds.IntType) else as_number


def _converters() -> dict[str, Callable[[Any], Any]]:
    layout = msgspec.inspect.type_info(Turn)
    assert isinstance(layout, msgspec.inspect.StructType)
    logged = (field for field in layout.fields if field.name not in ("text_cut", "attempts"))
    return {field.name: _converter(field) for field in logged}


_CONVERTERS = _converters()
