"""Screens that are opened twice, or closed before they have been drawn."""

import asyncio
import random

import pytest
from textual import events

from hakotui.tui import routes
from hakotui.tui.alerts import Alert
from hakotui.tui.screens.dialogs import Choice, Chooser
from tests.builders import DEMO_RUNS
from tests.tui.driving import sees, until, watching

# Without q, and without O and E, which lead to servers and to downloads.
KEYS = [*"AAvtmchwfFCWBMpras126jl?%/", "right", *["enter"] * 5, *["escape"] * 9]


async def yield_times(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def close(pilot):
    """Awaiting `pop_screen` would hang once the app has crashed."""
    app, screen = pilot.app, pilot.app.screen
    app.pop_screen()
    await until(pilot, lambda: app.return_code or not screen.is_attached)
    assert not app.return_code


async def test_the_alert_list_opens_again_over_a_run_that_it_opened():
    async with watching(DEMO_RUNS) as pilot:
        location = next(iter(pilot.app.snapshot.runs))
        pilot.app.alerts.show(Alert("crashed", "The runner died.", "error", location))
        await pilot.press("A")
        await sees(pilot, "1 since the start")
        await pilot.press("enter")
        await sees(pilot, "5 Effects")
        await pilot.press("A", "A")
        await sees(pilot, "1 since the start")
        await pilot.press("escape")
        await sees(pilot, "5 Effects")


async def test_enter_and_escape_in_one_batch():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press(*["enter", "escape"] * 3)
        await sees(pilot, "3 runs")


@pytest.mark.parametrize("route", ["Overview", "Turns", "Reading", "Matcher", "Compare", "Search"])
async def test_a_screen_can_be_closed_at_any_point_of_its_start(route):
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        app = pilot.app
        views = list(app.snapshot.runs.values())[: {"Compare": 2, "Search": 0}.get(route, 1)]
        for steps in (0, 1, 2, 4, 8, 12, 16, 24, 32, 48):
            app.follow_route(getattr(routes, route)(*views))
            await yield_times(steps)
            await close(pilot)
        await sees(pilot, "3 runs")


@pytest.mark.parametrize("steps", [0, 1, 3, 6])
async def test_a_screen_can_be_closed_while_its_tabs_are_mounted(steps):
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        app = pilot.app
        app.follow_route(routes.Overview(next(iter(app.snapshot.runs.values()))))
        async with asyncio.timeout(15):
            while not app.screen.query("Tabs"):
                await asyncio.sleep(0)
        await yield_times(steps)
        await close(pilot)
        await sees(pilot, "3 runs")


async def test_a_dialog_that_closes_twice_leaves_the_screen_under_it():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("enter")
        await sees(pilot, "5 Effects")
        app, under = pilot.app, pilot.app.screen
        dialog = Chooser("Pick", [Choice("tea", "Tea", "")], ())
        await app.push_screen(dialog)
        for _ in range(2):
            dialog.call_later(dialog.action_close)
        await until(pilot, lambda: not dialog.is_attached)
        assert app.screen is under


@pytest.mark.parametrize("seed", range(3))
async def test_random_keys_in_haste_leave_the_monitor_working(seed):
    chance = random.Random(seed)
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        app = pilot.app
        for key in chance.choices(KEYS, k=100):
            character = key if len(key) == 1 else None
            name = {"?": "question_mark", "%": "percent_sign", "/": "slash"}.get(key, key)
            app.post_message(events.Key(name, character))
            await yield_times(chance.choice((0, 1, 5, 20, 60)))
        await pilot.pause()
        while len(app.screen_stack) > 1:
            await close(pilot)
        await pilot.press("escape", "A")
        await sees(pilot, "since the start")
