"""Searches saved by name, in one append-only file."""

import re
import unicodedata
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from hakotui.analysis.flags.dialogue import DIALOGUE_FLAG_NAMES
from hakotui.analysis.query import parse_query
from hakotui.analysis.query.syntax import Term, spelled, tokens
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.base.storage import append_records, data_folder, read_records
from hakotui.language.folding import fold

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
