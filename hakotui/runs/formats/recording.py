"""`recording.jsonl` as a file of turns, followed as it grows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.jsontext import parse_json
from hakotui.files.values import as_mapping
from hakotui.recording import events
from hakotui.recording.ending import Ending, ending_of
from hakotui.recording.liveness import is_released
from hakotui.recording.rebuild import Exchange, rebuild_turn
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Place, Traffic, WireTurn
from hakotui.runs.formats.json_lines import GrowingFile
from hakotui.runs.outcome import Classifier
from hakotui.runs.turn import Turn
from hakotui.runs.turn_file import Batch


class Recording(GrowingFile):
    """A turn's offset is its index among the turns on the wire."""

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path)
        self.traffic, self.runner = Traffic(), RunnerLog()
        self.start: events.Start | None = None
        self.end: events.End | None = None
        self.gm_version: dict[str, Any] = {}
        self.first_worlds: dict[str, Any] = {}  # by session id; whoever uses one removes it
        self.lost_lines = 0  # that the recorder could not write
        self._is_orphaned = False
        self._classifier = classifier
        self._version_request: int | None = None
        self._bodies: dict[Place, Any] = {}  # of unsettled turns, to save reading them again

    @property
    def mode(self) -> events.Mode:
        return self.start.mode if self.start else "wrap"

    @property
    def ending(self) -> Ending | None:
        return ending_of(
            self.mode, self.end, self.runner, self.traffic, is_orphaned=self._is_orphaned
        )

    @property
    def has_failed(self) -> bool:
        ending = self.ending
        return ending is not None and ending.kind != "unseen"

    def recorder_just_died(self) -> bool:
        """Whether reading on would find that out. It changes no file, so it must be asked."""
        if self.end or self._is_orphaned or not (self.start and self.start.lock):
            return False
        return is_released(self.path, self.start.lock)

    def batches(self) -> Iterator[Batch]:
        yield from super().batches()
        if self.recorder_just_died():
            yield from super().batches()  # it may have written its end a moment ago
            self._is_orphaned = self.end is None

    def read_line(self, line: bytes, offset: int, batch: Batch) -> None:
        for wire in self._take(events.decode_event(line), (offset, len(line))):
            batch.append((self._settled(wire), wire.index, 1))

    def _take(self, event: events.AnyEvent, place: Place) -> list[WireTurn]:
        match event:
            case events.Request():
                return self._take_request(event, place)
            case events.Response() if event.id == self._version_request:
                self.gm_version = as_mapping(event.body) if event.status == 200 else {}
            case events.Response() | events.Failure():
                if isinstance(event, events.Response) and "allowed" in as_mapping(event.body):
                    self._remember(place, event.body)
                return self.traffic.answer(event, place)
            case events.Log():
                self.runner.read(event.line, event.at)
            case events.Gap():
                self.lost_lines += max(event.lost, 1)
            case events.Start() if event.format > events.FORMAT:
                problem = f"has format {event.format}, which needs a newer hakotui; upgrade"
                raise InputError(problem, self.path)
            case events.Start():
                self.start = event
            case events.End():
                self.end = event
                timed_out = self.runner.timed_out_at is not None and not self.runner.completed
                self.traffic.end(runner_timed_out=timed_out)
        return []

    def _take_request(self, event: events.Request, place: Place) -> list[WireTurn]:
        if event.is_version:
            self._version_request = event.id
        session_id, body = event.session_id, as_mapping(event.body)
        if session_id is None:
            if event.is_step and "session_id" not in body:
                raise ValueError("a step request names no session, or its body was not JSON")
            return []
        if body.get("turn_number") == 0 and body.get("world_state") and not event.is_warm_up:
            self.first_worlds.setdefault(session_id, body["world_state"])
        self._remember(place, body)
        return self.traffic.request(event, session_id, place)

    def _remember(self, place: Place, body: Any) -> None:
        if len(self._bodies) > 256:  # of turns that never settled
            self._bodies = {}
        self._bodies[place] = body

    def _settled(self, wire: WireTurn) -> Turn:
        return rebuild_turn(self._exchanges(wire, self._bodies), self._classifier)

    def _exchanges(self, wire: WireTurn, known: dict[Place, Any]) -> list[Exchange]:
        def body(place: Place) -> dict[str, Any]:
            return as_mapping(known.pop(place, None) or self._line(place).get("body"))

        identity = {"session_id": wire.session_id} | (
            {"turn_number": wire.number} if wire.state else {}
        )
        return [
            Exchange(
                body(attempt.request) | identity,
                body(attempt.answer) if attempt.answer and attempt.has_reply else None,
                attempt.llm_ms,
                attempt.gm_ms,
            )
            for attempt in list(wire.attempts)
        ]

    def _line(self, place: Place) -> dict[str, Any]:
        return as_mapping(parse_json(self.follower.source.read(*place)))

    def turn(self, offset: int, length: int) -> Turn:
        wire = self.traffic.turns[offset]
        turn = rebuild_turn(self._exchanges(wire, {}), self._classifier)
        turn.parser_error = wire.problem or turn.parser_error
        return turn

    def record(self, offset: int, length: int) -> dict[str, Any]:
        attempts = list(self.traffic.turns[offset].attempts)
        places = (place for each in attempts for place in (each.request, each.answer) if place)
        return {"lines": list(map(self._line, places))}
