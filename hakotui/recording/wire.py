"""A turn as it passed the recorder: its attempts, and where their lines are in the file."""

from typing import Literal

from msgspec import Struct

from hakotui.recording.bodies import Reply, Step

Place = tuple[int, int]  # the offset and length of a line
Unsettled = Literal["pending", "crash", "schema", "abandoned"]


class WireAttempt(Struct, gc=False):
    """One request to the GM. Its bodies are let go once the turn is counted."""

    request_place: Place
    sent_at: float
    llm_ms: float | None  # the gap before the request
    step: Step | None
    answer_place: Place | None = None  # of the response or the failure
    gm_ms: float | None = None
    reply: Reply | None = None
    has_reply: bool = False


class WireTurn(Struct, eq=False, gc=False):
    """A turn's requests, or a reset's one."""

    session_id: str
    number: int
    speaker: str | None
    attempts: list[WireAttempt]
    is_reset: bool = False
    is_well_typed: bool = True  # if not, the values in its bodies are unchecked
    state: Unsettled | None = "pending"
    problem: str | None = None
    left_after: float | None = None  # seconds that the runner waited before it hung up
