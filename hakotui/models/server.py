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
from hakotui.base.values import as_list, as_mapping

OVERFLOW = re.compile("context (length|size|window)")
_ENDPOINTS = ("/chat/completions", "/embeddings", "/models", "/api/chat", "/api")


class ServerError(InputError):
    """The server could not be reached, or refused, or made no sense."""


class ServerUnusable(ServerError):
    """No request would get through now, whatever it asked."""


def base_url(given: str) -> str:
    """`host:port`, or a pasted endpoint, as the address that paths are added to."""
    text = given.strip()
    try:
        url = httpx2.URL(text if "://" in text else f"http://{text}")
        is_valid = url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise ServerError("not a server's address; write it as http://HOST:PORT")
    if url.userinfo or url.query:
        raise ServerError("the address would be stored; put its key in an environment variable")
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
        raise ServerError(f"${key_variable} holds characters that no API key has; set it again")
    trusts_env = not is_on_this_machine(base)  # a proxy cannot reach our loopback
    if trusts_env and (problem := proxy_problem()):
        raise ServerUnusable(problem)
    return {
        "headers": {"Authorization": f"Bearer {key}"} if key else {},
        "timeout": httpx2.Timeout(timeout, connect=min(timeout, 10)),
        "trust_env": trusts_env,
        "verify": _ssl_context(trusts_env),
    }


@cache
def _ssl_context(trusts_env: bool) -> ssl.SSLContext:
    """Loading the certificates takes 50 ms, which is longer than many a request."""
    try:
        return httpx2.create_ssl_context(trust_env=trusts_env)
    except OSError:
        raise ServerUnusable("$SSL_CERT_FILE names no certificates; correct or unset it") from None


def proxy_problem() -> str | None:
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
                mend = "write it as http://HOST:PORT or socks5://HOST:PORT, or unset it"
                return f"${_proxy_variable(scheme)} is not a usable proxy; {mend}"
    if "no" in proxies:
        try:
            httpx2.Client(verify=_ssl_context(False)).close()
        except (httpx2.InvalidURL, ValueError):
            return f"${_proxy_variable('no')} cannot be read; list hosts, separated by commas"
    return None


def _proxy_variable(scheme: str) -> str:
    name = f"{scheme}_proxy"
    return name if name in os.environ else name.upper()


def _proxy_hint(base: str) -> str:
    """Behind a proxy, a failure to connect may be the proxy's."""
    proxies = {} if is_on_this_machine(base) else getproxies()
    scheme = next((each for each in (httpx2.URL(base).scheme, "all") if each in proxies), None)
    return f" Check the proxy in ${_proxy_variable(scheme)} too" if scheme else ""


def anthropic_headers(key_variable: str | None) -> dict[str, str]:
    """Anthropic's list of models wants these, though its chat takes the usual header."""
    return {"x-api-key": _key(key_variable), "anthropic-version": "2023-06-01"}


def _key(variable: str | None) -> str:
    return os.environ.get(variable or "", "").strip()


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
    """Every failure becomes one line, without the key, which some servers echo."""
    try:
        yield
    except httpx2.ConnectTimeout:
        problem = f"cannot connect in time; is the link up?{_proxy_hint(base)}"
        raise ServerUnusable(problem, base) from None
    except httpx2.TimeoutException:
        raise ServerError("no answer in time; try again, or raise timeout_seconds", base) from None
    except httpx2.ConnectError as error:
        problem = f"cannot connect ({error}); is the server running?{_proxy_hint(base)}"
        raise ServerUnusable(problem, base) from None
    except (httpx2.ProxyError, socksio.SOCKSError) as error:
        problem = f"the proxy failed ({error}); is the address right?{_proxy_hint(base)}"
        raise ServerUnusable(problem, base) from None
    except httpx2.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise ServerError(f"the connection failed ({cause}); try again", base) from None
    except JsonError:
        raise ServerError("the answer is not JSON; check the address", base) from None
    except ServerError as error:
        key = _key(key_variable)
        problem = str(error.problem).replace(key, "***") if key else str(error.problem)
        raise type(error)(problem[:400], base) from None


def refusal(response: httpx2.Response, key_variable: str | None) -> str:
    """One line on why a request was not a success. The body must have been read."""
    try:
        cause = error_message(parse_json(response.content)) or response.reason_phrase
    except JsonError:
        is_plain = not response.text.lstrip().startswith("<")
        cause = (is_plain and " ".join(response.text.split())) or response.reason_phrase
    problem = f"HTTP {response.status_code}: {cause}"
    if response.status_code not in (401, 403):
        return problem
    where = f"${key_variable}" if key_variable else "a variable, and name that in api_key_env"
    return f"{problem}; put the API key in {where}"


def require_access(response: httpx2.Response, key_variable: str | None) -> None:
    if response.status_code in (401, 403):
        raise ServerUnusable(refusal(response, key_variable))


def error_message(document: Any) -> str | None:
    """Gemini wraps its error in a list; text-embeddings-inference has only a `message`."""
    fields = as_mapping(next(iter(as_list(document)), document))
    error = fields.get("error") or fields.get("detail") or fields.get("message")
    return " ".join(str(as_mapping(error).get("message") or error).split()) if error else None


MOST_WAITS = 7  # for one request; doubling from 1 s, they outlast a limit per minute
_LONGEST_SECONDS = 600
_PASSING = (408, 409, 429)  # and every 5xx
_IN_THE_BODY = re.compile(r'(?:retry in |"retryDelay":\s*")(\d+(?:\.\d+)?)(m?s)\b')  # Gemini


def seconds_to_wait(response: httpx2.Response, waits: int) -> float | None:
    """Before sending the request again, after `waits` earlier waits; `None` if no wait would help.

    Raises `ServerUnusable` if the server stays busy, or names a time too far off to wait for.
    """
    if response.status_code not in _PASSING and not response.is_server_error:
        return None
    if response.status_code != 429 and OVERFLOW.search(response.text):
        return None
    seconds = _named_seconds(response.headers.get("retry-after", ""))
    if seconds is None and (asked := _IN_THE_BODY.search(response.text)):
        seconds = float(asked[1]) / (1000 if asked[2] == "ms" else 1)
    seconds = 2.0**waits if seconds is None else max(seconds, 0)
    if seconds > _LONGEST_SECONDS:
        raise ServerUnusable(f"{refusal(response, None)}; try again in {seconds / 60:.0f} minutes")
    if waits >= MOST_WAITS:
        raise ServerUnusable(
            f"{refusal(response, None)}; still busy after {waits} waits; try later"
        )
    return seconds


def _named_seconds(header: str) -> float | None:
    """The header holds seconds or a date."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
