"""Finding the runner's directory for a run, or making one like it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from hakotui.recording.appender import Appender, Warn
from hakotui.recording.runner import RUN_PREFIX, experiment_of, start_time_of


def run_folders(output_dir: Path) -> set[Path]:
    try:
        return {output_dir / name for name in os.listdir(output_dir) if name.startswith(RUN_PREFIX)}
    except OSError:
        return set()


def claim_folder(
    output_dir: Path, experiment: str | None, is_fresh: Callable[[Path], bool], warn: Warn
) -> Appender | None:
    """An appender in the newest fresh directory of the experiment that no other recorder has."""
    own = [
        (started, folder)
        for folder in run_folders(output_dir)
        if (started := start_time_of(folder.name))
        and experiment in (None, experiment_of(folder.name))
    ]
    for _, folder in sorted(own, reverse=True):
        with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
            if is_fresh(folder):
                return Appender(folder, warn)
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
