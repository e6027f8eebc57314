"""Reading a recording: as exchanges, or line by line into turns and facts about its run."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from hakotui.base.errors import BadValueError, InputError, cause_of, out_of_reach
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_RECORD_BYTES, RECORD_TOO_LARGE
from hakotui.base.messages import msg
from hakotui.base.values import as_mapping
from hakotui.recording import events
from hakotui.recording.appender import is_lock_released
from hakotui.recording.ending import Ending, ending_of
from hakotui.recording.llm_bodies import add_answer, call_asking
from hakotui.recording.llm_calls import LlmCalls
from hakotui.recording.runner import experiment_of
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Traffic
from hakotui.recording.wire import (
    LineSpan,
    StepReply,
    StepRequest,
    WireCall,
    WireTurn,
    unchecked_reply,
    unchecked_step,
)

ReadBytes = Callable[[int, int], bytes]  # takes an offset and a length


class _StepLine(events.Event, tag="request"):
    id: int
    method: str
    path: str
    body: StepRequest


class _ReplyLine(events.Event, tag="response"):
    id: int
    status: int
    body: StepReply


# Nearly every line is one of these two, and well typed. Any other is read as a plain event.
_decode_usual = msgspec.json.Decoder(_StepLine | _ReplyLine).decode


class RecordedExchange(NamedTuple):
    """A request, whole as it was recorded. Its `route` tells a step from a reset or an LLM call."""

    request: events.Request
    answer: events.Response | events.Failure | None  # `None` if none was recorded


def read_exchanges(path: Path) -> list[RecordedExchange]:
    """Every request of a recording with its answer, in the order recorded.

    A last line that is still being written is left out. Raises `InputError` for any other damage,
    and for a gap that may hide a request.
    """
    exchanges: dict[int, RecordedExchange] = {}
    for event in _events_in(path):
        match event:
            case events.Request():
                exchanges[event.id] = RecordedExchange(event, None)
            case events.Response() | events.Failure() if event.id in exchanges:
                exchanges[event.id] = exchanges[event.id]._replace(answer=event)
            case events.Start() if event.format > events.FORMAT:
                raise _too_new(event, path)
            case events.Gap() if event.lost and event.id not in exchanges:
                raise InputError(msg("the recorder lost lines, so requests may be missing"), path)
    return list(exchanges.values())


def llm_requests_by_step(path: Path) -> dict[int, dict[str, Any]]:
    """The Ollama request that wrote each turn's first attempt, by the id of that step's request."""
    reader, requests, offset = RecordingReader(path), {}, 0
    try:
        with path.open("rb") as file:

            def read(start: int, length: int) -> bytes:
                return os.pread(file.fileno(), length, start)

            for line in iter(lambda: file.readline(MAX_RECORD_BYTES + 1), b""):
                with suppress(ValueError):  # `read_exchanges` reports damage
                    reader.take(line, offset)
                offset += len(line)
                while reader.traffic.settled:
                    turn = reader.traffic.settled.pop()
                    first = turn.attempts[0]
                    if first.call and not turn.gm_off_session:
                        asked = _document(first.call.request_place, read)
                        if str(asked.get("path")).endswith(events.GENERATE_PATH):
                            step = _document(first.request_place, read)
                            requests[step["id"]] = as_mapping(asked.get("body"))
    except OSError as error:
        raise out_of_reach(error, path) from None
    return requests


class RecordingReader:
    """Takes a recording's lines as they come, and keeps what they tell about the run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.traffic, self.runner = Traffic(), RunnerLog()
        self.llm = LlmCalls(self.runner, self.traffic.settled)
        self.llm.gm_off.experiment = experiment_of(path.parent.name) or "run"
        self.start: events.Start | None = None
        self.end: events.End | None = None
        self.gm_version: dict[str, Any] = {}
        self.first_worlds: dict[str, Any] = {}  # by session id; of each scenario's first seed
        self.lost_lines = 0  # that the recorder could not write
        self.loss_reason: str | None = None  # if that was a limit of its own
        self.is_orphaned = False  # its recorder died without writing an end
        self._stems_with_world: set[str] = set()  # session ids without their seed
        self._version_request: int | None = None

    @property
    def mode(self) -> events.Mode:
        return self.start.mode if self.start else "wrap"

    @property
    def ending(self) -> Ending | None:
        return ending_of(
            self.mode, self.end, self.runner, self.traffic, is_orphaned=self.is_orphaned
        )

    def recorder_just_died(self) -> bool:
        """Whether it is gone, and that is news. Its death changes no file, so this asks."""
        if self.end or self.is_orphaned or not (self.start and self.start.lock):
            return False
        return is_lock_released(self.path, self.start.lock)

    def take(self, line: bytes, offset: int) -> None:
        """Read the next line. The turns that it completes are added to `traffic.settled`.

        Raises `ValueError` for a damaged line, and `InputError` for a format that is too new.
        """
        place = (offset, len(line))
        try:
            usual = _decode_usual(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            usual = None
        if type(usual) is _StepLine and usual.path == events.STEP_PATH and usual.method == "POST":
            self._take_step(usual.id, usual.at, usual.body, place)
        elif type(usual) is _ReplyLine and usual.status == 200:
            self.traffic.reply(usual.id, usual.at, usual.body, place)
        else:
            self._take_event(events.decode_event(line), place)

    def _take_step(self, id: int, at: float, step: StepRequest, place: LineSpan) -> WireTurn:
        if step.turn_number == 0:
            self._keep_world(step)
        turn = self.traffic.request(id, at, step.session_id, step, place)
        if self.llm.count:
            self.llm.step(turn)
        return turn

    def _keep_world(self, step: StepRequest) -> None:
        stem = step.session_id.rpartition("_")[0] or step.session_id
        if stem not in self._stems_with_world and not events.is_warm_up(step.session_id):
            with suppress(JsonError):
                if world := parse_json(bytes(step.world_state)):
                    self.first_worlds[step.session_id] = world
                    self._stems_with_world.add(stem)

    def _take_event(self, event: events.AnyEvent, place: LineSpan) -> None:
        match event:
            case events.Request(route="step"):
                turn = self._take_step(event.id, event.at, unchecked_step(event.body), place)
                turn.is_well_typed = False
            case events.Request(route="llm"):
                self.llm.request(event.id, event.at, event.body, place)
            case events.Response() | events.Failure() if self.llm.awaits(event.id):
                self.llm.answer(event, place)
            case events.Request(route="version"):
                self._version_request = event.id
            case events.Request(session_id=str(session_id)):
                self.traffic.request(event.id, event.at, session_id, None, place)
                self.llm.reset(session_id)
            case events.Response() if event.id == self._version_request:
                self.gm_version = as_mapping(event.body) if event.status == 200 else {}
            case events.Response() | events.Failure():
                self.traffic.answer(event, place)
            case events.Log():
                if started := self.runner.read(event.line, event.at):
                    self.llm.gm_off.namer.announce(started)
                    self.llm.gm_off.name_waiting(started.seed)
            case events.Gap(lost=0):  # an LLM call, which no gate reads
                self.llm.lose(event.id)
            case events.Gap():
                self.lost_lines += max(event.lost, 1)
                self.loss_reason = self.loss_reason or event.reason
                if event.id is not None:
                    self.traffic.lose_answer(
                        event.id, event.reason or msg("it could not be written")
                    )
            case events.Start() if event.format > events.FORMAT:
                raise _too_new(event, self.path)
            case events.Start():
                self.start = event
                if experiment := event.settings.get("experiment_id"):
                    self.llm.gm_off.experiment = experiment
            case events.End():
                self.end = event
                timed_out = self.runner.timed_out_at is not None and not self.runner.completed
                self.traffic.end(runner_timed_out=timed_out)
                self.llm.end(is_clean=self.ending is None)


def forget_bodies(turn: WireTurn) -> None:
    """A run keeps every turn, so it keeps only their spans; `with_bodies` reads them again."""
    for attempt in turn.attempts:
        attempt.step = attempt.reply = None
        if attempt.call:
            attempt.call.call.prompt = attempt.call.call.reply = ""


def with_bodies(turn: WireTurn, read: ReadBytes) -> WireTurn:
    """A copy of a turn with its bodies read again. Raises `ValueError` if the file has changed."""
    attempts = [replace(attempt) for attempt in turn.attempts]
    for attempt in attempts:
        if attempt.call:
            attempt.call = _with_texts(attempt.call, read)
        if turn.gm_off_session and attempt.call:
            attempt.step = StepRequest(
                turn.session_id, turn.number, turn.speaker, attempt.call.output
            )
        elif not turn.is_reset:
            attempt.step = unchecked_step(_document(attempt.request_place, read).get("body"))
        if attempt.has_reply and attempt.answer_place:
            attempt.reply = unchecked_reply(_document(attempt.answer_place, read).get("body"))
    return replace(turn, attempts=attempts, is_well_typed=False)


def lines_of(turn: WireTurn, read: ReadBytes) -> list[dict[str, Any]]:
    """A turn's events as they were recorded."""
    exchanges = [each for attempt in turn.attempts for each in (attempt.call, attempt) if each]
    places = (place for each in exchanges for place in (each.request_place, each.answer_place))
    return [_document(place, read) for place in dict.fromkeys(places) if place]


def _with_texts(wire: WireCall, read: ReadBytes) -> WireCall:
    call = call_asking(_document(wire.request_place, read).get("body"))
    answer = events.decode_event(read(*wire.answer_place)) if wire.answer_place else None
    if not isinstance(answer, events.Response | events.Failure):
        raise BadValueError(msg("the LLM's answer is no longer there"))
    add_answer(call, answer, wire.call.latency_ms)
    return replace(wire, call=call)


def _document(place: LineSpan, read: ReadBytes) -> dict[str, Any]:
    return as_mapping(parse_json(read(*place)))


def _events_in(path: Path) -> Iterator[events.AnyEvent]:
    try:
        with path.open("rb") as file:
            for number, line in enumerate(
                iter(lambda: file.readline(MAX_RECORD_BYTES + 1), b""), 1
            ):
                if len(line) > MAX_RECORD_BYTES:
                    raise InputError(RECORD_TOO_LARGE, path, number)
                try:
                    if line.strip():
                        yield events.decode_event(line)
                except ValueError as error:
                    if line.endswith(b"\n"):
                        raise InputError(cause_of(error), path, number) from None
    except OSError as error:
        raise out_of_reach(error, path) from None


def _too_new(start: events.Start, path: Path) -> InputError:
    return InputError(
        msg("has format {format}, which needs a newer hakotui; upgrade", format=start.format), path
    )
