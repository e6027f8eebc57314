"""Driving the app in tests by what is on the screen."""

import asyncio
from contextlib import asynccontextmanager

from hakotui.config.settings import Settings
from hakotui.live.monitor import Monitor
from hakotui.tui.app import MonitorApp

_PATIENCE_SECONDS = 15  # only ends a test that would hang; speed is for the benchmarks


def monitor_app(*paths, settings=None):
    settings = settings or Settings()
    return MonitorApp(Monitor(paths, settings, {}), settings)


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def cursor_line(app):
    return next(line for line in screen_text(app).splitlines() if "▌" in line)


async def until(pilot, holds):
    for _ in range(_PATIENCE_SECONDS * 50):
        if holds():
            return
        await asyncio.sleep(0.02)
    raise AssertionError(f"never happened; the screen is:\n{screen_text(pilot.app)}")


async def sees(pilot, *texts):
    """Wait for all the texts to be on screen, however they are padded or wrapped."""

    def is_there():
        shown = " ".join(screen_text(pilot.app).split())
        return all(text in shown for text in texts)

    await until(pilot, is_there)


async def move_to_line(pilot, text):
    for _ in range(100):
        if text in cursor_line(pilot.app):
            return
        await pilot.press("j")
    raise AssertionError(f"no row has {text}; the screen is:\n{screen_text(pilot.app)}")


async def loaded(pilot):
    def is_loaded():
        snapshot = pilot.app.snapshot
        monitor = pilot.app.monitor
        is_read = snapshot.searched and all(view.assessment for view in snapshot.runs.values())
        return is_read and monitor.has_audited and snapshot is monitor.snapshot

    await until(pilot, is_loaded)
    await pilot.pause()


@asynccontextmanager
async def watching(*paths, size=(140, 40), settings=None):
    async with monitor_app(*paths, settings=settings).run_test(size=size) as pilot:
        await loaded(pilot)
        yield pilot
