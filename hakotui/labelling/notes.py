"""What the user put on a run's turns: notes, in one append-only file outside it, and tags."""

import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, data_folder, read_records
from hakotui.labelling.tags import Tags, TurnKey, load_tags, save_tag
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row

_FORMAT = 1


class NoteChangedError(Exception):
    """Another monitor saved a different note on this turn while it was being edited."""

    def __init__(self, saved: str) -> None:
        super().__init__(saved)
        self.saved = saved  # empty if the other monitor removed the note


class Annotation(NamedTuple):
    """What the user put on one turn."""

    note: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def tags_text(self) -> str:
        return " ".join(f"#{tag}" for tag in self.tags)


UNANNOTATED = Annotation()


class Notes:
    """One run's notes and tags. A turn's last note wins; an empty text removes it."""

    def __init__(self, location: RunLocation) -> None:
        self._run = location.stored_name
        self._stamp: Stamp | None = None
        self._loading = threading.Lock()  # or a slow reading could replace a newer one
        self._damage: tuple[InputError, ...] = ()
        # Both are replaced, never changed: threads share them.
        self.texts: dict[TurnKey, str] = {}
        self.all_tags = Tags()  # of every run

    @property
    def tags(self) -> dict[TurnKey, tuple[str, ...]]:
        return self.all_tags.by_run.get(self._run, {})

    @property
    def damage(self) -> tuple[InputError, ...]:
        """Lines of the files that may have been notes or tags."""
        return self._damage + self.all_tags.damage

    def load(self) -> "Notes":
        """Read the files that have changed since the last call."""
        with self._loading:
            self._load_texts()
            self.all_tags = load_tags()
        return self

    def _load_texts(self) -> None:
        stamp = stamp_of(_notes_file())
        if stamp != self._stamp:
            texts, damage = {}, list[InputError]()
            for record in read_records(_notes_file(), _FORMAT, damage.append):
                match record:
                    case {"run": self._run, "session_id": str(session), "turn_number": int(number)}:
                        texts[session, number] = str(record.get("text") or "")
            self._damage = tuple(damage)
            self.texts, self._stamp = {turn: text for turn, text in texts.items() if text}, stamp

    def of(self, row: Row) -> str | None:
        return self.texts.get((row.session.id, row.number))

    def tags_of(self, row: Row) -> tuple[str, ...]:
        return self.tags.get((row.session.id, row.number), ())

    def annotation(self, row: Row) -> Annotation:
        return Annotation(self.of(row), self.tags_of(row))

    def toggle_digit(self, row: Row, digit: str) -> None:
        """Goes by the tags as last read, which the user has seen, not by a newer file."""
        if not (
            tag := self.all_tags.by_digit.get(digit) or self.load().all_tags.by_digit.get(digit)
        ):
            raise InputError(msg("No tag has the digit {digit} yet; # makes one.", digit=digit))
        self.set_tag(row, tag, tagged=tag not in self.tags_of(row))

    def set_tag(self, row: Row, typed: str, *, tagged: bool = True) -> None:
        """Raises `InputError` if `typed` cannot be a tag, or cannot be saved."""
        tag = self.load().all_tags.spelled(typed)
        save_tag(self._run, (row.session.id, row.number), tag, tagged=tagged)
        self.load()

    def set(self, row: Row, text: str, *, replacing: str | None = None) -> None:
        """Raises `NoteChangedError`, and saves nothing, if the note is no longer `replacing`."""
        if replacing is not None and (saved := self.load().of(row) or "") not in (replacing, text):
            raise NoteChangedError(saved)
        record = {
            "format": _FORMAT,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "run": self._run,
            "session_id": row.session.id,
            "turn_number": row.number,
            "text": text,
        }
        append_records(_notes_file(), record)
        self.load()


def _notes_file() -> Path:
    return data_folder() / "notes.jsonl"
