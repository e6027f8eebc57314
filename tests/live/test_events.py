import json
import os
import time

import pytest

from hakotui.config.settings import Settings
from hakotui.live import run_events
from hakotui.live.run_events import EventDetector
from hakotui.runs.formats.location import RunLocation
from tests.builders import append_turns, assessed, gave_up, json_lines, turn, turns, write_run
from tests.live.test_agreement import FAILING, PASSING, recorded

DENIED = turn(3, allowed=False, denied_reason="NOT_OWNED")
LLM_ERROR = turn(2, parsed_thought="(エラー)", parsed_speech="すみません、ちょっと考え中です...")


def watch(folder, already_there=()):
    detector = EventDetector(already_there)
    return lambda **last: detector.look([assessed(folder, Settings())], **last)


def kinds(events):
    return [event.kind for event in events]


def age(folder, minutes):
    for path in folder.iterdir():
        os.utime(path, (time.time() - minutes * 60,) * 2)


def test_each_event_comes_once_and_at_its_first_cause(tmp_path):
    look = watch(append_turns(tmp_path, [turn(0), gave_up(1)]))
    assert look() == []  # Gate-3A is red, but can still recover
    append_turns(tmp_path, [LLM_ERROR])
    assert kinds(look()) == ["llm_failing"]
    append_turns(tmp_path, [DENIED])
    assert kinds(look()) == ["blocked"]
    for expected in (["stalled"], []):
        age(tmp_path, 11)
        assert kinds(look()) == expected
        append_turns(tmp_path, [turn(4)])
        assert look() == []
    write_run(tmp_path, [*turns(2), LLM_ERROR, DENIED])
    (finished,) = look(is_last=True)
    document = finished.as_json()
    assert [document[key] for key in ("format", "event", "run", "verdict")] == [
        *(1, "finished", tmp_path.name, "p0_blocked")
    ]
    assert "hard_denied_count" in document["message"]
    assert look(is_last=True) == []


def test_finished_waits_for_the_runner_to_write_all_its_files(tmp_path, monkeypatch):
    detector = EventDetector()
    (write_run(tmp_path, PASSING) / "turns_log.json").unlink()
    assert detector.look([assessed(tmp_path)]) == []
    whole = assessed(write_run(tmp_path, PASSING))
    assert (detector.look([whole]), detector.is_waiting) == ([], True)
    monkeypatch.setattr(run_events, "_SETTLE_SECONDS", 0)
    assert [(each.kind, each.verdict) for each in detector.look([whole])] == [
        ("finished", "p0_pass")
    ]
    assert not detector.is_waiting


@pytest.mark.parametrize(
    ("records", "exit_code", "expected", "interrupted"),
    [
        (PASSING, 0, ["finished"], False),
        (FAILING, 0, ["blocked", "finished"], False),
        (PASSING, 1, ["crashed"], False),
        (PASSING, 130, ["crashed"], True),
        (PASSING, None, ["crashed"], False),
    ],
)
def test_a_recorded_end_is_told_at_once(tmp_path, records, exit_code, expected, interrupted):
    *lines, end = map(json.loads, recorded(records).splitlines())
    (tmp_path / "recording.jsonl").write_bytes(json_lines([*lines, end | {"exit_code": exit_code}]))
    events = watch(tmp_path)()
    assert (kinds(events), events[-1].is_interrupted) == (expected, interrupted)


def test_what_happened_before_the_start_is_no_event(tmp_path):
    live = append_turns(tmp_path / "live", [DENIED])
    look = watch(live, [RunLocation(live)])
    assert look() == []
    write_run(live, [DENIED])
    assert kinds(look(is_last=True)) == ["finished"]
    age(write_run(tmp_path / "moved here", PASSING), 5)
    assert watch(tmp_path / "moved here")(is_last=True) == []
