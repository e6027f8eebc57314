"""The GM and the LLM that a replay talks to: what it needs of each, and both over HTTP."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

import httpx2
import orjson

from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.messages import msg
from hakotui.base.values import as_mapping
from hakotui.models import server
from hakotui.models.ollama_loading import context_in_use, context_to_ask
from hakotui.models.server import ServerError, ServerUnusable
from hakotui.recording.events import GENERATE_PATH, SESSION_PATH, STEP_PATH
from hakotui.recording.llm_bodies import http_failure
from hakotui.replay.replies import Body, Failed, Reply
from hakotui.replay.script import DROPPED, reply_in

GM_TIMEOUT_SECONDS = 30.0  # the runner's
_LLM_TIMEOUT_SECONDS = 180.0  # the runner's 60, and time to load the model as its warm-up does
_MOST_TIMEOUTS = 3  # in a row
_JSON = {"Content-Type": "application/json"}
_NOT_REACHED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class Gm(Protocol):
    """Each call raises `ServerError` if the GM cannot be reached."""

    def step(self, request: Body) -> Reply: ...

    def forget(self, session_id: str) -> None: ...


class Llm(Protocol):
    def generate(self, request: Body) -> str:
        """Raises `ServerError` if this request failed, and `ServerUnusable` if any would."""


class HttpGm:
    def __init__(self, url: str) -> None:
        self.url = server.base_url(url).removesuffix(STEP_PATH)
        self._http = httpx2.Client(**server.client_options(self.url, None, GM_TIMEOUT_SECONDS))
        self._steps = httpx2.URL(self.url + STEP_PATH)
        self._has_answered, self._timeouts = False, 0

    def step(self, request: Body) -> Reply:
        if self._timeouts >= _MOST_TIMEOUTS:
            raise ServerUnusable(msg("the GM has stopped answering"), self.url)
        with server.talking_to(self.url, None):
            try:
                response = self._http.post(
                    self._steps, content=orjson.dumps(request), headers=_JSON
                )
            except _NOT_REACHED:
                raise
            except httpx2.TimeoutException:
                self._timeouts += 1
                return Failed(msg("no reply in {seconds:.1f} s", seconds=GM_TIMEOUT_SECONDS))
            except httpx2.HTTPError:
                return Failed(DROPPED)
        if response.status_code in (404, 405) and not self._has_answered:
            problem = msg("has no {path}; is this the GM's address?", path=STEP_PATH)
            raise ServerUnusable(problem, self.url)
        self._has_answered, self._timeouts = True, 0
        return reply_in(response.status_code, _body_of(response))

    def forget(self, session_id: str) -> None:
        if self._timeouts:  # it would only wait again
            return
        with suppress(httpx2.HTTPError):  # the next step tells whether the GM is there
            self._http.delete(self.url + SESSION_PATH + session_id)

    def close(self) -> None:
        self._http.close()


class Ollama:
    """Asks as the runner does, but at the context size that the model is loaded with."""

    def __init__(self, url: str, wait_for_turn: Callable[[], None] = lambda: None) -> None:
        """`wait_for_turn` is called before each request, and returns when it may be sent."""
        self.url = server.base_url(url.strip().removesuffix(GENERATE_PATH)).removesuffix("/v1")
        self._wait_for_turn = wait_for_turn

    def generate(self, request: Body) -> str:
        self._wait_for_turn()
        with server.talking_to(self.url, None):
            return asyncio.run(self._generate(request))

    async def _generate(self, request: Body) -> str:
        model = str(request.get("model"))
        async with server.async_client(self.url, None, _LLM_TIMEOUT_SECONDS) as http:
            if size := await context_to_ask(http, self.url, model, 0, None):
                request = request | {"options": request["options"] | {"num_ctx": size}}
            for waits in count():
                response = await http.post(
                    self.url + GENERATE_PATH, json=request | {"stream": False}
                )
                is_busy = response.status_code in (429, 503)
                if (
                    not is_busy
                    or (seconds := server.seconds_to_wait(response, waits, None)) is None
                ):
                    break
                await asyncio.sleep(seconds)
            if not response.is_success:
                cause = server.quoted(server.error_text(response), None)
                kind = ServerUnusable if response.is_client_error else ServerError
                raise kind(http_failure(response.status_code, cause))
            if not size:
                await context_in_use(http, self.url, model)
        text = as_mapping(_body_of(response)).get("response")
        if not isinstance(text, str):
            raise ServerUnusable(msg("the answer has no `response`; is this Ollama's address?"))
        return text


def _body_of(response: httpx2.Response) -> Any:
    try:
        return parse_json(response.content)
    except JsonError:
        return response.text or None
