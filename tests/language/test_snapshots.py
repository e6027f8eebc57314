"""The main screens in Japanese, whose wide characters take other room than English."""

import pytest

from hakotui.base.catalogue import use_language
from tests.builders import DEMO_RUNS
from tests.tui.driving import loaded, monitor_app, sees
from tests.tui.test_snapshots import SCREENS


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("name", ["runs", "overview", "turn", "reading", "compare", "help"])
def test_snapshot(snap_compare, name, size):
    async def open_screen(pilot):
        await loaded(pilot)
        await sees(pilot, "ヘルプ")
        await pilot.press(*SCREENS[name])
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    use_language("ja")
    assert snap_compare(monitor_app(DEMO_RUNS), terminal_size=size, run_before=open_screen)
