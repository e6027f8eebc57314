"""What the user chose to keep across restarts: searches, the list's columns and the baseline."""

import re
import unicodedata
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from hakotui.analysis.flags.dialogue import DIALOGUE_FLAG_NAMES
from hakotui.analysis.query import parse_query
from hakotui.analysis.query.syntax import Term, spelled, tokens
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.base.storage import append_records, data_folder, read_records
from hakotui.language.folding import fold
from hakotui.runs.formats.location import RunLocation

_DEFAULT_COLUMNS = ("give_up_rate",)
_FORMAT = 1
_SYNTAX = 2  # a record without one is from when a query had only words and filters
_FIRST_SYNTAX_TERM = re.compile(r'(-?)(?:([a-z_]+):)?(?:"([^"]*)"?|(\S+))', re.IGNORECASE)


class SavedSearches:
    """Named queries, read from their file once.

    A name's last record wins; a null query removes it.
    """

    def __init__(self) -> None:
        self.damage: list[InputError] = []  # lines that could not be read, for the user to see
        self._by_folded_name: dict[str, tuple[str, str]] = {}
        for record in read_records(_searches_file(), _FORMAT, self.damage.append):
            match record:
                case {"name": str(name), "query": str(query)}:
                    text = query if "syntax" in record else _in_todays_syntax(query)
                    self._by_folded_name[fold(name)] = name, text
                case {"name": str(name), "query": None}:
                    self._by_folded_name.pop(fold(name), None)

    @property
    def queries(self) -> dict[str, str]:
        """By name, in alphabetical order."""
        return dict(self._by_folded_name[name] for name in sorted(self._by_folded_name))

    def query_of(self, name: str) -> str | None:
        saved = self._by_folded_name.get(fold(name.strip()))
        return saved[1] if saved else None

    def expand(self, text: str) -> str:
        """`text` with each `saved:NAME` replaced. Raises `InputError` for an unknown name."""
        found = list(tokens(text))
        has_operators = any(token.kind != "term" for token in found)
        for token in reversed(found):
            if token.kind == "term" and token.term.key == "saved":
                query = self._required(token.term.value)
                has_or = any(each.kind == "OR" for each in tokens(query))
                if has_operators or (has_or and len(found) > 1):
                    query = f"({query or 'turn>=0'})"  # the empty query matches every turn
                text = text[: token.start] + query + text[token.end :]
        return text

    def save(self, name: str, text: str, flags: Collection[str] = DIALOGUE_FLAG_NAMES) -> None:
        """Raises `InputError` for a wrong name or query. `flags` are those that `is:` takes."""
        name, query = name.strip(), self.expand(text).strip()
        if not name or '"' in name:
            raise InputError(msg("a saved search needs a name, without quotes in it"))
        parse_query(query, flags=flags)
        self._append(name, query)
        self._by_folded_name[fold(name)] = name, query

    def remove(self, name: str) -> None:
        self._required(name)
        self._append(name.strip(), None)
        del self._by_folded_name[fold(name.strip())]

    def _required(self, name: str) -> str:
        query = self.query_of(name)
        if query is not None:
            return query
        if not self.queries:
            raise InputError(msg("no search is saved as {name}; none is saved yet", name=name))
        names = listed(self.queries)
        raise InputError(
            msg("no search is saved as {name}; use one of {names}", name=name, names=names)
        )

    def _append(self, name: str, query: str | None) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"format": _FORMAT, "syntax": _SYNTAX, "at": at, "name": name, "query": query}
        append_records(_searches_file(), record)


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


def _in_todays_syntax(query: str) -> str:
    """With quotes around what was text then and would be an operator now."""
    terms = _FIRST_SYNTAX_TERM.findall(unicodedata.normalize("NFKC", query))
    return " ".join(
        minus + spelled(Term(key.lower(), quoted or bare))
        for minus, key, quoted, bare in terms
        if quoted or bare
    )


def _searches_file() -> Path:
    return data_folder() / "searches.jsonl"


def _choices_file() -> Path:
    return data_folder() / "runs_list.jsonl"
