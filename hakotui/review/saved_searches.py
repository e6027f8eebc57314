"""Searches saved by name, in one append-only file."""

import re
from datetime import UTC, datetime
from pathlib import Path

from hakotui.errors import InputError
from hakotui.files.storage import append_records, data_folder, read_records
from hakotui.language.folding import fold
from hakotui.review.search import parse_query

_FORMAT = 1
# A quoted phrase is matched too, so that `saved:` inside one is left as text.
_USE = re.compile(r'(?<!\S)saved:(?:"([^"]*)"?|(\S+))|"[^"]*"', re.IGNORECASE)


def _searches_file() -> Path:
    return data_folder() / "searches.jsonl"


class SavedSearches:
    """As stored when this was made. A name's last record wins; a null query removes it."""

    def __init__(self) -> None:
        self.damage: list[InputError] = []  # lines that could not be read, for the user to see
        self._by_folded_name: dict[str, tuple[str, str]] = {}
        for record in read_records(_searches_file(), _FORMAT, self.damage.append):
            match record:
                case {"name": str(name), "query": str(query)}:
                    self._by_folded_name[fold(name)] = name, query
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

        def replacement(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            return found[0] if name is None else self._required(name)

        return _USE.sub(replacement, text)

    def save(self, name: str, text: str) -> None:
        """Raises `InputError` for a wrong name or query."""
        name, query = name.strip(), self.expand(text).strip()
        if not name or '"' in name:
            raise InputError("a saved search needs a name, without quotes in it")
        parse_query(query)
        self._append(name, query)
        self._by_folded_name[fold(name)] = name, query

    def remove(self, name: str) -> None:
        self._required(name)
        self._append(name.strip(), None)
        del self._by_folded_name[fold(name.strip())]

    def _required(self, name: str) -> str:
        query = self.query_of(name)
        if query is None:
            mend = f"use one of {', '.join(self.queries)}" if self.queries else "none is saved yet"
            raise InputError(f"no search is saved as {name}; {mend}")
        return query

    def _append(self, name: str, query: str | None) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        append_records(
            _searches_file(), {"format": _FORMAT, "at": at, "name": name, "query": query}
        )
