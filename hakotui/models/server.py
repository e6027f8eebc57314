"""What chat and embedding servers share: their address, key, errors and requests to wait."""

import ipaddress
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.request import getproxies

import httpx2
import socksio

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.messages import Words, msg, plural, sentences
from hakotui.base.values import as_list, as_mapping

_OVERFLOW = re.compile("context (length|size|window)")
_LONGEST_QUOTE = 300
_ENDPOINTS = ("/chat/completions", "/embeddings", "/models", "/api/chat", "/api")

MOST_WAITS = 7  # for one request; doubling from 1 s, they outlast a limit per minute
_LONGEST_SECONDS = 600
_PASSING = (408, 409, 429)  # and every 5xx
_IN_THE_BODY = re.compile(r'(?:retry in |"retryDelay":\s*")(\d+(?:\.\d+)?)(m?s)\b')  # Gemini


class ServerError(InputError):
    """The server could not be reached, or refused, or made no sense."""


class ServerUnusable(ServerError):
    """No request would get through now, whatever it asked."""


class EmptyReply(ServerError):
    """The model ended its reply without saying anything."""


def base_url(given: str) -> str:
    """`host:port`, or a pasted endpoint, as the address that paths are added to."""
    text = given.strip()
    try:
        url = httpx2.URL(text if "://" in text else f"http://{text}")
        is_host = re.fullmatch(
            r"[\w.:-]+", url.host.partition("%")[0] if ":" in url.host else url.host
        )
        is_valid = url.scheme in ("http", "https") and is_host and (url.port or 0) < 65536
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise ServerError(msg("not a server's address; write it as http://HOST:PORT"))
    if url.userinfo or url.query:
        raise ServerError(
            msg("the address would be stored; put its key in an environment variable")
        )
    address = str(url.copy_with(fragment=None)).rstrip("/")
    return next(
        (address.removesuffix(end) for end in _ENDPOINTS if url.path.endswith(end)), address
    )


def openai_url(base: str) -> str:
    """A bare host serves the OpenAI API under /v1; an address with a path is taken as given."""
    return f"{base}/v1" if httpx2.URL(base).path == "/" else base


def async_client(base: str, key_variable: str | None, timeout: float) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(**client_options(base, key_variable, timeout))


def client_options(base: str, key_variable: str | None, timeout: float) -> dict[str, Any]:
    """httpx2's arguments for the server at `base`, with the key from the variable named."""
    key = _key(key_variable)
    if not (key.isascii() and key.isprintable()):
        raise ServerError(
            msg(
                "${variable} holds characters that no API key has; set it again",
                variable=key_variable,
            )
        )
    trusts_env = not is_on_this_machine(base)  # a proxy cannot reach our loopback
    if trusts_env and (problem := proxy_problem()):
        raise ServerUnusable(problem)
    return {
        "headers": {"Authorization": f"Bearer {key}"} if key else {},
        "timeout": httpx2.Timeout(timeout, connect=min(timeout, 10)),
        "trust_env": trusts_env,
        "verify": _ssl_context(trusts_env),
    }


def proxy_problem() -> Words | None:
    """Why the environment's proxy settings are unusable. Their values may hold passwords."""
    proxies = getproxies()
    for scheme in ("http", "https", "all"):
        if address := proxies.get(scheme):
            try:
                url = httpx2.Proxy(address if "://" in address else f"http://{address}").url
                is_valid = url.host and (url.port or 0) < 65536
            except (httpx2.InvalidURL, ValueError):
                is_valid = False
            if not is_valid and proxies.get("no") != "*":
                return msg(
                    "${variable} is not a usable proxy; write it as http://HOST:PORT or "
                    "socks5://HOST:PORT, or unset it",
                    variable=_proxy_variable(scheme),
                )
    if "no" in proxies:
        try:
            httpx2.Client(verify=_ssl_context(False)).close()
        except (httpx2.InvalidURL, ValueError):
            return msg(
                "${variable} cannot be read; list hosts, separated by commas",
                variable=_proxy_variable("no"),
            )
    return None


def anthropic_headers(key_variable: str | None) -> dict[str, str]:
    """Anthropic's list of models wants these, though its chat takes the usual header."""
    return {"x-api-key": _key(key_variable), "anthropic-version": "2023-06-01"}


def origin(address: str) -> tuple[str, str, int | None]:
    url = httpx2.URL(base_url(address))
    return url.scheme, url.host, url.port


