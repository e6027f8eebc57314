"""Grouping recorded requests into turns. Sessions interleave, and any request may fail."""

from dataclasses import dataclass, field
from sys import intern
from typing import Any, Literal

from hakotui.files.values import as_integer, as_mapping
from hakotui.recording.events import Failure, Request, Response
from hakotui.recording.rebuild import goes_on

Place = tuple[int, int]  # the offset and length of a line
Unsettled = Literal["pending", "crash", "schema", "abandoned"]

_FAULTS = ("crash", "schema")
_RUNNER_TIMEOUT_SECONDS = 29  # its limit is 30, counted from before we see the request


@dataclass(slots=True)
class WireAttempt:
    request: Place
    sent_at: float
    llm_ms: float | None
    answer: Place | None = None  # the response or the failure
    gm_ms: float | None = None
    has_reply: bool = False


@dataclass(slots=True, eq=False)
class WireTurn:
    """A turn's requests, or a reset's one. It holds no text, only where to find it."""

    index: int
    session_id: str
    number: int
    speaker: str | None
    is_reset: bool = False
    is_warm_up: bool = False  # no part of the run, unless it fails
    attempts: list[WireAttempt] = field(default_factory=list)
    state: Unsettled | None = "pending"
    problem: str | None = None
    left_after: float | None = None  # seconds that the runner waited before it hung up


class Traffic:
    def __init__(self) -> None:
        self.turns: list[WireTurn] = []
        self.unsettled: dict[int, WireTurn] = {}
        self._awaited: dict[int, tuple[WireTurn, WireAttempt]] = {}  # by request id
        self._retrying: dict[str, WireTurn] = {}
        self._last_answer_at: dict[str, float] = {}
        self._latest: dict[str, WireTurn] = {}  # by session
        self.settled_turns = 0
        self.runner_left = False  # it hung up on a request, and has sent none since

    @property
    def faults(self) -> list[WireTurn]:
        return [turn for turn in list(self.unsettled.values()) if turn.state in _FAULTS]

    @property
    def listed(self) -> list[WireTurn]:
        """The unsettled turns that belong among the run's rows."""
        unsettled = list(self.unsettled.values())
        return [turn for turn in unsettled if turn.state in _FAULTS or not turn.is_warm_up]

    def has_open_turn(self) -> bool:
        """Whether any session stops at a turn that never settled."""
        return any(self._latest[turn.session_id] is turn for turn in self.listed)

    def request(self, event: Request, session_id: str, place: Place) -> list[WireTurn]:
        """Gives the turns that this settles: one whose expected retry never came."""
        body, self.runner_left = as_mapping(event.body), False
        number = _turn_number(body.get("turn_number"))
        turn, settled = self._retrying.pop(session_id, None), []
        if turn and (event.is_reset or turn.number != number):
            settled = [self._settle(turn)]
            turn = None
        if turn is None:
            speaker = intern(str(body["speaker"])) if body.get("speaker") else None
            turn = WireTurn(len(self.turns), intern(session_id), number, speaker, event.is_reset)
            turn.is_warm_up = event.is_warm_up
            self.turns.append(turn)
            self._latest[session_id] = turn
            self.unsettled[turn.index] = turn
        since = self._last_answer_at.get(session_id)
        attempt = WireAttempt(place, event.at, None if since is None else _ms(since, event.at))
        turn.attempts.append(attempt)
        self._awaited[event.id] = (turn, attempt)
        return settled

    def answer(self, event: Response | Failure, place: Place) -> list[WireTurn]:
        if event.id not in self._awaited:
            return []
        turn, attempt = self._awaited.pop(event.id)
        attempt.answer, attempt.gm_ms = place, _ms(attempt.sent_at, event.at)
        self._last_answer_at[turn.session_id] = event.at
        if isinstance(event, Failure):
            _note_failure(turn, event, attempt.gm_ms / 1000)
            self.runner_left = event.cause == "client_left"
        elif turn.is_reset:  # the runner ignores a reset's status
            self._settle(turn)
        elif event.status >= 300:
            turn.state = "crash" if event.status >= 500 else "schema"
            turn.problem = f"HTTP {event.status} {_excerpt(event.body)}".strip()
        elif not isinstance(as_mapping(event.body).get("allowed"), bool):
            turn.state, turn.problem = "schema", "the reply is not JSON with `allowed`"
        elif turn.is_warm_up:
            self._settle(turn)
        else:
            attempt.has_reply = True
            if not goes_on(event.body, len(turn.attempts) - 1):
                return [self._settle(turn)]
            self._retrying[turn.session_id] = turn
        return []

    def end(self, *, runner_timed_out: bool) -> None:
        """The runner is gone. Its log tells a short timeout from a hang-up for another reason."""
        for turn in self.unsettled.values():
            turn.state = "abandoned" if turn.state == "pending" else turn.state
        left = [turn for turn in self.unsettled.values() if turn.left_after is not None]
        is_explained = any(turn.state != "abandoned" for turn in self.unsettled.values())
        if runner_timed_out and left and not is_explained:
            _note_timeout(max(left, key=lambda turn: turn.left_after or 0))

    def _settle(self, turn: WireTurn) -> WireTurn:
        turn.state = None
        self.settled_turns += not (turn.is_reset or turn.is_warm_up)
        return self.unsettled.pop(turn.index)


def _note_failure(turn: WireTurn, event: Failure, waited: float) -> None:
    if event.cause == "client_left":
        turn.state, turn.left_after = "abandoned", waited
        turn.problem = f"the runner hung up after {waited:.1f} s"
        if waited >= _RUNNER_TIMEOUT_SECONDS:
            _note_timeout(turn)
    else:
        what = "could not be reached" if event.cause == "unreachable" else "dropped the connection"
        when = " on the reset" if turn.is_reset else ""
        turn.state, turn.problem = "crash", f"the GM {what}{when}"


def _note_timeout(turn: WireTurn) -> None:
    turn.state, turn.problem = "crash", f"no reply in {turn.left_after:.1f} s"


def _turn_number(value: Any) -> int:
    try:
        return min(max(as_integer(value) or 0, 0), 10**9)
    except ValueError:
        return 0  # the GM refuses such a request, or rebuilding the turn reports it


def _ms(start: float, end: float) -> float:
    return min(max(end - start, 0) * 1000, 1e12)


def _excerpt(body: Any) -> str:
    return "" if body is None else str(as_mapping(body).get("detail", body))[:200]
