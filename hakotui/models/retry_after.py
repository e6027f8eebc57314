"""How long a busy server asks to be left alone."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from hakotui.models.model_server import OVERFLOW, ServerUnusable, refusal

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
