"""What was published does not change, even the parts of it that are worked out later."""

from dataclasses import FrozenInstanceError

import pytest

from hakotui.config.settings import Settings
from hakotui.live.tracked_run import TrackedRun
from hakotui.runs.discovery import RunLocation
from tests.builders import (
    WORLD,
    append_turns,
    assessed,
    figures_of,
    gave_up,
    json_lines,
    move,
    turn,
    turns,
    write_json,
)
from tests.live.test_agreement import FAILING, WORLD_FILE, recorded
from tests.live.test_monitor import monitoring

FIRST = [*turns(9), turn(10, world_delta=move("みお", "居間"))]
LATER = [*map(gave_up, range(11, 20)), gave_up(9), gave_up(9), *turns(3, condition="C")]


def everything_in(assessment):
    run = assessment.run
    return {
        "figures": figures_of(assessment),
        "order": [row.key for row in run.in_reading_order()],
        "sessions": {session: len(rows) for session, rows in run.sessions.items()},
        "behind findings": [[row.key for row in each.rows()] for each in assessment.findings],
        "damage": [file.damage.count for file in run.files],
        "world": run.worlds.get("tea_time"),
        "facts": (run.info, run.changed_at, len(run.rows), len(run.unsettled)),
    }


def check_that_the_view_outlasts(folder, change):
    """The old view is first looked into after the change, so no cache can hide a fault."""
    tracked = TrackedRun(RunLocation(folder), Settings(), {})
    list(tracked.update())
    old, expected = tracked.view, everything_in(assessed(folder, Settings()))
    change()
    list(tracked.update())
    assert everything_in(tracked.view.assessment) != expected
    assert old.run is old.assessment.run
    assert everything_in(old.assessment) == expected


def test_appended_late_repeated_and_damaged_turns_leave_an_old_view_alone(tmp_path):
    def append():
        with (tmp_path / "turns_log.jsonl").open("ab") as log:
            log.write(json_lines(LATER) + b"damaged\n")

    write_json(append_turns(tmp_path, FIRST) / WORLD_FILE, WORLD)
    check_that_the_view_outlasts(tmp_path, append)


def test_a_world_that_arrives_leaves_an_old_view_alone(tmp_path):
    append_turns(tmp_path, FIRST)
    check_that_the_view_outlasts(tmp_path, lambda: write_json(tmp_path / WORLD_FILE, WORLD))


def test_the_rest_of_a_recording_leaves_an_old_view_alone(tmp_path):
    lines, path = recorded(FAILING).splitlines(keepends=True), tmp_path / "recording.jsonl"
    path.write_bytes(b"".join(lines[:8]))  # the last request has no reply yet
    check_that_the_view_outlasts(tmp_path, lambda: path.write_bytes(b"".join(lines)))


def test_a_view_of_a_first_load_does_not_grow(tmp_path):
    tracked = TrackedRun(RunLocation(append_turns(tmp_path, turns(600))), Settings(), {})
    seen = [(tracked.view, len(tracked.view.run.rows)) for _ in tracked.update()]
    assert any(0 < count < 600 for _, count in seen)
    assert [len(view.run.rows) for view, _ in seen] == [count for _, count in seen]


def test_a_snapshot_cannot_be_written_to(tmp_path):
    with monitoring(append_turns(tmp_path, FIRST)) as until:
        snapshot = until(lambda snapshot: snapshot.runs)
    with pytest.raises(TypeError):
        snapshot.runs[RunLocation(tmp_path)] = None
    with pytest.raises(FrozenInstanceError):
        snapshot.runs[RunLocation(tmp_path)].run.changed_at = 0
