"""From a logged record to a `Turn`, under every name that its fields have had.

A well-typed JSON record is decoded in one call; any other is read field by field. Neither way
interprets a value: both end in `normalise`, so they cannot disagree.
"""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any, get_type_hints

import msgspec

from hakotui.base.errors import BadValueError, at_place, cause_of
from hakotui.base.json_text import parse_json
from hakotui.base.messages import Message, msg
from hakotui.base.values import as_flag, as_integer, as_number, as_text, field_name
from hakotui.recording.runner import NO_BREAK, Whole
from hakotui.runs.turn import INTERNAL_FIELDS, BadValue, Turn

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
_IN_ANY_LOG = frozenset(
    {
        *("turn_number", "session_id", "condition", "scenario", "seed", "speaker"),
        *("latency_ms", "prompt_tokens", "injection_trigger"),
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


def tells_of_a_turn(keys: Collection[str]) -> bool:
    """Whether records with these keys are turns, and not another program's that number them."""
    fields = keys_by_field(tuple(keys))
    return len(fields) == len(keys) or not fields.keys() <= _IN_ANY_LOG


def coerce(name: str, logged: Any) -> Any:
    """`logged` as the type of field `name`: `"3"` as 3, `TRUE` as true, `a|b` as a list.

    A value of that type is returned unchanged. Raises `ValueError` for one that cannot be read.
    """
    return _COERCIONS[name](logged)


def _checked(name: str, logged: Any) -> Any:
    """As `coerce`, but also raises for a value outside the field's range."""
    try:
        return msgspec.convert(coerce(name, logged), FIELD_TYPES[name])
    except msgspec.ValidationError as error:
        # msgspec has no codes for its errors, so its own words are passed on.
        problem = str(error).replace("`", "").replace("$", "").replace(" | null", "")
        raise BadValueError(problem[0].lower() + problem[1:]) from None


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


_NOT_A_NAME = frozenset({"", "nan", "null", "#n/a", "n/a"})
_MOST_KEYS_DECODED_FAST = 300
_CODE_FIELDS = tuple(name for name in NAME_FIELDS if name != "session_id")
_codes_of = attrgetter(*_CODE_FIELDS)


def decode_turn(data: bytes) -> Turn:
    """The turn in one JSON record. Raises `ValueError`, naming the field, if it is damaged."""
    return _Layout.latest.decode(data) or _decode_in_its_own_layout(data)


def turn_from(record: Any) -> Turn:
    """The turn in a parsed record, with numbers as strings, `TRUE`, or lists joined by `|`.

    A bad value that no gate reads is left unknown and listed in `bad_values`. For any other
    damage this raises `ValueError`.
    """
    if not isinstance(record, Mapping):
        raise BadValueError(msg("not a JSON object"))
    values: dict[str, Any] = {}
    problems: dict[str, Message] = {}
    for name, key in keys_by_field(tuple(record)).items():
        try:
            values[name] = None if record[key] is None else _checked(name, record[key])
        except ValueError as error:
            problems[name] = at_place(key, cause_of(error))
    for name, problem in problems.items():
        # Without a condition of its own, the session's id says whether a turn is gated.
        if name in GATED_FIELDS or (name == "session_id" and not values.get("condition")):
            raise BadValueError(problem)
    if values.get("turn_number") is None:
        raise BadValueError(msg("turn_number is missing"))
    bad_values = tuple(BadValue(*each) for each in problems.items())
    return normalise(Turn(**values, bad_values=bad_values), values)


def normalise(turn: Turn, logged: Collection[str]) -> Turn:
    """Trim ids and codes, and read `N/A` as none. `logged` names the fields that the record has."""
    turn.session_id = _tidy(turn.session_id)
    for name, code in _untidy_codes(_codes_of(turn)):
        setattr(turn, name, code)
    if turn.format_break_type is None and "format_break_type" in logged:
        turn.format_break_type = NO_BREAK
    if turn.repair_method is None and "repair_method" in logged:
        turn.repair_method = NO_BREAK
    return turn


@lru_cache(maxsize=4096)
def _tidy(name: str | None) -> str | None:
    text = (name or "").strip()
    return None if text.lower() in _NOT_A_NAME else text


@lru_cache(maxsize=4096)
def _untidy_codes(codes: tuple[str | None, ...]) -> list[tuple[str, str | None]]:
    """The fields to change, with their tidy values. Few turns differ in these, so it is cached."""
    logged = zip(_CODE_FIELDS, codes, strict=True)
    return [(name, _tidy(code)) for name, code in logged if _tidy(code) != code]


class _Layout:
    """Decodes, in one call, the well-typed records that have exactly these keys."""

    latest: "_Layout"  # a log's records nearly always share one

    def __init__(self, keys: tuple[str, ...]) -> None:
        self._keys, self._logged = keys, keys_by_field(keys)
        self._decode: Callable[[bytes], Turn] | None = None
        self._times_seen = 0

    def note_use(self) -> None:
        """Building a decoder is slow, so it waits for a layout's second record."""
        self._times_seen += 1
        if self._times_seen == 2 and _can_decode_fast(self._keys):
            self._decode = msgspec.json.Decoder(_record_type(self._keys)).decode
        if self._decode:
            _Layout.latest = self

    def decode(self, data: bytes) -> Turn | None:
        try:
            return normalise(self._decode(data), self._logged) if self._decode else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None


_layout_of = lru_cache(maxsize=256)(_Layout)
_Layout.latest = _Layout(())


def _decode_in_its_own_layout(data: bytes) -> Turn:
    record = parse_json(data)
    if isinstance(record, dict):
        layout = _layout_of(tuple(record))
        layout.note_use()
        if turn := layout.decode(data):
            return turn
    return turn_from(record)


def _can_decode_fast(keys: tuple[str, ...]) -> bool:
    is_plain = all(key.isprintable() and not {'"', "\\"} & set(key) for key in keys)
    has_number = "turn_number" in keys_by_field(keys)
    return is_plain and has_number and len(keys) <= _MOST_KEYS_DECODED_FAST


def _record_type(keys: tuple[str, ...]) -> type[Turn]:
    """A `Turn` that requires each of `keys`, and refuses any other."""
    logged, shallow = keys_by_field(keys), _shallow_json(depth=4)
    types = FIELD_TYPES | {"world_delta": list[dict[str, shallow]] | None}  # type: ignore[valid-type]
    members: list[Any] = [(n, types[n], msgspec.field(name=key)) for n, key in logged.items()]
    for number, key in enumerate(key for key in keys if key not in logged.values()):
        members.append((f"unread_{number}", shallow, msgspec.field(name=key)))
    # Under a name that is not printable, and with no type, no log can set the other fields.
    blank = Turn(turn_number=0)
    for name in (*INTERNAL_FIELDS, *(FIELD_TYPES.keys() - logged.keys())):
        hidden = msgspec.field(default=getattr(blank, name), name=f"\x7f{name}")
        members.append((name, None, hidden))
    options: dict[str, Any] = {"kw_only": True, "forbid_unknown_fields": True, "gc": False}
    return msgspec.defstruct("LoggedTurn", members, bases=(Turn,), **options)  # type: ignore[return-value]


def _shallow_json(depth: int) -> Any:
    """Any JSON value up to `depth`. Deeper ones are left to `parse_json` and its limit."""
    scalar: Any = str | bool | Whole | float | None
    if depth == 0:
        return scalar
    inner = _shallow_json(depth - 1)
    return scalar | list[inner] | dict[str, inner]  # type: ignore[valid-type]
