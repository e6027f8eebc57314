"""Giving a run what only its recording knows."""

from dataclasses import replace

from hakotui.runs.formats.recording import Recording
from hakotui.runs.formats.results import flat_settings, is_dirty
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn


def absorb(run: Run, recording: Recording) -> None:
    """Call after each read. Where the runner's own files speak, they win."""
    run.recording = recording
    started = recording.start.settings if recording.start else {}
    settings = started | recording.runner.settings | flat_settings(recording.gm_version, "gm.")
    info = run.info
    run.info = replace(
        info,
        model=info.model or settings.get("model"),
        settings=info.settings if info.totals else settings,
        requested_conditions=tuple(
            sorted({*info.requested_conditions, *recording.runner.conditions})
        ),
        gm_dirty=info.gm_dirty or is_dirty(recording.gm_version),
    )
    while recording.first_worlds:
        session_id, state = recording.first_worlds.popitem()
        run.worlds.offer(run.names.resolve(session_id).scenario, state)
    run.unsettled = [
        Row(
            run.names.of(Turn(turn_number=wire.number, session_id=wire.session_id)),
            wire.number,
            wire.speaker,
            Outcome(unsettled=wire.state),
            *(None, None, None, (), False),
            wire.index,
            1,
        )
        for wire in recording.traffic.listed
    ]
