"""Trials on disk: a folder each, with an append-only log of events and any unsent text."""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import orjson

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.json_text import read_json
from hakotui.base.messages import msg
from hakotui.base.storage import (
    DamagedLine,
    append_records,
    data_folder,
    private_folder,
    read_records,
    sha256_of,
    write_atomically,
)
from hakotui.base.values import as_mapping
from hakotui.config.settings import OrtSettings
from hakotui.ort.prereg.model import read_prereg_bytes
from hakotui.ort.trials import events
from hakotui.ort.trials.events import Event
from hakotui.ort.trials.trial import Trial


class UnsentText:
    """What was typed into a trial's fields and not sent yet, by the field's name."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "drafts.json"
        self._texts = self._read()
        self._changes: dict[str, str | None] = {}

    def _read(self) -> dict[str, str]:
        with suppress(InputError):
            texts = as_mapping(as_mapping(read_json(self._path)).get("texts"))
            return {name: text for name, text in texts.items() if isinstance(text, str)}
        return {}

    def get(self, name: str, default: str = "") -> str:
        text = self._changes.get(name, self._texts.get(name))
        return default if text is None else text

    def put(self, name: str, text: str | None) -> None:
        self._changes[name] = text

    def save(self) -> None:
        """Over what is on disk now, since another window may have texts of its own."""
        if self._changes:
            texts = {
                k: text for k, text in (self._read() | self._changes).items() if text is not None
            }
            write_atomically(self._path, orjson.dumps({"format": 1, "texts": texts}))
            self._texts, self._changes = texts, {}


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
        with lock_file(self.folder) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            seen = self._count
            self.trial, self._count = self._read()
            if self._count != seen:
                raise InputError(msg("this trial went on in another window; it is up to date now"))
            if prereg is not None:
                write_atomically(self.prereg_path, prereg)
            try:
                append_records(self._path, *(event.as_json() for event in events))
            finally:
                self.trial, self._count = self._read()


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
        raise InputError(msg("no such file or trial; `hakotui ort list` shows the trials"), name)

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


@contextmanager
def lock_file(folder: Path) -> Iterator[int]:
    """The descriptor of a folder's lock file, for `flock`. Leaving the block frees any lock."""
    try:
        descriptor = os.open(folder / ".lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        problem = msg("cannot be written: {cause}", cause=describe_os_error(error))
        raise InputError(problem, folder) from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def read_trial(path: Path) -> tuple[Trial, int]:
    """The trial in an `events.jsonl`, and its number of events. Damage is an `InputError`.

    Version 0.1 left a line that a crash had cut in place, and wrote the step again after it.
    Such a line is passed over, with a caveat, if the next event shows that no step is missing.
    """
    trial, count = Trial(path.parent.name), 0
    cut: list[DamagedLine] = []
    for fields in read_records(path, events.FORMAT, cut.append):
        count += 1
        try:
            event = events.parse_event(fields)
            if cut and not (all(each.was_cut for each in cut) and _fits(trial, event)):
                break
            trial.cut_lines += len(cut)
            cut.clear()
            if _follows_a_gap(trial, event):
                problem = msg("an event before this one is missing; restore the file from a backup")
                raise InputError(problem, path, count + trial.cut_lines)
            trial.apply(event)
        except (IndexError, ValueError):
            problem = msg("damaged event; restore the file from a backup")
            raise InputError(problem, path, count + trial.cut_lines) from None
    if cut:
        problem = msg("damaged, so the trial has no verdict; restore the file from a backup")
        raise InputError(problem, path, cut[0].line)
    return trial, count


def _follows_a_gap(trial: Trial, event: events.Event) -> bool:
    """Checked from the preregistration on, where a missing message could change the verdict."""
    if isinstance(event, events.Scored | events.Confirmed):
        return not _fits(trial, event)
    if not isinstance(event, events.Said) or trial.prereg is None:
        return False
    if not trial.post_hoc:
        return not _fits(trial, event)
    if not trial.exchange:
        return event.message.kind != "offtopic"
    # A log may hold two messages of the user's in a row, but its import joins two such replies.
    last, message = trial.exchange[-1], event.message
    return last.role == message.role == "assistant" and last.number == message.number


def _fits(trial: Trial, event: events.Event) -> bool:
    """Whether the trial could take this step next."""
    if not trial.started:
        return False
    match event:
        case events.Said(message=message):
            if message.kind == "offtopic":  # a fork's history may end with the user's message
                return trial.drawn is not None and not (trial.exchange or trial.post_hoc)
            return trial.awaits_reply == (message.role == "assistant") and not trial.post_hoc
        case events.Preregistered():
            return trial.stage == "prereg"
        case events.Drawn():
            return trial.stage == "offtopic" and not trial.exchange
        case events.ModelNamed():
            return trial.stage == "prereg" or bool(trial.scores)
        case events.Interrupted():
            return trial.awaits_reply
        case events.Scored():
            return trial.is_finished and len(event.turns) == len(trial.replies)
        case events.Confirmed():
            return trial.judgement.verdict is not None
        case events.AnchorFixed():
            return trial.post_hoc or bool(trial.messages and not trial.awaits_reply)
        case events.TakenBack() | events.Abandoned():
            return trial.is_under_way
    return False
