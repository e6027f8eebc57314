import pytest

from tests.builders import DEMO_RUNS
from tests.tui.driving import loaded, monitor_app

SCREENS = {
    "runs": [],
    "overview": ["j", "enter"],
    "turn": ["j", "t", "}"],
    "reading": ["j", "v", "n", "enter"],
    "compare": ["c"],
    "help": ["question_mark"],
    "metrics-light": ["T", "enter", "2"],
}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("name", SCREENS)
def test_snapshot(snap_compare, name, size):
    async def open_screen(pilot):
        await loaded(pilot)
        await pilot.press(*SCREENS[name])
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    assert snap_compare(monitor_app(DEMO_RUNS), terminal_size=size, run_before=open_screen)
