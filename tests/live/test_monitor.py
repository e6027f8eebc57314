import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.config.settings import MonitorSettings, Settings
from hakotui.live import monitor as monitor_module
from hakotui.live import watcher
from hakotui.live.monitor import Monitor
from hakotui.runs.flags import Flag
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import RunReader, unread_runs
from tests.builders import TINY_RUNS, append_turns, finding_counts, gave_up, turns, write_run


@contextmanager
def monitoring(*paths, events=True):
    """Gives a function that waits for a snapshot of which something holds."""
    settings = Settings(
        thresholds=TINY_RUNS.thresholds, monitor=MonitorSettings(file_events=events)
    )
    monitor, changed = Monitor(paths, settings, {}), threading.Semaphore(0)
    monitor.on_change = changed.release

    def until(holds):
        while not holds(snapshot := monitor.snapshot):
            assert changed.acquire(timeout=30), f"never happened: {snapshot}"
        return snapshot

    monitor.start()
    monitor.go_on()
    try:
        yield until
    finally:
        monitor.stop()


def verdicts(snapshot):
    return [view.assessment and view.assessment.verdict for view in snapshot.runs.values()]


def test_a_deleted_working_directory_is_reported_and_found_again(tmp_path, monkeypatch):
    write_run(tmp_path / "work/results/one", turns(20))
    monkeypatch.chdir(tmp_path / "work")
    with monitoring(Path("results")) as until:
        until(lambda snapshot: verdicts(snapshot) == ["p0_pass"])
        shutil.rmtree(tmp_path / "work")
        until(lambda snapshot: not snapshot.runs and "no such folder" in str(snapshot.problems))
        with pytest.raises(InputError, match="working directory is gone"):
            Monitor([Path("results")], Settings(), {})
        write_run(tmp_path / "work/results/one", [gave_up(0)])
        assert not until(lambda snapshot: verdicts(snapshot) == ["p0_blocked"]).problems


def test_a_failure_of_the_thread_is_published_and_outlived(tmp_path, monkeypatch):
    write_run(tmp_path / "one", turns(20))
    with monitoring(tmp_path) as until:
        until(lambda snapshot: verdicts(snapshot) == ["p0_pass"])
        with monkeypatch.context() as patch:
            patch.setattr(monitor_module, "discover", lambda _, **how: 1 / 0)
            assert "ZeroDivisionError" in str(until(lambda snapshot: snapshot.failure).failure)
            write_run(tmp_path / "one", [gave_up(0)])
        assert not until(lambda snapshot: verdicts(snapshot) == ["p0_blocked"]).failure


def test_a_run_is_marked_while_the_one_that_it_repeats_is_watched(tmp_path):
    def repeats(snapshot):
        return {
            location.experiment: "repeats_earlier_run" in finding_counts(view.assessment)
            for location, view in snapshot.runs.items()
            if view.assessment
        }

    first = write_run(tmp_path / "gm_2x2_first_20260101_000000", turns(20))
    write_run(tmp_path / "gm_2x2_second_20260102_000000", turns(20))
    with monitoring(tmp_path) as until:
        until(lambda snapshot: repeats(snapshot) == {"first": False, "second": True})
        shutil.rmtree(first)
        assert repeats(until(lambda snapshot: len(snapshot.runs) == 1)) == {"second": False}


def turn_counts(snapshot):
    return sorted(view.assessment.turns for view in snapshot.runs.values() if view.assessment)


def test_an_append_to_any_live_run_is_seen_without_events_or_the_slow_poll(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 3600)
    folders = [append_turns(tmp_path / f"run{number}", turns(1)) for number in range(12)]
    with monitoring(tmp_path, events=False) as until:
        until(lambda snapshot: turn_counts(snapshot) == [1] * 12)
        for count, folder in enumerate(folders, 1):
            append_turns(folder, turns(1, start=1))
            until(lambda snapshot, count=count: turn_counts(snapshot).count(2) == count)