def is_on_this_machine(base: str) -> bool:
    host = httpx2.URL(base).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def talking_to(base: str, key_variable: str | None) -> Iterator[None]:
    """Turns every failure of the block into a `ServerError` that names the server."""

    def cause(error: Exception) -> str:
        return quoted(str(error), key_variable) or type(error).__name__

    try:
        yield
    except httpx2.ConnectTimeout:
        raise _unreachable(msg("cannot connect in time; is the link up?"), base) from None
    except httpx2.TimeoutException:
        problem = msg("no answer in time; try again, or raise timeout_seconds")
        raise ServerError(problem, base) from None
    except httpx2.ConnectError as error:
        problem = msg("cannot connect ({cause}); is the server running?", cause=cause(error))
        raise _unreachable(problem, base) from None
    except (httpx2.ProxyError, socksio.SOCKSError) as error:
        problem = msg("the proxy failed ({cause}); is the address right?", cause=cause(error))
        raise _unreachable(problem, base) from None
    except httpx2.HTTPError as error:
        problem = msg("the connection failed ({cause}); try again", cause=cause(error))
        raise ServerError(problem, base) from None
    except JsonError:
        raise ServerError(msg("the answer is not JSON; check the address"), base) from None
    except ServerError as error:
        raise type(error)(error.problem, base) from None


def quoted(servers_text: str, key_variable: str | None) -> str:
    """One short line without the key, which some servers echo.

    Any text from a server passes through this before it becomes a message's argument.
    """
    if key := _key(key_variable):
        servers_text = servers_text.replace(key, "***")
    return " ".join(servers_text.split())[:_LONGEST_QUOTE]


def tells_of_overflow(servers_text: str) -> bool:
    """Whether an error says that the request does not fit the model's context."""
    return _OVERFLOW.search(servers_text) is not None


def error_text(response: httpx2.Response) -> str:
    """The server's words on a failed request, not yet `quoted`. The body must have been read."""
    try:
        return error_in(parse_json(response.content)) or response.reason_phrase
    except JsonError:
        is_plain = not response.text.lstrip().startswith("<")
        return (is_plain and response.text.strip()) or response.reason_phrase


def error_in(document: Any) -> str | None:
    """Gemini wraps its error in a list; text-embeddings-inference has only a `message`."""
    fields = as_mapping(next(iter(as_list(document)), document))
    error = fields.get("error") or fields.get("detail") or fields.get("message")
    return str(as_mapping(error).get("message") or error) if error else None


def refusal(response: httpx2.Response, key_variable: str | None) -> Words:
    """One line on why a request was not a success. The body must have been read."""
    cause = quoted(error_text(response), key_variable)
    problem = msg("HTTP {status}: {cause}", status=response.status_code, cause=cause)
    if response.status_code not in (401, 403):
        return problem
    if key_variable:
        return msg(
            "{problem}; put the API key in ${variable}", problem=problem, variable=key_variable
        )
    return msg(
        "{problem}; put the API key in a variable, and name that in api_key_env", problem=problem
    )


def require_access(response: httpx2.Response, key_variable: str | None) -> None:
    """Raises `ServerUnusable` if the server refused the key."""
    if response.status_code in (401, 403):
        raise ServerUnusable(refusal(response, key_variable))


def seconds_to_wait(
    response: httpx2.Response, waits: int, key_variable: str | None
) -> float | None:
    """Before sending the request again, after `waits` earlier waits; `None` if no wait would help.

    Raises `ServerUnusable` if the server stays busy, or names a time too far off to wait for.
    """
    if response.status_code not in _PASSING and not response.is_server_error:
        return None
    if response.status_code != 429 and tells_of_overflow(response.text):
        return None
    seconds = _named_seconds(response.headers.get("retry-after", ""))
    if seconds is None and (asked := _IN_THE_BODY.search(response.text)):
        seconds = float(asked[1]) / (1000 if asked[2] == "ms" else 1)
    seconds = 2.0**waits if seconds is None else max(seconds, 0)
    if seconds > _LONGEST_SECONDS:
        raise ServerUnusable(
            plural(
                "{problem}; try again in {count} minute",
                "{problem}; try again in {count} minutes",
                round(min(seconds, 1e12) / 60),
                problem=refusal(response, key_variable),
            )
        )
    if waits >= MOST_WAITS:
        raise ServerUnusable(
            plural(
                "{problem}; still busy after {count} wait; try later",
                "{problem}; still busy after {count} waits; try later",
                waits,
                problem=refusal(response, key_variable),
            )
        )
    return seconds


@cache
def _ssl_context(trusts_env: bool) -> ssl.SSLContext:
    """Loading the certificates takes 50 ms, which is longer than many a request."""
    try:
        return httpx2.create_ssl_context(trust_env=trusts_env)
    except OSError:
        raise ServerUnusable(
            msg("$SSL_CERT_FILE names no certificates; correct or unset it")
        ) from None


def _proxy_variable(scheme: str) -> str:
    name = f"{scheme}_proxy"
    return name if name in os.environ else name.upper()


def _unreachable(problem: Words, base: str) -> ServerUnusable:
    """Behind a proxy, a failure to connect may be the proxy's."""
    proxies = {} if is_on_this_machine(base) else getproxies()
    scheme = next((each for each in (httpx2.URL(base).scheme, "all") if each in proxies), None)
    hint = scheme and msg("Check the proxy in ${variable} too", variable=_proxy_variable(scheme))
    return ServerUnusable(sentences([problem, hint]), base)


def _key(variable: str | None) -> str:
    return os.environ.get(variable or "", "").strip()


def _named_seconds(header: str) -> float | None:
    """The header holds seconds or a date."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
