from datetime import datetime

import pytest

from hakotui.base import storage
from hakotui.config.settings import Settings
from hakotui.ort.demo import start_demo
from hakotui.ort.trials import store as store_module
from hakotui.tui.ort_app import OrtApp
from tests.ort.keys import press
from tests.tui.driving import sees

# Each screen's keys from the one before it, and a text that shows that it is ready.
STEPS = {
    "talk": [("", "Your message")],
    "sentences": [("ctrl+n", "Write it in")],
    "anchor": [("enter", "Criteria")],
    "prereg": [("ctrl+s", "✓ No cue")],
    "probe": [("ctrl+s", "SHA-256"), ("ctrl+s", "Paste the reply"), ("ctrl+s", "Probe 1 of 1")],
    "result": [("enter", "Paste the reply"), ("ctrl+s", "Turn 2")],
    "home": [("escape", "1 trial")],
}


class _Clock(datetime):
    @classmethod
    def now(cls):
        return cls.fromisoformat("2026-01-01T09:00:00+09:00")

    def astimezone(self):
        return self


@pytest.mark.parametrize("name", STEPS)
def test_snapshot(snap_compare, name, store, embedder, monkeypatch):
    for module in (storage, store_module):
        monkeypatch.setattr(module, "datetime", _Clock)
    monkeypatch.setattr("secrets.token_hex", lambda size: "ab" * size)
    monkeypatch.setattr("secrets.randbelow", lambda size: 1)
    monkeypatch.setattr("hakotui.tui.screens.ort.workspace.load_embedder", lambda *_: embedder)
    names = list(STEPS)

    async def go_there(pilot):
        await sees(pilot, "Your message")
        for step in names[: names.index(name) + 1]:
            for keys, text in STEPS[step]:
                await press(pilot, keys, text)
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()

    app = OrtApp(Settings(), store, start_demo(store, "ja"))
    assert snap_compare(app, terminal_size=(80, 24), run_before=go_there)
