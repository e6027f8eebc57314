"""What goes into a match and what comes out, and the audit log's line for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hakotui.base.messages import Words, english
from hakotui.base.storage import data_folder
from hakotui.runs.world import World

_AUDIT_FORMAT = 1


class Objects(NamedTuple):
    """A copy of a world's names, so that no matcher can reach the world itself."""

    names: tuple[str, ...]
    aliases: tuple[tuple[str, str], ...] = ()  # another name, and its object

    @classmethod
    def named(cls, names: Iterable[str]) -> "Objects":
        return cls(tuple(dict.fromkeys(names)))

    @classmethod
    def of(cls, world: World) -> "Objects":
        names = tuple(world.objects)
        return cls(names, tuple(pair for pair in world.aliases.items() if pair[1] in names))


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float
    method: str
    reason: Words

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"reason": english(self.reason)}


@dataclass(frozen=True)
class Match:
    query: str
    objects: Objects
    matcher: str
    threshold: float
    candidates: tuple[Candidate, ...]  # suggestions only, best first
    mentioned: tuple[str, ...]  # named in the phrase, which is about something else
    timestamp: str
    below_threshold: bool = False  # an object was found, but scored too little

    @property
    def best(self) -> str | None:
        return self.candidates[0].name if self.candidates else None


def audit_path() -> Path:
    return data_folder() / "matcher" / "audit.jsonl"


def audit_entry(match: Match, origin: str) -> dict[str, Any]:
    return {
        "format": _AUDIT_FORMAT,
        "timestamp": match.timestamp,
        "input_query": match.query,
        "world_objects": list(match.objects.names),
        "candidates": [candidate.as_json() for candidate in match.candidates],
        "adopted": None,
        "status": "suggested" if match.candidates else "no_match",
        "mentioned": list(match.mentioned),
        "matcher": match.matcher,
        "threshold": match.threshold,
        "origin": origin,
    }
