"""Reading a recording line by line, into turns and facts about its run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hakotui.base.errors import InputError
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.values import as_mapping
from hakotui.recording import events
from hakotui.recording.bodies import Reply, Step, unchecked_step
from hakotui.recording.ending import Ending, ending_of
from hakotui.recording.liveness import is_released
from hakotui.recording.llm.calls import LlmCalls
from hakotui.recording.runner import experiment_of
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Traffic
from hakotui.recording.wire import Place, WireTurn


class _StepLine(events.Event, tag="request"):
    id: int
    method: str
    path: str
    body: Step


class _ReplyLine(events.Event, tag="response"):
    id: int
    status: int
    body: Reply


# Nearly every line is one of these two, and well typed. Any other is read as a plain event.
_decode_usual = msgspec.json.Decoder(_StepLine | _ReplyLine).decode


class RecordingReader:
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
        return is_released(self.path, self.start.lock)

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

    def _take_step(self, id: int, at: float, step: Step, place: Place) -> WireTurn:
        if step.turn_number == 0:
            self._keep_world(step)
        turn = self.traffic.request(id, at, step.session_id, step, place)
        if self.llm.count:
            self.llm.step(turn)
        return turn

    def _keep_world(self, step: Step) -> None:
        stem = step.session_id.rpartition("_")[0] or step.session_id
        if stem not in self._stems_with_world and not events.is_warm_up(step.session_id):
            with suppress(JsonError):
                if world := parse_json(bytes(step.world_state)):
                    self.first_worlds[step.session_id] = world
                    self._stems_with_world.add(stem)

    def _take_event(self, event: events.AnyEvent, place: Place) -> None:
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
                    self.traffic.lose_answer(event.id, event.reason or "it could not be written")
            case events.Start() if event.format > events.FORMAT:
                problem = f"has format {event.format}, which needs a newer hakotui; upgrade"
                raise InputError(problem, self.path)
            case events.Start():
                self.start = event
                if experiment := event.settings.get("experiment_id"):
                    self.llm.gm_off.experiment = experiment
            case events.End():
                self.end = event
                timed_out = self.runner.timed_out_at is not None and not self.runner.completed
                self.traffic.end(runner_timed_out=timed_out)
                self.llm.end(is_clean=self.ending is None)