@pytest.mark.parametrize("events", [True, False], ids=["events alone", "polling alone"])
def test_runs_that_come_change_and_go(tmp_path, monkeypatch, events):
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 3600 if events else 0.01)
    monkeypatch.setattr(watcher, "_SEARCH_CPU_SHARE", 1)
    stop = threading.Event()

    def keep_touching():  # the watch of a new folder starts a moment after its snapshot
        while not stop.wait(0.3):
            (tmp_path / "other").write_text("")

    threading.Thread(target=keep_touching, daemon=True).start()
    with monitoring(tmp_path, events=events) as until:
        try:
            until(lambda snapshot: snapshot.searched)
            write_run(tmp_path / "one", turns(2))
            until(lambda snapshot: turn_counts(snapshot) == [2])
            write_run(tmp_path / "one", turns(3))
            until(lambda snapshot: turn_counts(snapshot) == [3])
            shutil.rmtree(tmp_path / "one")
            assert not until(lambda snapshot: not snapshot.runs).problems
        finally:
            stop.set()


def test_a_disk_that_never_answers_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor_module, "_STALL_SECONDS", 0.05)
    answers, discover = threading.Event(), monitor_module.discover
    monkeypatch.setattr(
        monitor_module, "discover", lambda at, **how: answers.wait(30) and discover(at, **how)
    )
    with monitoring(write_run(tmp_path, turns(2))) as until:
        assert "does not answer" in str(until(lambda snapshot: snapshot.failure).failure)
        answers.set()
        until(lambda snapshot: turn_counts(snapshot) == [2] and not snapshot.failure)


@pytest.mark.parametrize(("turn_seconds", "first_done"), [(60, "large"), (-1, "small")])
def test_a_load_goes_on_until_it_has_had_its_turn(tmp_path, monkeypatch, turn_seconds, first_done):
    monkeypatch.setattr(monitor_module, "_TURN_CPU_SECONDS", turn_seconds)
    append_turns(tmp_path / "gm_2x2_large_20260102_000000", turns(1500))
    append_turns(tmp_path / "gm_2x2_small_20260101_000000", turns(1))
    monitor = Monitor([tmp_path], Settings(), {})
    monitor._search()
    while not (done := [at for at, run in monitor._runs.items() if run.view.assessment]):
        monitor._work(0)  # as on a busy machine, every slice ends early
    assert [location.experiment for location in done] == [first_done]


def test_each_unread_run_has_its_own_name_and_kind(tmp_path):
    locations = [
        RunLocation(tmp_path / "gm_2x2_one_20260101_000000"),
        RunLocation(tmp_path / "gm_2x2_two_20260102_000000"),
        RunLocation(tmp_path / "unnamed"),
        RunLocation(tmp_path / "log", has_gates=False),
    ]
    for location, run in zip(locations, unread_runs(locations, Settings(), {}, {}), strict=True):
        own = RunReader(location, Settings(), {}, {}).run
        assert (run.location, run.info, len(run.rows)) == (location, own.info, 0)


def test_late_answers_outlast_an_append_but_not_a_rewrite(tmp_path):
    def answers(snapshot):
        runs = [view.run for view in snapshot.runs.values() if view.assessment]
        return [run.answer(row, "rude") for run in runs for row in run.rows]

    flag = Flag("rude", "Rude", "Rude turns.", lambda: lambda _: None, None, costly=True)
    monitor, changed = Monitor([append_turns(tmp_path, turns(2))], TINY_RUNS, {}), threading.Event()
    monitor.on_change = changed.set

    def until(expected):
        while answers(monitor.snapshot) != expected:
            assert changed.wait(30), answers(monitor.snapshot)
            changed.clear()
        return next(iter(monitor.snapshot.runs.values()))

    monitor.start()
    monitor.go_on()
    try:
        run = until([None, None]).run
        monitor.add_answers(run, flag, {run.rows[0].key: True, run.rows[1].key: False})
        assert until([True, False]).assessment.scopes.gated["rude_rate"].value == 0.5
        append_turns(tmp_path, turns(1, start=2))
        until([True, False, None])
        (tmp_path / "turns_log.jsonl").unlink()
        append_turns(tmp_path, [gave_up(0)])
        until([None])
    finally:
        monitor.stop()
