import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.config.settings import MonitorSettings
from hakotui.demo.simulation import Plan, simulate
from hakotui.live.tracked_run import TrackedRun
from hakotui.runs.formats import json_lines as json_lines_module
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import state_of
from tests.builders import (
    TINY_RUNS,
    append_turns,
    assessed,
    counts,
    figures_of,
    finding_counts,
    gave_up,
    json_lines,
    turn,
    turns,
    write_csv,
    write_json,
    write_run,
)


def follow(folder):
    tracked = TrackedRun(RunLocation(folder), TINY_RUNS, {})

    def latest():
        list(tracked.update())
        assert tracked.view.error is None
        return tracked.view.assessment

    return latest


@given(seed=st.integers(0, 99), cuts=st.lists(st.floats(0, 1), max_size=12), crlf=st.booleans())
def test_any_chunking_gives_the_figures_of_reading_whole(tmp_path_factory, seed, cuts, crlf):
    records = list(simulate(Plan("exp", seed, "BD", seeds=1, max_turns=4, miss_chance=0.5)))
    data = json_lines(records[:5]) + b'{"turn_number": 1}junk\n\n' + json_lines(records[5:])
    data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") if crlf else data
    line_end = data.index(b"}junk") + 1
    folder = tmp_path_factory.mktemp("run")
    latest, written = follow(folder), 0
    for end in sorted({*(int(cut * len(data)) for cut in cuts), line_end, len(data)}):
        with (folder / "turns_log.jsonl").open("ab") as log:
            written += log.write(data[written:end])
        followed = latest()
    assert followed.turns == len(records)
    assert figures_of(followed) == figures_of(assessed(folder))


def test_only_appended_lines_are_decoded(tmp_path, monkeypatch):
    latest = follow(append_turns(tmp_path, turns(50)))
    latest()
    decoded, decode = [], json_lines_module.decode_turn
    monkeypatch.setattr(json_lines_module, "decode_turn", lambda b: decoded.append(b) or decode(b))
    append_turns(tmp_path, [gave_up(50)])
    assert counts(latest(), "give_up_rate") == (1, 51)
    assert len(decoded) == 1


@pytest.mark.parametrize("count", [1, 3, 8], ids=["truncated", "same-length", "longer"])
@pytest.mark.parametrize("replace", [False, True], ids=["in-place", "replaced"])
def test_a_rewritten_log_is_read_again(tmp_path, count, replace):
    latest = follow(append_turns(tmp_path, turns(3)))
    latest()
    target = tmp_path / ("new" if replace else "turns_log.jsonl")
    target.write_bytes(json_lines([turn(0, retry_steps=1), *turns(count - 1, start=1)]))
    target.replace(tmp_path / "turns_log.jsonl")
    run = latest()
    assert (run.turns, run.scopes.gated["preflight_retry_executed"].value) == (count, 1)


def test_a_deleted_log_empties_the_run(tmp_path):
    latest = follow(append_turns(tmp_path, turns(3)))
    assert latest().state == "live"
    (tmp_path / "turns_log.jsonl").unlink()
    assert (latest().turns, latest().state) == (0, "waiting")


@pytest.mark.parametrize("indent", [2, None])
def test_no_cut_of_the_array_is_damage_or_a_pass(tmp_path, indent):
    gated = {"allowed": True, "give_up": False, "total_generation_calls": 1}
    records = [{"turn": n, "x": [{"y": ["あ}]"]}], "condition": "D", **gated} for n in range(2)]
    assert assessed(write_run(tmp_path, records)).verdict == "p0_pass"
    whole = json.dumps(records, ensure_ascii=False, indent=indent).encode()
    for length in range(len(whole)):
        (tmp_path / "turns_log.json").write_bytes(whole[:length])
        run = assessed(tmp_path)
        assert (run.verdict, "damaged_records" in finding_counts(run)) == ("undetermined", False)


def test_states(tmp_path):
    def state_after(minutes):
        return state_of(assessed(tmp_path).run, time.time() + minutes * 60, MonitorSettings())

    assert (state_after(59), state_after(61)) == ("waiting", "stale")
    append_turns(tmp_path, turns(1))
    assert (state_after(9), state_after(11)) == ("live", "stale")
    write_json(tmp_path / "turns_log.json", turns(1))
    assert state_after(999) == "complete"


def test_reading_changes_nothing_in_the_run(tmp_path):
    def listing():
        return {path: os.stat(path).st_mtime_ns for path in [tmp_path, *tmp_path.rglob("*")]}

    write_csv(write_run(tmp_path, turns(3)), turns(3))
    before = listing()
    figures_of(follow(tmp_path)())
    assert listing() == before
