"""A turn as it passed the recorder: its attempts, and where their lines are in the file."""

from typing import Literal

from msgspec import Struct

from hakotui.recording.bodies import Reply, Step
from hakotui.recording.llm_bodies import LlmCall
from hakotui.recording.runner import LLM_ERROR_OUTPUT
from hakotui.recording.runner_log import StartedSession

Place = tuple[int, int]  # the offset and length of a line
Unsettled = Literal["pending", "crash", "schema", "abandoned"]


class WireCall(Struct, eq=False, gc=False):
    """One request to the LLM. Its texts are let go once its turn is counted."""

    request_place: Place
    sent_at: float
    call: LlmCall
    answer_place: Place | None = None
    is_claimed: bool = False  # by an attempt

    @property
    def output(self) -> str:
        """What the runner makes of the answer."""
        return LLM_ERROR_OUTPUT if self.call.failure else self.call.reply


class WireAttempt(Struct, gc=False):
    """One request to the GM (in A and B, to the LLM). Its bodies go once the turn is counted."""

    request_place: Place
    sent_at: float
    llm_ms: float | None  # the gap before the request
    step: Step | None
    answer_place: Place | None = None  # of the response or the failure
    gm_ms: float | None = None
    reply: Reply | None = None
    has_reply: bool = False
    call: WireCall | None = None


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
    gm_off_session: StartedSession | None = None


def milliseconds(seconds: float) -> float:
    """0 for a span that cannot be: clocks can be set, and a file can hold any number."""
    return seconds * 1000 if 0 <= seconds <= 1e9 else 0.0
