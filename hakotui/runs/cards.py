"""What the GM's guidance and fact cards say, in every shape they have had."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from hakotui.recording.runner import GIVE_UP_MARK

MISSING_OBJECT = "MISSING_OBJECT"
WRONG_LOCATION = "WRONG_LOCATION"
_KNOWN_CODES = (
    *(MISSING_OBJECT, WRONG_LOCATION, "NOT_OWNED", "INVALID_STATE", "CONTRADICTS_WORLD"),
    *("OUT_OF_SCOPE", "AMBIGUOUS_ACTION", "RATE_LIMITED"),
)

CardKind = Literal["block", "give_up", "resolved", "moved", "other"]


@dataclass(frozen=True)
class Listing:
    names: tuple[str, ...]
    more: int = 0  # left out as "(+3 more)"


@dataclass(frozen=True)
class Card:
    text: str
    kind: CardKind
    code: str | None = None
    target: str | None = None  # may be a whole clause
    resolved: str | None = None  # what the GM took the target to be, or the room moved to
    reason: str | None = None
    fix: str | None = None
    listings: dict[str, Listing] = field(default_factory=dict)  # objects_here, holding, exits


_HINT = re.compile(r"Hint:\s*\[(?:(.*)\]\s*(.*)|.*)", re.DOTALL)
_SYSTEM_ERROR = re.compile(r"Target object '(.*)' not found", re.DOTALL)
_TAG = re.compile(r"\[(ERROR_CODE|BLOCKED_TARGET|REASON|SUGGESTED_FIX)\]")
_TAG_END = re.compile(r"\[[A-Z_]{3,}\]|<<<|\b(?:OBJECTS_HERE|HOLDING|(?:AVAILABLE_)?EXITS):")
_LISTING = re.compile(r"\b(OBJECTS_HERE|HOLDING|(?:AVAILABLE_)?EXITS):(.*)")
_MORE = re.compile(r"\(\+(\d{1,9}) more\)")
_RESOLVED = re.compile(r"「(.+)」→「(.+)」で(?:解釈|生成)")
_MOVED = re.compile(r"(.+?)が(.+)に移動した")
_DENIAL_ENDINGS = {
    "は存在しない": MISSING_OBJECT,
    "を持っていない": "NOT_OWNED",
    "は現在地にない": WRONG_LOCATION,
}
_LONGEST_FACT = 500  # keeps the backtracking in fact patterns cheap


@lru_cache(maxsize=2048)
def parse_card(text: str) -> Card:
    """Never fails: an unknown shape is `other`, and a cut one gives what is left of it."""
    body = text.strip().removeprefix("FACT:").strip()
    if _TAG.search(body) or body.startswith("<<<SYSTEM_SIGNAL"):
        return _parse_block(text, body)
    if GIVE_UP_MARK in body:
        return Card(text, "give_up")
    if hint := _HINT.match(body):
        return _parse_hint(text, body, hint)
    if body.startswith("[SYSTEM_ERROR]"):
        found = _SYSTEM_ERROR.search(body[: 4 * _LONGEST_FACT])
        code = MISSING_OBJECT if "Target obj" in body else None
        return Card(text, "block", code, found.group(1) if found else None)
    return _parse_fact(text, body.removesuffix("。"))


def _parse_hint(text: str, body: str, hint: re.Match[str]) -> Card:
    target, marker, _ = body.partition("[")[2].partition("] does not exist")
    if marker:
        return Card(text, "block", MISSING_OBJECT, target)
    cut_short = "does not exist".startswith(hint.group(2) or "")
    return Card(text, "block", MISSING_OBJECT if cut_short else None, hint.group(1))


def _parse_fact(text: str, body: str) -> Card:
    for ending, code in _DENIAL_ENDINGS.items():
        if body.endswith(ending):
            return Card(text, "block", code, body.removesuffix(ending) or None)
    if len(body) <= _LONGEST_FACT:
        if resolved := _RESOLVED.fullmatch(body):
            return Card(text, "resolved", target=resolved.group(1), resolved=resolved.group(2))
        if moved := _MOVED.fullmatch(body):
            return Card(text, "moved", target=moved.group(1), resolved=moved.group(2))
    return Card(text, "other")


def _parse_block(text: str, body: str) -> Card:
    tags: dict[str, str] = {}
    for tag in _TAG.finditer(body):
        if tag.group(1) not in tags:
            end = _TAG_END.search(body, tag.end())
            tags[tag.group(1)] = body[tag.end() : end.start() if end else None].strip()
    code, target = (
        tags.get(name, "").partition("\n")[0].strip() or None
        for name in ("ERROR_CODE", "BLOCKED_TARGET")
    )
    if code and body.endswith(code):  # a preview may stop inside the code
        completions = [known for known in _KNOWN_CODES if known.startswith(code)]
        code = completions[0] if len(completions) == 1 else code
    listings = {
        name.removeprefix("AVAILABLE_").lower(): _parse_listing(items)
        for name, items in _LISTING.findall(body)
    }
    return Card(
        text, "block", code, target, None, tags.get("REASON"), tags.get("SUGGESTED_FIX"), listings
    )


def _parse_listing(items: str) -> Listing:
    more = _MORE.search(items)
    names = (name.strip() for name in _MORE.sub("", items).partition("<<<")[0].split(","))
    return Listing(
        tuple(name for name in names if name not in ("", "(none)", "...")),
        int(more.group(1)) if more else 0,
    )
