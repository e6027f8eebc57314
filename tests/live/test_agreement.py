"""Whatever is written to a run, the monitor ends up with what `gate` reads."""

import errno
import json
import os
import subprocess
import sys
from itertools import islice

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hakotui.base import files
from hakotui.live import tracked_run as tracked_module
from hakotui.live.tracked_run import TrackedRun
from hakotui.runs import reader
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.formats.registry import RUN_FILES, file_stamps
from tests.builders import (
    TINY_RUNS,
    WORLD,
    append_turns,
    assessed,
    counts,
    figures_of,
    finding_counts,
    gave_up,
    json_lines,
    move,
    turn,
    turns,
    write_csv,
    write_json,
    write_run,
)

PASSING = [*turns(19), turn(19, world_delta=move("みお", "居間"))]
FAILING = [*map(gave_up, range(10)), *turns(10, start=10)]
LONGER = [*PASSING, *(gave_up(number, seed=1) for number in range(8))]
WORLD_FILE = "artifacts/exp_D_tea_time_0/world_canonical.json"


def recorded(records):
    events = [{"type": "start", "at": 1.0, "format": 1, "mode": "wrap"}]
    for number, record in enumerate(records):
        step = {key: record[key] for key in ("session_id", "turn_number", "speaker")}
        request = {"method": "POST", "path": "/v1/gm/step", "body": step}
        denial = {"allowed": False, "denied_reason": "NOT_OWNED"}
        reply = {"status": 200, "body": denial if record["give_up"] else {"allowed": True}}
        events.append({"type": "request", "at": 2.0 + number, "id": number, **request})
        events.append({"type": "response", "at": 2.5 + number, "id": number, **reply})
    return json_lines([*events, {"type": "end", "at": 99.0, "exit_code": 0}])


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    """Three versions of each of a run's files."""
    versions = []
    for records, exits in ((PASSING, ["居間"]), (FAILING, ["庭"]), (LONGER, [])):
        folder = tmp_path_factory.mktemp("version")
        append_turns(write_csv(write_run(folder, records, world=None), records), records)
        (folder / "recording.jsonl").write_bytes(recorded(records))
        rooms = WORLD["locations"] | {"台所": {"exits": exits}}
        write_json(folder / WORLD_FILE, WORLD | {"locations": rooms})
        versions.append({name: (folder / name).read_bytes() for name in (*RUN_FILES, WORLD_FILE)})
    return lambda version, name: versions[version][name]


def settle(run, clock):
    """Do what the monitor does, until there is nothing left for it to do."""
    for _ in range(20):
        run.reader.check_world_files()
        if run.is_outdated():
            list(run.update())
        elif run.pending_at:
            clock.now = run.pending_at
        else:
            assert (run.view.error, run.view.progress) == (None, None)
            return run.view.assessment
    raise AssertionError("the run never settles")


def watch(folder):
    return TrackedRun(RunLocation(folder), TINY_RUNS, {})


def write(path, how, whole, share):
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_bytes() if path.exists() else b""
    part = whole[: int(len(whole) * share)]
    if how == "delete":
        path.unlink(missing_ok=True)
    elif how == "replace":
        path.with_name("new").write_bytes(part)
        path.with_name("new").replace(path)
    elif how == "append":
        with path.open("ab") as stream:
            stream.write(part[len(old) :])
    elif how == "patch":
        path.write_bytes(part + old[len(part) :])
    else:
        path.write_bytes(part if how == "overwrite" else old[: int(len(old) * share)])


WRITES = st.tuples(
    st.sampled_from(["overwrite", "append", "replace", "patch", "cut", "delete"]),
    st.integers(0, 5),  # which file
    st.integers(0, 2),  # which version
    st.just(1.0) | st.floats(0, 1),  # how much of it
    st.none() | st.integers(0, 3),  # how many steps of reading follow; None for all
)


@settings(phases=[Phase.generate])  # shrinking a failure would take minutes
@given(
    names=st.lists(st.sampled_from([*RUN_FILES, WORLD_FILE]), min_size=1, unique=True),
    writes=st.lists(WRITES, min_size=1, max_size=12),
)
def test_any_writes_end_in_the_figures_of_gate(tmp_path_factory, contents, clock, names, writes):
    folder = tmp_path_factory.mktemp("run")
    for name in names:
        write(folder / name, "overwrite", contents(0, name), 1)
    run, job = watch(folder), iter(())
    settle(run, clock)
    for how, file, version, share, steps in writes:
        name = names[file % len(names)]
        write(folder / name, how, contents(version, name), share)
        list(job)  # a reading that this write came in the middle of
        job = run.update()
        list(islice(job, steps))
    list(job)
    assert figures_of(settle(run, clock)) == figures_of(assessed(folder))


