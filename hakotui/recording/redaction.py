"""A recording holds no URL's login or query string, in an error's text either."""

import re

_LOGIN = re.compile(r"(?<=://)[^/\s]{1,2000}@")
_QUERY = re.compile(r"(https?://[^\s?'\"]{1,500}\?)[^\s'\"]+")


def redact_text(text: str) -> str:
    return _QUERY.sub(r"\1***", _LOGIN.sub("***@", text))
