"""Asking Ollama for a model without disturbing whoever else is using it.

Ollama reloads a model when a request's `num_ctx` or `shift` differs from the loaded one's, and
unloads other models to make room for a new one (its `server/sched.go`).
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.messages import msg
from hakotui.base.storage import data_folder, write_atomically
from hakotui.base.values import as_list, as_mapping
from hakotui.models.server import ServerUnusable, quoted
from hakotui.models.server_use import is_in_use

# A mark says that hakotui had a model loaded, and with what context size; another size means that
# someone else has loaded it since. Marks are files, so that a resumed study knows its own models.
_IDLE_SECONDS = 300  # after which Ollama unloads a model
_MARKS_COUNT_FROM = time.time() - 2 * _IDLE_SECONDS
_LOADING = "loading"


def tagged(model: str) -> str:
    return model.lower() if ":" in model.rpartition("/")[2] else f"{model.lower()}:latest"


def is_cloud_name(model: str) -> bool:
    """Ollama relays such a name even if its list does not have it."""
    return tagged(model).rpartition(":")[2].rpartition("-")[2] == "cloud"


async def context_to_ask(
    http: httpx2.AsyncClient, base: str, model: str, wanted: int, key_variable: str | None
) -> int | None:
    """The `num_ctx` that causes no reload; `None` to send none, if the server does not tell.

    Raises `ServerUnusable` if loading the model could push out someone else's.
    """
    loaded, name = await _loaded(http, base), tagged(model)
    if loaded is None:
        return None
    if name in loaded:
        return loaded[name]
    for other, size in loaded.items():
        if not _is_ours(base, other, size) or _serves_a_recorder(base):
            raise ServerUnusable(
                msg(
                    "{other} is loaded and may be serving an experiment, and loading {model} could "
                    "unload it; if it is idle, `ollama stop {other}`, "
                    "or if both fit, load yours with `ollama run {model}`",
                    other=quoted(other, key_variable),
                    model=model,
                )
            )
    _mark(base, name, _LOADING)
    return wanted


async def context_in_use(http: httpx2.AsyncClient, base: str, model: str) -> int | None:
    """After a reply. It can be less than was asked for: a model has a largest size of its own."""
    name = tagged(model)
    loaded = await _loaded(http, base) or {}
    if _is_ours(base, name, size := loaded.get(name)):
        _mark(base, name, str(size))
    _unmark_all_but(base, [name, *loaded])
    return size


def _serves_a_recorder(base: str) -> bool:
    """An experiment may have begun to use a model that hakotui loaded."""
    address = urlsplit(base)
    port = address.port or (443 if address.scheme == "https" else 80)
    return is_in_use(address.hostname or "", port, _IDLE_SECONDS)


def _unmark_all_but(base: str, names: list[str]) -> None:
    """If a model that was swapped out is there again later, someone else has loaded it."""
    kept = [_mark_path(base, name) for name in names]
    with suppress(OSError):
        for path in kept[0].parent.glob(f"{_short(base)}-*"):
            if path not in kept and path.read_text(errors="replace") != _LOADING:
                path.unlink()


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _mark_path(base: str, name: str) -> Path:
    return data_folder() / "loaded" / f"{_short(base)}-{_short(name)}"


def _mark(base: str, name: str, size: str) -> None:
    with suppress(InputError):  # unmarked, the model counts as someone else's
        write_atomically(_mark_path(base, name), size.encode())


def _is_ours(base: str, name: str, size: int | None) -> bool:
    path = _mark_path(base, name)
    try:
        is_recent = path.stat().st_mtime >= _MARKS_COUNT_FROM
        return is_recent and path.read_text(errors="replace") in (_LOADING, str(size))
    except OSError:
        return False


async def _loaded(http: httpx2.AsyncClient, base: str) -> dict[str, int | None] | None:
    """The context size of each loaded chat model; `None` if the server has no such list."""
    response = await http.get(f"{base}/api/ps")
    try:
        document = as_mapping(parse_json(response.content)) if response.is_success else {}
    except JsonError:
        return None
    if "models" not in document:
        return None
    return {
        tagged(str(each.get("name") or each.get("model"))): _size(each.get("context_length"))
        for each in map(as_mapping, as_list(document["models"]))
        if not _only_embeds(each)
    }


def _size(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _only_embeds(entry: dict[str, Any]) -> bool:
    family = str(as_mapping(entry.get("details")).get("family"))
    return "bert" in family or "embed" in str(entry.get("name"))
