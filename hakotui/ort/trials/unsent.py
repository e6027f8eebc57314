"""Text that was typed but not yet sent, kept across a crash."""

from contextlib import suppress
from pathlib import Path

import orjson

from hakotui.errors import InputError
from hakotui.files.jsontext import read_json
from hakotui.files.storage import write_atomically
from hakotui.files.values import as_mapping


class UnsentText:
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
