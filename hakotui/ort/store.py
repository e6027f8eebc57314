"""Trials on disk: a folder each, with an append-only log of events."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError, describe_os_error
from hakotui.files.jsontext import JsonError, check_nesting
from hakotui.files.limits import MAX_RECORD_BYTES
from hakotui.files.storage import append_records, data_folder, read_records, write_atomically
from hakotui.ort.drafts import Drafts
from hakotui.ort.prereg import now, sha256_of
from hakotui.ort.registry import read_prereg_bytes
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trial import Trial

FORMAT = 1
Event = dict[str, Any]


def event(name: str, **fields: Any) -> Event:
    made = {"format": FORMAT, "event": name, "at": now(), **fields}
    try:
        check_nesting(made)
        size = len(orjson.dumps(made))
    except (JsonError, orjson.JSONEncodeError):
        raise InputError("this text is not valid Unicode; type it again") from None
    if size >= MAX_RECORD_BYTES:  # it could not be read back
        raise InputError("a message is larger than 4 MiB; shorten it")
    return made


def message_event(message: Message, name: str = "message") -> Event:
    kept = {key: value for key, value in asdict(message).items() if value or key == "text"}
    return event(name, message=kept)


class TrialLog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.prereg_path = folder / "prereg.json"
        self._path = folder / "events.jsonl"
        self.trial, self._count = self._read()

    def _read(self) -> tuple[Trial, int]:
        trial, count = Trial(self.folder.name), 0
        try:
            for record in read_records(self._path, FORMAT):
                count += 1
                trial.apply(record)
        except (AttributeError, LookupError, TypeError):
            raise InputError("damaged event; restore the file", self._path, count) from None
        if trial.sha256:
            trial.prereg_intact &= self.prereg_hash() == trial.sha256
        return trial, count

    @property
    def is_blank(self) -> bool:
        """Opened and left, with nothing typed."""
        trial = self.trial
        return not (trial.messages or trial.logged or Drafts(self.folder).get("message-0"))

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
                append_records(self._path, *events)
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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trials = folder / "trials"

    @classmethod
    def of(cls, settings: OrtSettings) -> "Store":
        return cls(Path(settings.folder).expanduser() if settings.folder else data_folder() / "ort")

    def create(
        self, events: list[Event], name: str | None = None, prereg: bytes | None = None
    ) -> TrialLog:
        folder = self._trials / (name or f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")
        if prereg is not None:
            write_atomically(folder / "prereg.json", prereg)
        write_atomically(folder / "events.jsonl", b"".join(orjson.dumps(e) + b"\n" for e in events))
        return TrialLog(folder)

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
