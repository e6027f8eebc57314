"""Keeping credentials out of a recording. Headers and query strings are never recorded."""

import re
from functools import lru_cache
from typing import Any

_SECRET_NAME = r"(?:api[_-]?key|(?<![a-z])token|secret|passw(?:or)?d|authorization|credentials?)"
_IN_TEXT = (
    (re.compile(r"(?<=://)[^/\s@]{1,500}@"), "***@"),
    (re.compile(r"(https?://[^\s?'\"]{1,500}\?)[^\s'\"]+"), r"\1***"),
    (re.compile(r"\b(Bearer|Basic) [\w.~+/=-]{8,}"), r"\1 ***"),
    (
        re.compile(
            rf"(?i)({_SECRET_NAME}['\"]?\s?[=:]\s?['\"]?|--[\w-]{{0,20}}{_SECRET_NAME} )[^\s'\",]+"
        ),
        r"\1***",
    ),
    (re.compile(r"\b(?:sk-|hf_)[\w-]{16,}"), "***"),
)
_SECRET_KEY = re.compile(rf"(?i){_SECRET_NAME}$")


def redact_text(text: str) -> str:
    for pattern, mask in _IN_TEXT:
        text = pattern.sub(mask, text)
    return text


@lru_cache(maxsize=1024)
def _is_secret(key: str) -> bool:
    return _SECRET_KEY.search(key) is not None


def redact_body(body: Any) -> Any:
    """Only the top level: deeper down, `secret` may well be the name of a prop."""
    if isinstance(body, dict):
        return {key: "***" if _is_secret(key) else value for key, value in body.items()}
    return body
