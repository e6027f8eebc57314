"""Embeddings from a server's `/v1/embeddings`."""

import re
import time
from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np

from hakotui.base.json_text import parse_json
from hakotui.base.messages import msg
from hakotui.config.settings import EmbeddingSettings
from hakotui.language.sentences import within
from hakotui.models import server
from hakotui.models.interfaces import ModelUnavailable, Vectors, unit_rows
from hakotui.models.server import ServerError, seconds_to_wait

_BATCH = 32  # text-embeddings-inference takes no more
_TOO_MANY = re.compile("batch|too many", re.IGNORECASE)


class ServerEmbedder:
    def __init__(self, url: str, settings: EmbeddingSettings) -> None:
        self._settings = settings
        try:
            self._base = server.openai_url(server.base_url(url))
        except ServerError as error:
            raise ModelUnavailable(
                msg("{place}: {problem}", place="embedding.url", problem=error)
            ) from None
        self.identity = f"{settings.model}@{self._base}"
        self._width: int | None = None
        self._batch = _BATCH
        self._request(["."])  # a server that is down shows now, not in a trial

    def embed(self, texts: Sequence[str]) -> Vectors:
        # Servers cut what is too long without a word, so they get only short parts.
        size = self._settings.window_characters
        parts = [(row, p) for row, text in enumerate(texts) for p in within(text, size) or [" "]]
        sums = np.zeros((len(texts), self._width or 0), np.float32)
        while parts:
            batch = parts[: self._batch]
            vectors = self._request([part for _, part in batch])
            if vectors is None:
                self._batch = len(batch) // 2
                continue
            for (row, part), vector in zip(batch, vectors, strict=True):
                sums[row] += vector * len(part)
            del parts[: len(batch)]
        return unit_rows(sums)

    def embed_in_one_pass(self, text: str) -> tuple[Vectors, bool]:
        return self.embed([text])[0], False

    def _request(self, texts: list[str]) -> "Vectors | None":
        """`None` if the server takes fewer texts at a time."""
        key = self._settings.api_key_env
        try:
            with server.talking_to(self._base, key):
                response = self._post(texts)
                if response.is_success:
                    return self._rows(parse_json(response.content), len(texts))
                is_too_many = response.status_code == 413 or _TOO_MANY.search(
                    server.error_text(response)
                )
                if len(texts) > 1 and is_too_many:
                    return None
                raise ServerError(server.refusal(response, key))
        except ServerError as error:
            raise ModelUnavailable(error.problem, error.path) from None

    def _post(self, texts: list[str]) -> httpx2.Response:
        settings, waits = self._settings, 0
        options = server.client_options(self._base, settings.api_key_env, settings.timeout_seconds)
        body = {"model": settings.model, "input": texts}
        while True:
            response = httpx2.post(f"{self._base}/embeddings", json=body, **options)
            if (seconds := seconds_to_wait(response, waits, settings.api_key_env)) is None:
                return response
            time.sleep(seconds)
            waits += 1

    def _rows(self, document: Any, count: int) -> Vectors:
        try:
            entries = sorted(document["data"], key=lambda entry: entry.get("index", 0))
            rows = np.array([entry["embedding"] for entry in entries], np.float32)
            self._width = self._width or rows.shape[1]
            if rows.shape == (count, self._width) and np.isfinite(rows).all() and rows.any():
                return unit_rows(rows)
        except (AttributeError, LookupError, TypeError, ValueError):
            pass
        raise ServerError(msg("the answer holds no embedding for each text; check embedding.model"))
