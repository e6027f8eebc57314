"""Finding out which API a chat server speaks, and which models it has."""

import re
from dataclasses import dataclass
from typing import Any

import httpx2

from hakotui.config.ort import OrtSettings
from hakotui.files.jsontext import JsonError, parse_json
from hakotui.files.values import as_list, as_mapping
from hakotui.models import model_server
from hakotui.models.model_server import ServerError


@dataclass(frozen=True)
class Server:
    url: str
    api: str  # "ollama" or "openai"
    version: str | None
    models: list[str]  # empty if the server does not list them

    def lists(self, model: str) -> bool:
        """Ollama adds `:latest` to a name in its list, Gemini `models/` and Anthropic a date."""
        name = re.escape(model.removesuffix("-latest"))
        spelling = re.compile(rf"(models/)?{name}(:latest|-latest|-\d{{8}})?", re.IGNORECASE)
        return any(map(spelling.fullmatch, self.models))

    def chat(self, model: str) -> dict[str, Any]:
        """What `ChatClient` needs in order to reach `model` here."""
        return {"url": self.url, "api": self.api, "version": self.version, "model": model}


async def find_server(url: str, settings: OrtSettings) -> Server:
    """The server at `url`, as a user typed it; raises `ServerError` if none answers.

    Ollama is spoken to natively even if given as /v1, which ignores the context size.
    """
    base = model_server.base_url(url)
    key = settings.api_key_env
    root = base.removesuffix("/v1")
    with model_server.talking_to(base, key):
        async with model_server.async_client(base, key, settings.timeout_seconds) as client:
            version = (await _optional(client, f"{root}/api/version")).get("version")
            tags = await _optional(client, f"{root}/api/tags") if version else {}
            if "models" not in tags:
                base = model_server.openai_url(base)
                return Server(base, "openai", None, await _listed(client, base, key))
        if not (names := _names(tags["models"], "name")):
            raise ServerError("Ollama has no models; install one with `ollama pull`")
    return Server(root, "ollama", str(version), names)


async def _listed(client: httpx2.AsyncClient, base: str, key_variable: str) -> list[str]:
    response = await client.get(f"{base}/models")
    if response.status_code in (400, 401):
        request = client.build_request("GET", f"{base}/models")
        request.headers.pop("Authorization", None)
        request.headers.update(model_server.anthropic_headers(key_variable))
        again = await client.send(request)
        response = again if again.is_success else response
    # A key may be allowed to chat and not to list, and some servers have no list.
    if response.status_code in (403, 404, 405, 429, 501):
        return []
    if not response.is_success:
        raise ServerError(model_server.refusal(response, key_variable))
    document = parse_json(response.content)
    return _names(as_mapping(document).get("data", document), "id")


async def _optional(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    response = await client.get(url)
    try:
        return as_mapping(parse_json(response.content)) if response.is_success else {}
    except JsonError:
        return {}


def _names(entries: Any, key: str) -> list[str]:
    return sorted(str(name) for each in as_list(entries) if (name := as_mapping(each).get(key)))
