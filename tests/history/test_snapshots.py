import pytest

from tests.history.diary import write_diary
from tests.tui.driving import loaded, monitor_app, sees


@pytest.mark.parametrize(
    ("size", "theme_keys"), [((80, 24), ""), ((140, 40), "T")], ids=["80x24", "140x40-light"]
)
def test_history(snap_compare, tmp_path, size, theme_keys):
    async def open_screen(pilot):
        await loaded(pilot)
        await pilot.press(*theme_keys, "h")
        await sees(pilot, "fell at mended")
        await pilot.press("n")
        await sees(pilot, "Also changed")
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    assert snap_compare(
        monitor_app(write_diary(tmp_path)), terminal_size=size, run_before=open_screen
    )
