"""What the user chose for the runs list, kept across restarts: its columns and the baseline."""

from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.storage import append_records, data_folder, read_records
from hakotui.runs.formats.location import RunLocation

_DEFAULT_COLUMNS = ("give_up_rate",)
_FORMAT = 1


class ListChoices:
    """The columns of the runs list, and the run that is pinned as the baseline.

    A choice applies at once. Only `load` and `save` touch the disk, and any thread may call them.
    The file is a log in which later records win, so two monitors lose none of each other's.
    """

    def __init__(self) -> None:
        self.columns: tuple[str, ...] = _DEFAULT_COLUMNS  # metric names
        self._pinned: tuple[str, ...] = ()  # oldest first; other results folders have their own
        self._made: list[dict[str, Any]] = []
        self._unsaved: deque[dict[str, Any]] = deque()
        self._saving = Lock()

    def load(self) -> list[InputError]:
        """Returns the lines that could not be read; the others still apply."""
        damage: list[InputError] = []
        stored = list(read_records(_choices_file(), _FORMAT, on_damage=damage.append))
        for record in (*stored, *self._made):
            self._apply(record)
        return damage

    def save(self) -> None:
        """Raises `InputError` if the file cannot be written; the next call tries again."""
        with self._saving:
            while self._unsaved:
                append_records(_choices_file(), self._unsaved[0])
                self._unsaved.popleft()

    def baseline(self, watched: Iterable[RunLocation]) -> RunLocation | None:
        """Of the watched runs, the one that was pinned last."""
        by_name = {each.stored_name: each for each in watched} if self._pinned else {}
        return next((by_name[name] for name in reversed(self._pinned) if name in by_name), None)

    def toggle_baseline(self, run: RunLocation, watched: Iterable[RunLocation]) -> None:
        """Pins `run` in place of any other watched run, or unpins it if it is the baseline."""
        watched = list(watched)
        was_baseline = self.baseline(watched) == run
        for name in sorted({each.stored_name for each in watched}.intersection(self._pinned)):
            self._choose({"run": name, "pinned": False})
        if not was_baseline:
            self._choose({"run": run.stored_name, "pinned": True})

    def choose_columns(self, metrics: Sequence[str]) -> None:
        self._choose({"columns": list(metrics)})

    def _choose(self, choice: dict[str, Any]) -> None:
        record = {"format": _FORMAT} | choice
        self._made.append(record)
        self._unsaved.append(record)
        self._apply(record)

    def _apply(self, record: dict[str, Any]) -> None:
        match record:
            case {"columns": list(names)}:
                self.columns = tuple(dict.fromkeys(map(str, names)))
            case {"run": str(name), "pinned": bool(pinned)}:
                others = tuple(each for each in self._pinned if each != name)
                self._pinned = (*others, name) if pinned else others


def _choices_file() -> Path:
    return data_folder() / "runs_list.jsonl"
