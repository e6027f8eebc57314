"""Where a run is, and how the runner names its folder and files."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

RESULTS, CSV = "results.json", "examples_index.csv"
JSON_LOG, JSONL_LOG = "turns_log.json", "turns_log.jsonl"
RECORDING = "recording.jsonl"
ARTIFACTS = "artifacts"
RUN_PREFIX = "gm_2x2_"
_RUN_NAME = re.compile(rf"(?:{RUN_PREFIX})?(.*)_(\d{{8}}_\d{{6}})", re.DOTALL)


@dataclass(frozen=True)
class RunLocation:
    """A run's directory; or one file under another name, and the usual name to read it as."""

    path: Path
    read_as: str | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent if self.read_as else self.path

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")

    @property
    def experiment(self) -> str | None:
        named = _RUN_NAME.fullmatch(self.name)
        return named.group(1) if named else None

    @property
    def started(self) -> datetime | None:
        if named := _RUN_NAME.fullmatch(self.name):
            digits = named.group(2)
            with suppress(ValueError):
                return datetime.fromisoformat(digits.replace("_", "T"))
        return None

    def file(self, file_name: str) -> Path:
        return self.path if file_name == self.read_as else self.path / file_name
