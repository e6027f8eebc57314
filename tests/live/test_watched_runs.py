import pytest

from hakotui.config.settings import Settings
from hakotui.live import watched_runs
from hakotui.live.watched_runs import WatchedRuns
from tests.builders import append_turns, turns


@pytest.mark.parametrize(("turn_seconds", "first_done"), [(60, "large"), (-1, "small")])
def test_a_load_goes_on_until_it_has_had_its_turn(tmp_path, monkeypatch, turn_seconds, first_done):
    monkeypatch.setattr(watched_runs, "_TURN_CPU_SECONDS", turn_seconds)
    append_turns(tmp_path / "gm_2x2_large_20260102_000000", turns(1500))
    append_turns(tmp_path / "gm_2x2_small_20260101_000000", turns(1))
    runs = WatchedRuns([tmp_path], Settings(), {})
    runs.search()
    while not (done := [at for at, run in runs.tracked.items() if run.view.assessment]):
        runs.work(0, None)  # as on a busy machine, every slice ends early
    assert [location.experiment for location in done] == [first_done]
