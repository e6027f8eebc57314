"""The head of an HTTP message."""

import h11

LARGEST_HEAD = 16 << 20


def header(message: h11.Request | h11.Response, name: bytes) -> bytes:
    """The value of the header with that lower-case name; empty without one."""
    for sent_name, value in message.headers.raw_items():  # far quicker than iterating `headers`
        if sent_name.lower() == name:
            return value
    return b""


def content_encoding(message: h11.Request | h11.Response) -> str:
    return header(message, b"content-encoding").decode("latin-1").lower()
