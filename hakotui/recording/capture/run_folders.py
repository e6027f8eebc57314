"""Finding the runner's directory for a run, or making one like it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from hakotui.recording.appender import Journal, Warn
from hakotui.runs.location import RUN_PREFIX, RunLocation


def run_folders(output_dir: Path) -> set[Path]:
    try:
        return {output_dir / name for name in os.listdir(output_dir) if name.startswith(RUN_PREFIX)}
    except OSError:
        return set()


def claim_folder(
    output_dir: Path, experiment: str | None, is_fresh: Callable[[Path], bool], warn: Warn
) -> Journal | None:
    """A journal in the newest fresh directory of the experiment that no other recorder has."""
    folders = (RunLocation(folder) for folder in run_folders(output_dir))
    own = [run for run in folders if run.started and experiment in (None, run.experiment)]
    for run in sorted(own, key=lambda run: run.started or datetime.min, reverse=True):
        with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
            if is_fresh(run.path):
                return Journal(run.path, warn)
    return None


def make_folder(output_dir: Path, experiment: str) -> Path:
    name = re.sub(r"[/\0-\x1f]", "_", experiment)[:60]
    output_dir.mkdir(parents=True, exist_ok=True)
    started = datetime.now()
    while True:
        folder = output_dir / f"{RUN_PREFIX}{name}_{started:%Y%m%d_%H%M%S}"
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        started += timedelta(seconds=1)
