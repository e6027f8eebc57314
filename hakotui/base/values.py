"""Values as spreadsheets and people write them. Blank is `None`; nonsense is a `ValueError`."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg

_BLANK = frozenset({"", "nan", "none", "null", "n/a", "#n/a", "na"})
_FLAGS = dict.fromkeys(("true", "1", "1.0", "yes", "y"), True) | dict.fromkeys(
    ("false", "0", "0.0", "no", "n"), False
)
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
_GROUPED = re.compile(r"-?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})")


@lru_cache(maxsize=4096)
def field_name(header: str) -> str:
    """`Turn Number`, `turn-number` and `turnNumber` are all `turn_number`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", header))
    return re.sub(r"[\s\-]+", "_", spaced.strip("\ufeff").strip().lower())


def _plain(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().lower()


def _excerpt(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else text[:39] + "…"


def as_flag(value: Any) -> bool | None:
    if isinstance(value, bool):
        return value
    text = _plain(value)
    if text in _FLAGS:
        return _FLAGS[text]
    if text in _BLANK:
        return None
    raise BadValueError(msg("{value} is not true or false", value=_excerpt(value)))


def as_number(value: Any) -> float | None:
    text = _plain(value)
    if text in _BLANK:
        return None
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    elif _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif re.fullmatch(r"-?\d+,\d{3}", text):
        raise BadValueError(
            msg("{value} is ambiguous; write it with a decimal point", value=_excerpt(value))
        )
    try:
        number = float(text)
    except ValueError:
        raise BadValueError(msg("{value} is not a number", value=_excerpt(value))) from None
    return number if math.isfinite(number) else None


def as_integer(value: Any) -> int | None:
    if type(value) is int:
        return value
    number = as_number(value)
    if number is None:
        return None
    if not number.is_integer() or abs(number) > 2**53:
        raise BadValueError(msg("{value} is not a whole number", value=_excerpt(value)))
    return int(number)


def as_text(value: Any) -> str | None:
    if isinstance(value, dict | list):
        raise BadValueError(msg("{value} is not text", value=_excerpt(value)))
    return None if value is None else str(value)


def as_mapping(value: Any) -> dict[str, Any]:
    """For optional parts of a document: anything but an object holds nothing."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
