import pytest

from tests.matcher.helpers import tea_run
from tests.tui.driving import loaded, monitor_app, sees

VIEWS = {
    "targets-80x24": ((80, 24), [], "Truth"),
    "grid-80x24": ((80, 24), ["ctrl+t"], "If all taken"),
    "both-140x40": ((140, 40), ["j"], "only mentions"),
    "picker-80x24": ((80, 24), ["at"], "Which object"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_matcher_snapshot(snap_compare, tmp_path, name):
    size, keys, text = VIEWS[name]

    async def open_matcher(pilot):
        await loaded(pilot)
        await pilot.press("m")
        await sees(pilot, "2 ケトル")
        await pilot.press(*keys)
        await sees(pilot, text)
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    app = monitor_app(tea_run(tmp_path / "gm_2x2_tea_20260101_090000"))
    assert snap_compare(app, terminal_size=size, run_before=open_matcher)
