"""`recording.jsonl` as a file of turns, followed as it grows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.jsontext import parse_json
from hakotui.files.values import as_mapping
from hakotui.recording import events
from hakotui.recording.ending import ending_of
from hakotui.recording.liveness import is_released
from hakotui.recording.rebuild import Exchange, rebuild_turn
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Place, Traffic, WireTurn
from hakotui.runs.formats.json_lines import GrowingFile
from hakotui.runs.info import RunInfo, flat_settings, is_dirty
from hakotui.runs.location import RECORDING
from hakotui.runs.outcome import Classifier
from hakotui.runs.status import Fault, RunStatus
from hakotui.runs.turn import Turn
from hakotui.runs.turn_source import Batch, Facts


class Recording(GrowingFile[WireTurn]):
    file_name = RECORDING
    sees_gm_turns_only = True

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self.traffic, self.runner = Traffic(), RunnerLog()
        self.start: events.Start | None = None
        self.end: events.End | None = None
        self.gm_version: dict[str, Any] = {}
        self.first_worlds: dict[str, Any] = {}  # by session id, since `facts` was last called
        self.lost_lines = 0  # that the recorder could not write
        self._is_orphaned = False
        self._version_request: int | None = None
        self._bodies: dict[Place, Any] = {}  # of unsettled turns, to save reading them again

    @property
    def mode(self) -> events.Mode:
        return self.start.mode if self.start else "wrap"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return super().recognises(path, head) and bool(re.search(rb'"type":\s*"start"', head))

    def facts(self) -> Facts[WireTurn]:
        started = self.start.settings if self.start else {}
        settings = started | self.runner.settings | flat_settings(self.gm_version, "gm.")
        info = RunInfo(
            model=settings.get("model"),
            settings=settings,
            requested_conditions=self.runner.conditions,
            gm_dirty=is_dirty(self.gm_version),
        )
        unsettled = [
            (Turn(turn_number=w.number, session_id=w.session_id, speaker=w.speaker), w, w.state)
            for w in self.traffic.listed
            if w.state
        ]
        worlds, self.first_worlds = self.first_worlds, {}
        return Facts(info, self._status(), unsettled, worlds)

    def _status(self) -> RunStatus:
        runner, traffic = self.runner, self.traffic
        return RunStatus(
            progress=runner.progress,
            planned_gated_turns=runner.most_gated_turns,
            has_ended=self.end is not None,
            ending=ending_of(self.mode, self.end, runner, traffic, is_orphaned=self._is_orphaned),
            sees_gm=self.mode != "writer",
            faults=tuple(
                Fault(str(each.state), f"{each.session_id} turn {each.number}: {each.problem}")
                for each in traffic.faults
            ),
            lost_lines=self.lost_lines,
            turns_written=self.end.turns if self.end else None,
            stderr_tail=tuple(runner.tail),
        )

    def has_changed_unseen(self) -> bool:
        """A recorder that is killed changes no file."""
        if self.end or self._is_orphaned or not (self.start and self.start.lock):
            return False
        return is_released(self.path, self.start.lock)

    def batches(self) -> Iterator[Batch[WireTurn]]:
        yield from super().batches()
        if self.has_changed_unseen():
            yield from super().batches()  # it may have written its end a moment ago
            self._is_orphaned = self.end is None

    def read_line(self, line: bytes, offset: int, batch: Batch[WireTurn]) -> None:
        for wire in self._take(events.decode_event(line), (offset, len(line))):
            batch.append((self._settled(wire), wire))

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
                self.start, self.holds_turns = event, event.mode != "writer"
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
        return rebuild_turn(self._exchanges(wire, self._bodies), self.classifier)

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

    def turn(self, reference: WireTurn) -> Turn:
        turn = rebuild_turn(self._exchanges(reference, {}), self.classifier)
        turn.parser_error = reference.problem or turn.parser_error
        return turn

    def record(self, reference: WireTurn) -> dict[str, Any]:
        attempts = list(reference.attempts)
        places = (place for each in attempts for place in (each.request, each.answer) if place)
        return {"lines": list(map(self._line, places))}
