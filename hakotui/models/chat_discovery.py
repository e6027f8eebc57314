"""Finding out which API a chat server speaks, and which models it has."""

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
    models: list[str]


async def find_server(url: str, settings: OrtSettings) -> Server:
    """The server at `url`, as a user typed it; raises `ServerError` if none answers.

    Ollama is spoken to natively even if given as /v1, which ignores the context size.
    """
    base = model_server.base_url(url)
    root = base.removesuffix("/v1")
    with model_server.talking_to(base, settings.api_key_env):
        async with model_server.async_client(
            base, settings.api_key_env, settings.timeout_seconds
        ) as client:
            version = (await _optional(client, f"{root}/api/version")).get("version")
            tags = await _optional(client, f"{root}/api/tags") if version else {}
            if "models" in tags:
                server = Server(root, "ollama", str(version), _names(tags["models"], "name"))
            else:
                base = model_server.openai_url(base)
                response = await client.get(f"{base}/models")
                if not response.is_success:
                    raise ServerError(model_server.refusal(response, settings.api_key_env))
                listed = as_mapping(parse_json(response.content)).get("data")
                server = Server(base, "openai", None, _names(listed, "id"))
        if not server.models:
            raise ServerError("the server lists no models; install one")
    return server


async def _optional(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    response = await client.get(url)
    try:
        return as_mapping(parse_json(response.content)) if response.is_success else {}
    except JsonError:
        return {}


def _names(entries: Any, key: str) -> list[str]:
    return sorted(str(name) for each in as_list(entries) if (name := as_mapping(each).get(key)))
