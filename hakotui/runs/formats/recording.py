"""`recording.jsonl` as a source of turns, followed as it grows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from hakotui.base.errors import cause_of
from hakotui.base.messages import english, msg
from hakotui.recording import events
from hakotui.recording.reader import RecordingReader, forget_bodies, lines_of, with_bodies
from hakotui.recording.rebuild import attempt_fields, rebuild
from hakotui.recording.wire import WireTurn
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import normalise, turn_from
from hakotui.runs.formats.json_lines import GrowingFile, Lines
from hakotui.runs.formats.source import Batch, Facts
from hakotui.runs.info import Attribution, Fault, RunInfo, RunStatus, flat_settings, is_dirty
from hakotui.runs.turn import Attempt, Turn

_FORMAT_FIELDS = ("format_break_type", "repair_method")


class Recording(GrowingFile[WireTurn]):
    file_name = events.FILE_NAME
    sees_gm_turns_only = True
    measured_fields = ("latency_ms", "llm_latency_ms", "gm_latency_ms", "tokens_per_second")

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self._reader = RecordingReader(path)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return super().recognises(path, head) and bool(re.search(rb'"type":\s*"start"', head))

    def batches(self) -> Iterator[Batch[WireTurn]]:
        yield from super().batches()
        if self._reader.recorder_just_died():
            yield from super().batches()  # it may have written its end a moment ago
            self._reader.is_orphaned = self._reader.end is None
        self.holds_turns = self._reader.mode != "writer"

    def turns_in(self, lines: Lines) -> Batch[WireTurn]:
        settled = self._reader.traffic.settled
        for line, offset, number in zip(*lines, strict=True):
            try:
                self._reader.take(line, offset)
                while settled:
                    wire = settled.pop(0)
                    turn = self._rebuilt(wire)
                    forget_bodies(wire)
                    self.note_bad_values(turn, number)
                    yield turn, wire
            except ValueError as error:
                self.follower.reject(cause_of(error), number)

    def _rebuilt(self, wire: WireTurn) -> Turn:
        turn = Turn(turn_number=wire.number)
        rebuild(turn, wire)
        self._judge_speech(turn, wire)
        if wire.is_well_typed:
            return normalise(turn, () if wire.gm_off_session else _FORMAT_FIELDS)
        return turn_from({name: value for name, value in asdict(turn).items() if value is not None})

    def _judge_speech(self, turn: Turn, wire: WireTurn) -> None:
        """Sets the fields that the runner derives from word lists, by the configured lists."""
        if not (wire.gm_off_session or (wire.attempts[0].reply and wire.attempts[-1].reply)):
            return
        words, speech = self.classifier, wire.parsed_speech
        if turn.silent_correction and words.breaks_silence(speech):
            turn.silent_correction = False
        turn.addressing_violation_raw = words.misaddresses(wire.speaker, turn.raw_output)
        turn.addressing_violation_final = words.misaddresses(
            wire.speaker, speech or turn.raw_output
        )

    def has_changed_unseen(self) -> bool:
        return self._reader.recorder_just_died()

    def turn(self, reference: WireTurn) -> Turn:
        wire = with_bodies(reference, self.follower.source.read)
        turn = self._rebuilt(wire)
        turn.attempts = [Attempt(**attempt_fields(attempt)) for attempt in wire.attempts]
        turn.parser_error = english(wire.problem) if wire.problem else turn.parser_error
        return turn

    def record(self, reference: WireTurn) -> dict[str, Any]:
        return {"lines": lines_of(reference, self.follower.source.read)}

    def facts(self) -> Facts[WireTurn]:
        unsettled = [
            (_outline(wire), wire, wire.state)
            for wire in self._reader.traffic.unsettled
            if wire.state
        ]
        return Facts(self._info(), self._status(), unsettled, dict(self._reader.first_worlds))

    def _info(self) -> RunInfo:
        reader = self._reader
        started = reader.start.settings if reader.start else {}
        logged = flat_settings(started | reader.runner.settings)
        settings = logged | flat_settings(reader.gm_version, "gm.")
        return RunInfo(
            model=settings.get("model") or reader.llm.model,
            settings=settings,
            requested_conditions=reader.runner.conditions,
            gm_dirty=is_dirty(reader.gm_version),
        )

    def _status(self) -> RunStatus:
        reader, llm = self._reader, self._reader.llm
        return RunStatus(
            progress=reader.runner.progress,
            planned_gated_turns=reader.runner.most_gated_turns,
            has_ended=reader.end is not None,
            ending=reader.ending,
            sees_gm=reader.mode != "writer",
            faults=tuple(map(_fault, reader.traffic.faults)),
            lost_lines=reader.lost_lines,
            turns_written=reader.end.turns if reader.end else None,
            stderr_tail=tuple(reader.runner.tail),
            loss_reason=reader.loss_reason,
            llm_calls=llm.count,
            failed_llm_calls=llm.failed,
            llm_failure=llm.first_failure,
            attribution=Attribution(
                llm.gm_off.nameless,
                tuple(
                    f"{c} {scenario} #{seed}"
                    for c, scenario, seed in llm.gm_off.namer.named_by_order
                ),
                llm.matched_by_order,
                llm.without_turn,
            ),
        )


def _outline(wire: WireTurn) -> Turn:
    """Enough of an unsettled turn to list it."""
    return Turn(turn_number=wire.number, session_id=wire.session_id, speaker=wire.speaker)


def _fault(wire: WireTurn) -> Fault:
    description = msg(
        "{session} turn {number}: {problem}",
        session=wire.session_id,
        number=wire.number,
        problem=wire.problem,
    )
    return Fault(str(wire.state), description)
