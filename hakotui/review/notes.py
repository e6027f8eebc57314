"""Notes on turns, kept outside the run in one append-only file."""

from datetime import UTC, datetime
from pathlib import Path

from hakotui.files.storage import append_records, data_folder, read_records
from hakotui.runs.location import RunLocation
from hakotui.runs.run import Row

_FORMAT = 1


def _notes_file() -> Path:
    return data_folder() / "notes.jsonl"


class Notes:
    """One run's notes. A turn's last record wins; an empty text removes its note."""

    def __init__(self, location: RunLocation) -> None:
        # A name with a start time is unique, so notes follow such a run when it is moved.
        path = str(location.path).encode(errors="replace").decode()
        self._run = location.name if location.started else path
        self.texts: dict[tuple[str, int], str] = {}

    def load(self) -> "Notes":
        for record in read_records(_notes_file(), _FORMAT):
            match record:
                case {"run": self._run, "session_id": str(session), "turn_number": int(number)}:
                    self._remember((session, number), str(record.get("text") or ""))
        return self

    def of(self, row: Row) -> str | None:
        return self.texts.get((row.session.id, row.number))

    def set(self, row: Row, text: str) -> None:
        record = {
            "format": _FORMAT,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "run": self._run,
            "session_id": row.session.id,
            "turn_number": row.number,
            "text": text,
        }
        append_records(_notes_file(), record)
        self._remember((row.session.id, row.number), text)

    def _remember(self, turn: tuple[str, int], text: str) -> None:
        if text:
            self.texts[turn] = text
        else:
            self.texts.pop(turn, None)
