"""Finding out which API a chat server speaks, and which models it has."""

import re
from dataclasses import dataclass, field
from typing import Any

import httpx2

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.messages import msg
from hakotui.base.values import as_list, as_mapping
from hakotui.config.settings import OrtSettings
from hakotui.models import server
from hakotui.models.ollama_loading import is_cloud_name, tagged
from hakotui.models.server import ServerError

_MOST_PAGES = 100


@dataclass(frozen=True)
class Server:
    url: str
    api: str  # "ollama" or "openai"
    version: str | None
    models: list[str]  # empty if the server does not list them
    relayed: dict[str, str] = field(default_factory=dict)  # where Ollama sends a model's chats on

    def lists(self, model: str) -> bool:
        """Ollama adds `:latest` to a name in its list, Gemini `models/` and Anthropic a date."""
        name = re.escape(model.removesuffix("-latest"))
        spelling = re.compile(rf"(models/)?{name}(:latest|-latest|-\d{{8}})?", re.IGNORECASE)
        return any(map(spelling.fullmatch, self.models))

    def relay_of(self, model: str) -> str | None:
        """The host that Ollama passes this model's chats on to, if it does not run it itself."""
        for name, host in self.relayed.items():
            if tagged(name) == tagged(model):
                return host
        return "https://ollama.com" if self.api == "ollama" and is_cloud_name(model) else None

    def destination(self, model: str) -> str | None:
        """Where chats with `model` end up, or `None` if they stay on this machine."""
        is_here = server.is_on_this_machine(self.url)
        return self.relay_of(model) or (None if is_here else self.url)

    def chat(self, model: str) -> dict[str, Any]:
        """What `ChatClient` needs in order to reach `model` here."""
        chat = {"url": self.url, "api": self.api, "version": self.version, "model": model}
        return chat | ({"remote_host": host} if (host := self.relay_of(model)) else {})


async def find_server(url: str, settings: OrtSettings) -> Server:
    """The server at `url`, as a user typed it; raises `ServerError` if none answers.

    Ollama is spoken to natively even if given as /v1, which ignores the context size.
    """
    base = server.base_url(url)
    key = settings.api_key_env
    root = base.removesuffix("/v1")
    with server.talking_to(base, key):
        async with server.async_client(base, key, settings.timeout_seconds) as client:
            version = (await _optional(client, f"{root}/api/version")).get("version")
            tags = await _optional(client, f"{root}/api/tags") if version else {}
            if "models" not in tags:
                base = server.openai_url(base)
                return Server(base, "openai", None, await _listed(client, base, key))
        if not (names := _names(tags["models"], "name")):
            raise ServerError(msg("Ollama has no models; install one with `ollama pull`"))
    entries = [each for each in map(as_mapping, as_list(tags["models"])) if each.get("remote_host")]
    relayed = {str(each.get("name")): str(each["remote_host"]) for each in entries}
    return Server(root, "ollama", str(version), names, relayed)


async def _listed(client: httpx2.AsyncClient, base: str, key_variable: str) -> list[str]:
    response = await client.get(f"{base}/models")
    if response.status_code in (400, 401):
        request = client.build_request("GET", f"{base}/models")
        request.headers.pop("Authorization", None)
        request.headers.update(server.anthropic_headers(key_variable))
        again = await client.send(request)
        response = again if again.is_success else response
    # A key may be allowed to chat and not to list, and some servers have no list.
    if response.status_code in (403, 404, 405, 429, 501):
        return []
    if not response.is_success:
        raise ServerError(server.refusal(response, key_variable))
    document = parse_json(response.content)
    names = _names(as_mapping(document).get("data", document), "id")
    for _ in range(_MOST_PAGES):  # Anthropic lists 20 at a time
        page = as_mapping(document)
        if not page.get("has_more"):
            return sorted(set(names))
        after = {"after_id": str(page.get("last_id"))}
        response = await client.send(
            httpx2.Request(
                "GET",
                f"{base}/models",
                params=after,
                headers=response.request.headers,
                extensions=response.request.extensions,
            )
        )
        if not response.is_success:
            break
        document = parse_json(response.content)
        names += _names(as_mapping(document).get("data"), "id")
    return []  # a part of the list would refuse a model that exists


async def _optional(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    response = await client.get(url)
    try:
        return as_mapping(parse_json(response.content)) if response.is_success else {}
    except JsonError:
        return {}


def _names(entries: Any, key: str) -> list[str]:
    return sorted(str(name) for each in as_list(entries) if (name := as_mapping(each).get(key)))
