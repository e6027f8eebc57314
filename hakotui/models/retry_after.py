"""How long a busy server asks to be left alone."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from hakotui.models.model_server import ServerUnusable, refusal

MOST_WAITS = 5  # for one request
_LONGEST_SECONDS = 600


def seconds_to_wait(response: httpx2.Response, waits: int) -> float | None:
    """Before sending the request again, after `waits` earlier waits; `None` if it is not busy.

    Raises `ServerUnusable` if the server stays busy, or names a time too far off to wait for.
    """
    seconds = _named_seconds(response.headers.get("retry-after", ""))
    if response.status_code != 429 and (seconds is None or response.status_code < 500):
        return None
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
