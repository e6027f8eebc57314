"""The lines of `recording.jsonl`, which docs/recording.md describes."""

import re
from functools import lru_cache
from typing import Any, Literal, get_args
from urllib.parse import unquote

import msgspec

from hakotui.base.errors import BadValueError
from hakotui.base.json_text import parse_json
from hakotui.base.messages import msg
from hakotui.base.values import as_mapping

FILE_NAME = "recording.jsonl"
FORMAT = 2
STEP_PATH = "/v1/gm/step"
GENERATE_PATH = "/api/generate"
_LLM_PATHS = (GENERATE_PATH, "/api/chat", "/chat/completions", "/v1/completions", "/v1/responses")
SESSION_PATH = "/v1/gm/session/"

Mode = Literal["wrap", "listen", "writer"]
Cause = Literal["unreachable", "dropped", "client_left"]
Route = Literal["step", "reset", "version", "llm"]

_LOGIN = re.compile(r"(?<=://)[^/\s]{1,2000}@")
_QUERY = re.compile(r"(https?://[^\s?'\"]{1,500}\?)[^\s'\"]+")


@lru_cache(maxsize=256)
def route_of(method: str, path: str) -> Route | None:
    """What a request asks for; `None` for one that tells nothing about a run."""
    if method == "POST" and path.rstrip("/").endswith(STEP_PATH):
        return "step"
    if method == "POST" and path.rstrip("/").endswith(_LLM_PATHS):
        return "llm"
    if method == "DELETE" and SESSION_PATH in path:
        return "reset"
    is_gm_version = path.endswith("/version") and not path.endswith("/api/version")  # Ollama's
    return "version" if method == "GET" and is_gm_version else None


def is_warm_up(session_id: str) -> bool:
    return session_id.startswith("warmup_") and session_id.removeprefix("warmup_").isdecimal()


class Event(msgspec.Struct, tag_field="type", kw_only=True, omit_defaults=True, gc=False):
    at: float  # seconds since the epoch


class Start(Event, tag="start"):
    format: int
    mode: Mode
    gm_url: str | None = None
    settings: dict[str, str] = msgspec.field(default_factory=dict)
    lock: str | None = None  # names the lock that its recorder holds on this file while it lives


class Request(Event, tag="request"):
    id: int
    method: str
    path: str
    body: Any = None

    @property
    def route(self) -> Route | None:
        return route_of(self.method, self.path)

    @property
    def session_id(self) -> str | None:
        """Of a step or a reset."""
        if self.route == "reset":
            return unquote(self.path.partition(SESSION_PATH)[2]) or None
        named = as_mapping(self.body).get("session_id") if self.route == "step" else None
        return named if isinstance(named, str) and named else None


class Response(Event, tag="response"):
    id: int
    status: int
    body: Any = None


class Failure(Event, tag="failure"):
    id: int
    cause: Cause


class Log(Event, tag="log"):
    line: str


class Gap(Event, tag="gap"):
    lost: int  # lines that could not be written
    id: int | None = None  # the request whose answer it stands for
    reason: str | None = None  # in English; given if a limit of the recorder's was the cause


class End(Event, tag="end"):
    exit_code: int | None = None  # none if the recorder could not see the runner
    error: str | None = None
    interrupted: bool = False  # by Ctrl-C or SIGTERM, whatever the runner then exited with
    turns: int | None = None  # that a writer appended to its turn log


AnyEvent = Start | Request | Response | Failure | Log | Gap | End
_KINDS = {kind.__struct_config__.tag: kind for kind in get_args(AnyEvent)}


def encode_event(event: AnyEvent) -> bytes:
    return msgspec.json.encode(event) + b"\n"


def decode_event(line: bytes) -> AnyEvent:
    """The event on one line. Raises `ValueError` if the line is damaged."""
    document = parse_json(line)
    # msgspec works a union out anew on every call; it is left to explain an unknown type.
    kind = _KINDS.get(str(as_mapping(document).get("type")), AnyEvent)
    try:
        event: AnyEvent = msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadValueError(msg("not a recording event ({cause})", cause=error)) from None
    return event


def redact_text(text: str) -> str:
    """Without any URL's login or query string, which a recording never holds."""
    return _QUERY.sub(r"\1***", _LOGIN.sub("***@", text))
