"""The states in which the user has seen each run, kept across restarts."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.storage import append_records, data_folder, read_records

_FORMAT = 1
Record = dict[str, Any]


class SeenRuns:
    """Runs go by their `stored_name`. Nothing here touches the disk; `exchange` does.

    A record only ever adds, so the order of two monitors' records does not matter.
    """

    def __init__(self) -> None:
        self.unsaved: list[Record] = []
        self._folders: set[Path] = set()
        self._states: dict[str, set[str]] = {}  # none: it was there at first, and is not read yet

    def has_watched(self, path: Path) -> bool:
        return not self._folders.isdisjoint((path, *path.parents))

    def is_news(self, run: str, state: str) -> bool:
        return state not in self._states.get(run, ()) and not self.lacks_first_state(run)

    def lacks_first_state(self, run: str) -> bool:
        return run in self._states and not self._states[run]

    def begin_watching(self, path: Path, runs: Iterable[str]) -> None:
        """What is there at the first look is no news."""
        self._make({"watched": str(path), "runs": list(runs)})

    def note(self, states: Mapping[str, str]) -> None:
        new = {
            run: state for run, state in states.items() if state not in self._states.get(run, ())
        }
        if new:
            self._make({"seen": new})

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            match record:
                case {"watched": str(path), "runs": list(runs)}:
                    self._folders.add(Path(path))
                    for run in runs:
                        self._states.setdefault(str(run), set())
                case {"seen": dict(states)}:
                    for run, state in states.items():
                        self._states.setdefault(run, set()).add(str(state))

    def _make(self, fields: Record) -> None:
        self.unsaved.append({"format": _FORMAT} | fields)
        self.take(self.unsaved[-1:])


def exchange(unsaved: list[Record]) -> tuple[list[Record], list[InputError]]:
    """Stores `unsaved`. Returns all that is stored, another monitor's too, and what went wrong."""
    path = data_folder() / "seen.jsonl"
    stored: list[Record] = []
    problems: list[InputError] = []
    try:
        stored += read_records(path, _FORMAT, on_damage=problems.append)
        if unsaved:
            append_records(path, *unsaved)
    except InputError as error:
        problems.append(error)
    return stored, problems
