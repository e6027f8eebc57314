"""The dialogue flags. Each is a field of `Outcome`, a metric and a search filter."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Flag:
    title: str  # of its metric
    meaning: str
    needs_gm: bool = False


FLAGS = {
    "repeat": Flag("Repeats", "Turns that nearly repeat an earlier turn of their session."),
    "leak": Flag("Leaks", "Turns with Thought text or format labels in their speech.", True),
    "meta": Flag("Meta talk", "Turns that speak of the error or the system after guidance.", True),
    "cut": Flag("Cut off", "Turns that stop at the token limit or in mid-sentence."),
}

# A turn's answer to each of `FLAGS`, in order; `None` where its text cannot tell.
Flags = tuple[bool | None, bool | None, bool | None, bool | None]
UNKNOWN_FLAGS: Flags = (None, None, None, None)
Spans = list[tuple[int, int]]


class Evidence(NamedTuple):
    """Why a turn has a flag."""

    flag: str
    sentence: str
    spans: Spans  # of the turn's speech, to highlight
