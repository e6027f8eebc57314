"""The fields of a logged turn: their names in every generation, and their values as saved."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, get_type_hints

import msgspec

from hakotui.files.jsontext import parse_json
from hakotui.files.values import as_flag, as_integer, as_number, as_text, field_name
from hakotui.runs.turn import INTERNAL_FIELDS, Turn

_RENAMED = {
    "turn": "turn_number",
    "trigger": "injection_trigger",
    "break_type": "format_break_type",
    "total_latency_ms": "latency_ms",
    "gm_feedback_preview": "fact_cards",
    "guidance_preview": "guidance_cards",
}

# A bad value in one of these damages its record. In any other field it is only unknown.
GATED_FIELDS = frozenset(
    {
        *("turn_number", "condition", "allowed", "denied_reason", "hard_deny", "suggest_retry"),
        *("give_up", "total_generation_calls", "retry_steps", "preflight_retry_executed"),
        *("silent_correction", "repair_method", "repair_steps", "world_delta"),
    }
)
FIELD_TYPES = {
    name: kind
    for name, kind in get_type_hints(Turn, include_extras=True).items()
    if name in Turn.__struct_fields__ and name not in INTERNAL_FIELDS
}


@lru_cache(maxsize=256)
def keys_by_field(keys: tuple[str, ...]) -> dict[str, str]:
    """Which of a record's keys fills each `Turn` field, whatever their order.

    The exact name wins over another spelling, and a current name over an old one.
    """
    names = {field_name(key): key for key in sorted(keys)}
    names |= {key: key for key in keys if key in names}
    renamed = {_RENAMED[name]: key for name, key in names.items() if name in _RENAMED}
    return renamed | {name: key for name, key in names.items() if name in FIELD_TYPES}


def coerce(name: str, logged: Any) -> Any:
    """`logged` as the type of field `name`: `"3"` as 3, `TRUE` as true, `a|b` as a list.

    A value of that type is returned unchanged. Raises `ValueError` for one that cannot be read.
    """
    return _COERCIONS[name](logged)


def checked(name: str, logged: Any) -> Any:
    """As `coerce`, but also raises for a value outside the field's range."""
    try:
        return msgspec.convert(coerce(name, logged), FIELD_TYPES[name])
    except msgspec.ValidationError as error:
        problem = str(error).replace("`", "").replace("$", "").replace(" | null", "")
        raise ValueError(problem[0].lower() + problem[1:]) from None


def _as_texts(value: Any) -> list[str] | None:
    if value is None:
        return None
    if isinstance(value, list):
        items = (item.get("intent") if isinstance(item, dict) else item for item in value)
        return [text for text in map(as_text, items) if text is not None]
    return [part.strip() for part in (as_text(value) or "").split("|") if part.strip()]


def _as_patch(value: Any) -> Any:
    if isinstance(value, str):
        return parse_json(value) if value.strip() else None
    return value


def _kinds() -> dict[str, msgspec.inspect.Type]:
    kinds = {name: msgspec.inspect.type_info(kind) for name, kind in FIELD_TYPES.items()}
    union = msgspec.inspect.UnionType
    return {
        name: kind.types[0] if isinstance(kind, union) else kind for name, kind in kinds.items()
    }


def _coercion(kind: msgspec.inspect.Type) -> Callable[[Any], Any]:
    match kind:
        case msgspec.inspect.ListType(item_type=msgspec.inspect.StrType()):
            return _as_texts
        case msgspec.inspect.ListType():
            return _as_patch
        case msgspec.inspect.StrType():
            return as_text
        case msgspec.inspect.BoolType():
            return as_flag
        case msgspec.inspect.IntType():
            return as_integer
    return as_number


_KINDS = _kinds()
_COERCIONS = {name: _coercion(kind) for name, kind in _KINDS.items()}
_TEXTS = {name: kind for name, kind in _KINDS.items() if isinstance(kind, msgspec.inspect.StrType)}
NAME_FIELDS = tuple(name for name, kind in _TEXTS.items() if kind.max_length)  # ids and codes
PROSE_FIELDS = frozenset(_TEXTS).difference(NAME_FIELDS)
