"""Driving the ORT screens by keys."""

from textual import events

from hakotui.config.settings import EmbeddingSettings, OrtSettings, Settings
from hakotui.tui.ort_app import OrtApp
from tests.tui.driving import sees


def running(url="", *, has_model=True):
    embedding = EmbeddingSettings(folder=None if has_model else "absent")
    return OrtApp(Settings(ort=OrtSettings(url=url), embedding=embedding)).run_test(size=(80, 24))


async def press(pilot, keys, *expected):
    await pilot.press(*keys.split())
    await sees(pilot, *expected)


async def paste(pilot, text):
    pilot.app.post_message(events.Paste(text))
    await pilot.pause()


async def start_live(pilot):
    await press(pilot, "n", "asks the server")
    await press(pilot, "enter", "Pick a model")
    await press(pilot, "down enter", "Your message")
