"""Where a run is, and how the runner names its files."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hakotui.recording.runner import experiment_of, start_time_of

RESULTS, CSV = "results.json", "examples_index.csv"
JSON_LOG, JSONL_LOG = "turns_log.json", "turns_log.jsonl"
ARTIFACTS = "artifacts"
REPORT = "REPORT.md"


@dataclass(frozen=True)
class RunLocation:
    """A run's directory; or one file under another name, and the usual name to read it as."""

    path: Path
    read_as: str | None = None
    has_gates: bool = True  # a dialogue log has none
    folders_in_name: int = field(default=0, compare=False)  # above it, to tell it from a namesake

    @property
    def folder(self) -> Path:
        return self.path.parent if self.read_as else self.path

    @property
    def is_report(self) -> bool:
        """Whether it is a Markdown report, which has text to read but no turns to count."""
        return self.read_as == REPORT

    @property
    def name(self) -> str:
        parts = self.path.parts[-1 - self.folders_in_name :]
        return os.fsencode("/".join(parts)).decode(errors="replace")

    @property
    def experiment(self) -> str | None:
        return experiment_of(self.name)

    @property
    def started(self) -> datetime | None:
        return start_time_of(self.name)

    @property
    def stored_name(self) -> str:
        """How stored files refer to it. A name with a start time is unique, and survives a move."""
        return self.name if self.started else str(self.path).encode(errors="replace").decode()

    def file(self, file_name: str) -> Path:
        return self.path if file_name == self.read_as else self.path / file_name
