"""Telling which of the documented encodings a file was saved in."""

import codecs
from contextlib import suppress

SAMPLE_BYTES = 256 * 1024
UTF8 = "utf_8"
_DOCUMENTED = [UTF8, "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932"]


def detect_encoding(data: bytes) -> str:
    """The codec for a file's bytes. What fits none is UTF-8 whose reader names the damage."""
    # UTF-8 is never put to the guess: charset-normalizer reads an odd line, such as お茶é, as
    # Shift_JIS. The last character may be cut, as it is in a file that is being written.
    with suppress(UnicodeDecodeError):
        if "\0" not in codecs.getincrementaldecoder(UTF8)().decode(data):
            return UTF8
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_DOCUMENTED, preemptive_behaviour=False).best()
    return best.encoding if best else UTF8


def sample_of(data: bytes) -> bytes:
    """The start of a long file, cut between two characters whichever its encoding is."""
    if len(data) < SAMPLE_BYTES:
        return data
    # In these encodings no character goes on past a byte below "0" at a multiple of four.
    ends = (end for end in range(SAMPLE_BYTES, 0, -4) if data[end - 1] < ord("0"))
    return data[: next(ends, SAMPLE_BYTES)]
