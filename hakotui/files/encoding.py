"""Telling which encoding a file was saved in."""

import codecs
import re

SAMPLE_BYTES = 256 * 1024

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def detect_encoding(sample: bytes) -> str:
    """UTF-8 unless the start of the file shows otherwise; a few bad lines are only damage."""
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    if b"\0" in sample and (wide := _unmarked_utf16(sample)):
        return wide
    if _decode(sample, "utf-8") is not None:
        return "utf-8"
    lines = [line for line in sample.splitlines() if not line.isascii()]
    readable = sum(_decode(line, "utf-8") is not None for line in lines)
    if readable * 2 <= len(lines) and _is_japanese(_decode(sample, "cp932")):
        return "cp932"
    return "utf-8"


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[0:512:2].count(0), sample[1:512:2].count(0)
    if max(even, odd) * 16 < min(len(sample), 512) or min(even, odd) * 2 >= max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _decode(data: bytes, encoding: str) -> str | None:
    try:
        # Not final: the sample may end in the middle of a character.
        return codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeDecodeError:
        return None


def _is_japanese(text: str | None) -> bool:
    """Latin-1 and EUC-JP also decode as Shift_JIS, but to stray kanji or half-width kana."""
    if text is None:
        return False
    full_width = sum(map(len, re.findall("[\u3000-\u30ff\u4e00-\u9fff]{2,}|[ぁ-ヶ]", text)))
    return full_width > len(re.findall("[\uff61-\uff9f]", text))
