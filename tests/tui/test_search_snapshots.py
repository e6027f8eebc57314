import pytest

from tests.builders import DEMO_RUNS
from tests.tui.driving import loaded, monitor_app, sees

SCREENS = {"search": (["f", *"お茶", "enter"], "turns in"), "gaps": (["w"], "gaps")}


@pytest.mark.parametrize("name", SCREENS)
def test_snapshot(snap_compare, name):
    async def open_screen(pilot):
        keys, when_done = SCREENS[name]
        await loaded(pilot)
        await pilot.press(*keys)
        await sees(pilot, when_done)
        await pilot.pause()
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    assert snap_compare(monitor_app(DEMO_RUNS), terminal_size=(80, 24), run_before=open_screen)