def test_a_failing_run_with_a_cut_log_replaces_a_passing_one(tmp_path, clock):
    run = watch(write_csv(write_run(tmp_path, PASSING), PASSING))
    assert settle(run, clock).verdict == "p0_pass"
    write_csv(write_run(tmp_path, FAILING), FAILING)
    os.truncate(tmp_path / "turns_log.json", 3000)
    assert settle(run, clock).verdict == "p0_blocked"


@pytest.mark.parametrize("name", ["turns_log.json", "results.json", "examples_index.csv"])
def test_a_quick_rewrite_keeps_the_turns_on_screen(tmp_path, clock, name):
    run = watch(write_csv(write_run(tmp_path, PASSING), PASSING))
    before, whole = settle(run, clock), (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[:20])
    list(run.update())
    assert (run.view.assessment, run.view.progress) == (before, 0)
    (tmp_path / name).write_bytes(whole)
    assert figures_of(settle(run, clock)) == figures_of(before)


def test_an_edit_deep_in_a_large_log_that_comes_with_an_append(tmp_path, clock):
    run = watch(append_turns(tmp_path, turns(30, parsed_thought="あ" * 40_000)))
    settle(run, clock)
    log = tmp_path / "turns_log.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    lines[15] = lines[15].replace(b'"give_up": false', b'"give_up":  true')
    log.write_bytes(b"".join(lines) + json_lines([turn(30)]))
    assert counts(settle(run, clock), "give_up_rate") == (1, 31)


def test_two_writes_that_share_a_size_and_a_time(tmp_path, clock, monkeypatch):
    log = write_json(tmp_path / "turns_log.json", turns(2))
    stamps = file_stamps(RunLocation(tmp_path))
    monkeypatch.setattr("hakotui.runs.changes.file_stamps", lambda _: dict(stamps))
    run = watch(tmp_path)
    list(run.update())
    log.write_bytes(log.read_bytes().replace(b'"give_up": false', b'"give_up":  true'))
    assert counts(settle(run, clock), "give_up_rate") == (2, 2)


def test_a_changed_world_file_changes_gate_nav(tmp_path, clock):
    write_json(write_run(tmp_path, PASSING, world=None) / WORLD_FILE, WORLD)
    run = watch(tmp_path)
    assert settle(run, clock).gates["nav"].status == "pass"
    rooms = WORLD["locations"] | {"台所": {"exits": ["庭"]}}
    (tmp_path / WORLD_FILE).write_text(json.dumps(WORLD | {"locations": rooms}))
    assert settle(run, clock).gates["nav"].status == "fail"


@pytest.mark.parametrize(
    ("module", "name"),
    [(files, "_open_descriptor"), (reader.RunReader, "_open"), (tracked_module, "Assessment")],
)
def test_a_passing_fault_is_tried_again(tmp_path, clock, monkeypatch, module, name):
    def refuse(*_):
        raise OSError(errno.EIO, "Input/output error")

    run = watch(write_run(tmp_path, FAILING))
    with monkeypatch.context() as patch:
        patch.setattr(module, name, refuse)
        list(run.update())
    assert run.view.error or run.view.assessment.verdict == "undetermined"
    assert not run.is_outdated()
    assert settle(run, clock).verdict == "p0_blocked"


def test_a_killed_writer_takes_the_pass_away(tmp_path, clock):
    script = (
        "import json, sys, hakotui; writer = hakotui.RunWriter('exp', sys.argv[1]);"
        "writer.append(json.loads(sys.argv[2])); print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path, json.dumps(turn())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        run = watch(next(tmp_path.rglob("turns_log.jsonl")).parent)
        assert settle(run, clock).state == "live"
        writer.kill()
    after = settle(run, clock)
    assert (after.verdict, "end_not_seen" in finding_counts(after)) == ("undetermined", True)


def test_verifying_an_unchanged_run_keeps_its_view(tmp_path, clock):
    run = watch(append_turns(tmp_path, turns(3)))
    list(run.update())
    view = run.view
    assert run.pending_at
    settle(run, clock)
    assert run.view is view
