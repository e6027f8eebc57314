"""Reading a streamed chat reply: Ollama's JSON lines, or OpenAI's server-sent events."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx2

from hakotui.base.json_text import parse_json
from hakotui.base.values import as_list, as_mapping
from hakotui.language.reasoning import without_reasoning
from hakotui.models.server import OVERFLOW, ServerError, error_message

_AT_THE_LIMIT = ("length", "max_tokens", "model_length")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")


@dataclass
class Stream:
    text: str = ""
    stop: str | None = None  # the server's reason
    prompt_tokens: int | None = None
    reply_tokens: int = 0  # Ollama's count

    def add(self, line: bytes) -> None:
        """Takes one line of the response. Raises a `ServerError` if it reports one."""
        if line.startswith(b"error:"):  # llama.cpp, after a 200
            detail = line.removeprefix(b"error:").strip()
            cause = error_message(parse_json(detail)) if detail.startswith(b"{") else None
            raise chat_error(cause or detail.decode(errors="replace"))
        data = line.removeprefix(b"data:").strip()
        if data == b"[DONE]":
            self.stop = self.stop or "stop"
        if not data.startswith((b"{", b"[{")):
            return
        document = parse_json(data)
        chunk = as_mapping(document)
        if not (chunk.get("choices") or "done" in chunk) or chunk.get("error"):
            problem = error_message(document)
            if problem:
                raise chat_error(problem)
        choice = as_mapping(next(iter(as_list(chunk.get("choices"))), chunk))
        # Reasoning comes in fields of its own, which are never read.
        content = as_mapping(choice.get("delta") or choice.get("message")).get("content")
        self.text += _spoken(content)
        if reason := choice.get("finish_reason") or chunk.get("done_reason"):
            self.stop = str(reason).lower()
        elif chunk.get("done"):
            self.stop = "stop"
        usage = as_mapping(chunk.get("usage"))
        count = chunk.get("prompt_eval_count") or usage.get("prompt_tokens")
        if isinstance(count, int) and count:
            self.prompt_tokens = count
        if isinstance(count := chunk.get("eval_count"), int):
            self.reply_tokens = count

    @property
    def stopped_at_limit(self) -> bool:
        return self.stop in _AT_THE_LIMIT

    def whole_text(self) -> str:
        """The reply without its reasoning; a `ServerError` unless the model itself ended it."""
        if self.stop is None:
            raise ServerError("the reply broke off; try again")
        if not (self.stop in _FINISHED or self.stopped_at_limit):
            raise ServerError(f"the server interrupted the reply ({self.stop}); try again")
        if text := without_reasoning(self.text):
            return text
        mend = "raise ort.reply_tokens or ort.context_tokens" if self.stopped_at_limit else "retry"
        raise ServerError(f"the reply is empty; {mend}")


def _spoken(content: Any) -> str:
    """Content is text, or a list of typed parts, of which only those of type text are speech."""
    if isinstance(content, list):
        return "".join(map(_spoken, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _spoken(content.get("text"))
    return content if isinstance(content, str) else ""


async def lines_of(response: httpx2.Response) -> AsyncIterator[bytes]:
    """httpx2's own line reader also splits at U+2028, which JSON may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line.strip()
    yield rest.strip()


def chat_error(problem: str) -> ServerError:
    if OVERFLOW.search(problem):
        mend = "nothing was cut: raise ort.context_tokens or the server's context, then resume"
        return ServerError(f"{problem[:250]}; {mend}")
    return ServerError(problem)
