"""From a logged record to a `Turn`.

A well-typed JSON record is decoded in one call; any other is read field by field. Neither way
interprets a value: both end in `normalise`, so they cannot disagree.
"""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from hakotui.files.jsontext import parse_json
from hakotui.runner.turn_record import NO_BREAK, Whole
from hakotui.runs import fields
from hakotui.runs.turn import INTERNAL_FIELDS, BadValue, Turn

_NOT_A_NAME = frozenset({"", "nan", "null", "#n/a", "n/a"})
_MOST_KEYS_DECODED_FAST = 300
_CODE_FIELDS = tuple(name for name in fields.NAME_FIELDS if name != "session_id")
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
        raise ValueError("not a JSON object")
    values: dict[str, Any] = {}
    problems: dict[str, str] = {}
    for name, key in fields.keys_by_field(tuple(record)).items():
        try:
            values[name] = None if record[key] is None else fields.checked(name, record[key])
        except ValueError as error:
            problems[name] = f"{key}: {error}"
    for name, problem in problems.items():
        # Without a condition of its own, the session's id says whether a turn is gated.
        if name in fields.GATED_FIELDS or (name == "session_id" and not values.get("condition")):
            raise ValueError(problem)
    if values.get("turn_number") is None:
        raise ValueError("turn_number is missing")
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
        self._keys, self._logged = keys, fields.keys_by_field(keys)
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
    has_number = "turn_number" in fields.keys_by_field(keys)
    return is_plain and has_number and len(keys) <= _MOST_KEYS_DECODED_FAST


def _record_type(keys: tuple[str, ...]) -> type[Turn]:
    """A `Turn` that requires each of `keys`, and refuses any other."""
    logged, shallow = fields.keys_by_field(keys), _shallow_json(depth=4)
    types = fields.FIELD_TYPES | {"world_delta": list[dict[str, shallow]] | None}  # type: ignore[valid-type]
    members: list[Any] = [(n, types[n], msgspec.field(name=key)) for n, key in logged.items()]
    for number, key in enumerate(key for key in keys if key not in logged.values()):
        members.append((f"unread_{number}", shallow, msgspec.field(name=key)))
    # Under a name that is not printable, and with no type, no log can set the other fields.
    blank = Turn(turn_number=0)
    for name in (*INTERNAL_FIELDS, *(fields.FIELD_TYPES.keys() - logged.keys())):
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
