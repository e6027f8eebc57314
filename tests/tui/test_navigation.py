from hakotui.tui import routes
from tests.builders import DEMO_RUNS
from tests.tui.driving import sees, watching


async def test_a_screen_is_opened_over_or_instead_of_the_current_one():
    async with watching(DEMO_RUNS) as pilot:
        app = pilot.app
        app.post_message(routes.Search())
        await sees(pilot, "Search")
        app.post_message(routes.Gaps(replace=True))
        await sees(pilot, "Copy lines")
        await pilot.press("escape")
        assert len(app.screen_stack) == 1


async def test_tabs_follow_keys_typed_ahead_and_clicks():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("enter", "2", "3", "4")
        await sees(pilot, "read from", "5 Effects")
        assert pilot.app.screen.query_one("Tabs").active_tab.label_text == "4 Findings & settings"
        await pilot.click("#tab-4")
        await sees(pilot, "D against B")
