import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.live import monitor as monitor_module
from hakotui.live.monitor import Monitor
from tests.builders import finding_counts, gave_up, turns, write_run


@contextmanager
def monitoring(*paths):
    """Gives a function that waits for a snapshot of which something holds."""
    monitor, changed = Monitor(paths, Settings(), {}), threading.Semaphore(0)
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
            patch.setattr(monitor_module, "discover", lambda _: 1 / 0)
            assert "ZeroDivisionError" in until(lambda snapshot: snapshot.failure).failure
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
