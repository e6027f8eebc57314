"""Grouping recorded requests into turns. Sessions interleave, and any request may fail."""

from sys import intern
from typing import Any

from hakotui.base.messages import Words, msg
from hakotui.base.values import as_integer, as_mapping
from hakotui.recording.events import Failure, Response, is_warm_up
from hakotui.recording.llm_bodies import http_failure
from hakotui.recording.rebuild import is_retried
from hakotui.recording.wire import (
    LineSpan,
    StepReply,
    StepRequest,
    WireAttempt,
    WireTurn,
    milliseconds,
    unchecked_reply,
)

_FAULTS = ("crash", "schema")
_RUNNER_TIMEOUT_SECONDS = 29  # its limit is 30, counted from before we see the request

_GM_FAILURES = {  # by the cause, and whether the request was a reset
    ("unreachable", False): msg("the GM could not be reached"),
    ("unreachable", True): msg("the GM could not be reached on the reset"),
    ("dropped", False): msg("the GM dropped the connection"),
    ("dropped", True): msg("the GM dropped the connection on the reset"),
}


class _SessionState:
    __slots__ = ("answered_at", "id", "is_warm_up", "latest", "retrying")

    def __init__(self, session_id: str) -> None:
        self.id, self.is_warm_up = session_id, is_warm_up(session_id)
        self.latest: WireTurn | None = None
        self.retrying: WireTurn | None = None  # the turn whose next attempt is due
        self.answered_at: float | None = None


class Traffic:
    """The turns of one recording. A turn settles once the runner has its last reply."""

    def __init__(self) -> None:
        self.settled: list[WireTurn] = []  # since the reader last emptied it
        self.settled_turns = 0
        self.runner_left = False  # it hung up on a request, and has sent none since
        self._unsettled: dict[WireTurn, _SessionState] = {}
        self._awaited: dict[int, WireTurn] = {}  # by request id
        self._sessions: dict[str, _SessionState] = {}

    @property
    def faults(self) -> list[WireTurn]:
        return [turn for turn in self._unsettled if turn.state in _FAULTS]

    @property
    def unsettled(self) -> list[WireTurn]:
        """The turns that are shown but not counted. A warm-up is one only if it failed."""
        return [
            turn
            for turn, session in self._unsettled.items()
            if turn.state in _FAULTS or not session.is_warm_up
        ]

    def has_open_turn(self) -> bool:
        """Whether any session stops at a turn that never settled."""
        return any(self._unsettled[turn].latest is turn for turn in self.unsettled)

    def request(
        self, id: int, at: float, session_id: str, step: StepRequest | None, place: LineSpan
    ) -> WireTurn:
        """Take a step or, without one, a reset. Returns the turn that it belongs to."""
        session = self._sessions.get(session_id)
        if session is None:
            session = self._sessions[session_id] = _SessionState(session_id)
        number = _turn_number(step.turn_number) if step else 0
        since = session.answered_at
        attempt = WireAttempt(place, at, None if since is None else milliseconds(at - since), step)
        turn, session.retrying = session.retrying, None
        if turn and step and turn.number == number:
            turn.attempts.append(attempt)
        else:
            if turn:  # the retry that was due never came
                self._settle(turn)
            speaker = intern(str(step.speaker)) if step and step.speaker else None
            turn = session.latest = WireTurn(session.id, number, speaker, [attempt], step is None)
            self._unsettled[turn] = session
        self._awaited[id] = turn
        self.runner_left = False
        return turn

    def reply(self, id: int, at: float, reply: StepReply, place: LineSpan) -> WireTurn | None:
        """Take a usable reply. Returns its turn, unless no step awaited it."""
        turn = self._answered(id, at, place)
        if turn is None:
            return None
        session, attempt = self._unsettled[turn], turn.attempts[-1]
        if turn.is_reset or session.is_warm_up:
            del self._unsettled[turn]
            return None
        attempt.reply, attempt.has_reply = reply, True
        if reply.suggest_retry and is_retried(reply, len(turn.attempts) - 1):
            session.retrying = turn
        else:
            self._settle(turn)
        return turn

    def answer(self, event: Response | Failure, place: LineSpan) -> None:
        """Take any other answer."""
        if (
            isinstance(event, Response)
            and event.status < 300
            and (reply := unchecked_reply(event.body))
        ):
            if replied := self.reply(event.id, event.at, reply, place):
                replied.is_well_typed = False
            return
        turn = self._answered(event.id, event.at, place)
        if turn is None:
            return
        if isinstance(event, Failure):
            _note_failure(turn, event, (turn.attempts[-1].gm_ms or 0) / 1000)
            self.runner_left = event.cause == "client_left"
        elif turn.is_reset:  # the runner ignores a reset's status
            del self._unsettled[turn]
        elif event.status >= 300:
            turn.state = "crash" if event.status >= 500 else "schema"
            turn.problem = http_failure(event.status, _excerpt(event.body))
        else:
            turn.state, turn.problem = "schema", msg("the reply is not JSON with `allowed`")

    def lose_answer(self, id: int, reason: Words) -> None:
        """The GM answered, but the recorder could not keep what it said."""
        if turn := self._awaited.pop(id, None):
            turn.state = "abandoned"
            turn.problem = msg("the reply was not recorded: {reason}", reason=reason)

    def _answered(self, id: int, at: float, place: LineSpan) -> WireTurn | None:
        turn = self._awaited.pop(id, None)
        if turn:
            attempt = turn.attempts[-1]
            attempt.answer_place, attempt.gm_ms = place, milliseconds(at - attempt.sent_at)
            self._unsettled[turn].answered_at = at
        return turn

    def end(self, *, runner_timed_out: bool) -> None:
        """The runner is gone. Its log tells a short timeout from a hang-up for another reason."""
        for turn in self._unsettled:
            if turn.state == "pending":
                turn.state = "abandoned"
        left = [turn for turn in self._unsettled if turn.left_after is not None]
        if runner_timed_out and left and not self.faults:
            _note_timeout(max(left, key=lambda turn: turn.left_after or 0))

    def _settle(self, turn: WireTurn) -> None:
        turn.state = None
        del self._unsettled[turn]
        self.settled.append(turn)
        self.settled_turns += 1


def _note_failure(turn: WireTurn, event: Failure, waited: float) -> None:
    if event.cause == "client_left":
        turn.state, turn.left_after = "abandoned", waited
        turn.problem = msg("the runner hung up after {seconds:.1f} s", seconds=waited)
        if waited >= _RUNNER_TIMEOUT_SECONDS:
            _note_timeout(turn)
    else:
        turn.state, turn.problem = "crash", _GM_FAILURES[event.cause, turn.is_reset]


def _note_timeout(turn: WireTurn) -> None:
    turn.state, turn.problem = "crash", msg("no reply in {seconds:.1f} s", seconds=turn.left_after)


def _turn_number(value: Any) -> int:
    if type(value) is int and 0 <= value <= 10**9:
        return value
    try:
        return min(max(as_integer(value) or 0, 0), 10**9)
    except ValueError:
        return 0  # the GM refuses such a request, or rebuilding the turn reports it


def _excerpt(body: Any) -> str:
    return "" if body is None else str(as_mapping(body).get("detail", body))[:200]
