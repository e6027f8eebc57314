"""Copying the brief, and opening the monitor at an address."""

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor
from hakotui.tui.at_turn import MonitorAtTurn
from hakotui.tui.screens.overview.screen import OverviewScreen
from hakotui.tui.widgets.briefs import copy_brief
from tests.builders import assessed, sessions, write_run
from tests.commands import hakotui
from tests.tui.driving import sees, until, watching


async def test_a_screen_copies_the_page_that_the_command_prints(tmp_path):
    run = write_run(tmp_path / "run", sessions(3))
    async with watching(run) as pilot:
        (view,) = pilot.app.snapshot.runs.values()
        copy_brief(pilot.app.screen, [view.assessment], Settings())
        await until(pilot, lambda: pilot.app.clipboard)
    assert pilot.app.clipboard == hakotui("brief", run).stdout


async def test_the_monitor_opens_at_a_turn(tmp_path):
    folder = write_run(tmp_path / "run", sessions(30))
    run = assessed(folder).run
    row = next(row for row in run.rows if (row.session.seed, row.number) == (17, 1))
    app = MonitorAtTurn(Monitor([folder], Settings(), {}), Settings())
    async with app.opening_at(run.location.path, row.key).run_test(size=(80, 24)) as pilot:
        await sees(pilot, "お茶の話 17-1")
        await pilot.press("escape")
        await until(pilot, lambda: isinstance(app.screen, OverviewScreen))
