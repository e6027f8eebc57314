"""Trials on disk: a folder each, with an append-only log of events."""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import orjson

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError, describe_os_error
from hakotui.files.storage import append_records, data_folder, private_folder, write_atomically
from hakotui.ort.prereg.hashes import read_prereg_bytes
from hakotui.ort.stamps import sha256_of
from hakotui.ort.trials.events import Event
from hakotui.ort.trials.reading import read_trial
from hakotui.ort.trials.trial import Trial
from hakotui.ort.trials.unsent import UnsentText


class TrialLog:
    """One trial's folder. `trial` is what its events added up to when last read."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store_folder = folder, folder.parent.parent
        self.prereg_path = folder / "prereg.json"
        self._path = folder / "events.jsonl"
        self.trial, self._count = self._read()

    def _read(self) -> tuple[Trial, int]:
        trial, count = read_trial(self._path)
        if trial.sha256:
            trial.prereg_intact &= self.prereg_hash() == trial.sha256
        return trial, count

    @property
    def is_blank(self) -> bool:
        """Opened and left, with nothing typed."""
        trial = self.trial
        return not (
            trial.messages
            or trial.study
            or trial.logged
            or UnsentText(self.folder).get("message-0")
        )

    def prereg_hash(self) -> str | None:
        is_there = self.prereg_path.is_file()
        return sha256_of(read_prereg_bytes(self.prereg_path)) if is_there else None

    def append(self, *events: Event, prereg: bytes | None = None) -> None:
        """Refuses if another window got there first, so no step happens twice."""
        with self._locked():
            seen = self._count
            self.trial, self._count = self._read()
            if self._count != seen:
                raise InputError("this trial went on in another window; it is up to date now")
            if prereg is not None:
                write_atomically(self.prereg_path, prereg)
            try:
                append_records(self._path, *(event.as_json() for event in events))
            finally:
                self.trial, self._count = self._read()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            descriptor = os.open(self.folder / ".lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            problem = f"cannot be written: {describe_os_error(error)}"
            raise InputError(problem, self.folder) from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class Store:
    """The folder of everything that ORT keeps."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trials = folder / "trials"

    @classmethod
    def of(cls, settings: OrtSettings) -> "Store":
        if settings.folder:
            return cls(private_folder(Path(settings.folder).expanduser()))
        return cls(data_folder() / "ort")

    def create(
        self, events: list[Event], name: str | None = None, prereg: bytes | None = None
    ) -> TrialLog:
        folder = self._trials / (name or f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
        lines = b"".join(orjson.dumps(event.as_json()) + b"\n" for event in events)
        if prereg is not None:
            write_atomically(folder / "prereg.json", prereg)
        write_atomically(folder / "events.jsonl", lines)
        return TrialLog(folder)

    def events_path(self, name: str) -> Path:
        return self._trials / name / "events.jsonl"

    def find(self, name: str) -> TrialLog | None:
        folder = self._trials / name
        is_there = re.fullmatch(r"[\w-]{1,60}", name) and os.path.isfile(folder / "events.jsonl")
        return TrialLog(folder) if is_there else None

    def open(self, name: str) -> TrialLog:
        if log := self.find(name):
            return log
        raise InputError("no such file or trial; `hakotui ort list` shows the trials", name)

    def read_all(self) -> tuple[list[TrialLog], list[InputError]]:
        """Newest first. One damaged trial does not hide the others."""
        logs, problems = [], []
        for path in self._trials.glob("*/events.jsonl"):
            try:
                logs.append(TrialLog(path.parent))
            except InputError as error:
                problems.append(error)
        logs = [log for log in logs if not log.is_blank]
        logs.sort(key=lambda log: (log.trial.started, log.trial.id), reverse=True)
        return logs, problems
