from hakotui.config.settings import Settings
from hakotui.live.unread_runs import UnreadRuns
from hakotui.runs.location import RunLocation
from hakotui.runs.reader import RunReader


def test_each_unread_run_has_its_own_name_and_kind(tmp_path):
    unread = UnreadRuns(Settings(), {})
    for location in (
        RunLocation(tmp_path / "gm_2x2_one_20260101_000000"),
        RunLocation(tmp_path / "gm_2x2_two_20260102_000000"),
        RunLocation(tmp_path / "unnamed"),
        RunLocation(tmp_path / "log", has_gates=False),
    ):
        run, own = unread.at(location), RunReader(location, Settings(), {}).run
        assert (run.location, run.info, len(run.rows)) == (location, own.info, 0)
