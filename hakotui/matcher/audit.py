"""The audit log: one JSON line for every match operation."""

from pathlib import Path
from typing import Any

from hakotui.files.storage import data_folder
from hakotui.matcher.result import Match

FORMAT = 1


def audit_path() -> Path:
    return data_folder() / "matcher" / "audit.jsonl"


def audit_entry(match: Match, origin: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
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
