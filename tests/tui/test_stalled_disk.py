"""The screen's thread never touches a run or the notes, so a stalled disk cannot hold the keys."""

import os
import shutil
import threading

import pytest

from tests.builders import DEMO_RUNS, turns, write_run
from tests.tui.driving import screen_text, sees, watching


@pytest.fixture
def on_disk_access(monkeypatch, tmp_path, own_folders):
    """Calls a function before each use of a file among the runs or the user's data."""

    def watch(before):
        def watched(function):
            def call(path=".", *args, **options):
                if str(path).startswith((str(tmp_path), str(own_folders / "data"))):
                    before(path)
                return function(path, *args, **options)

            return call

        for name in ("open", "stat", "lstat", "listdir", "scandir", "mkdir"):
            monkeypatch.setattr(os, name, watched(getattr(os, name)))

    return watch


async def test_no_screen_of_a_run_reads_on_the_screens_thread(tmp_path, on_disk_access):
    shutil.copytree(DEMO_RUNS, tmp_path / "results")
    for results in tmp_path.glob("results/*/results.json"):
        results.unlink()  # so that worlds must be read from artifacts/
    uses = []
    on_disk_access(lambda path: uses.append((threading.current_thread(), path)))
    async with watching(tmp_path / "results") as pilot:
        tours = (
            "enter 2 3 j 4 5 6 7 t n u G w r escape a escape p escape y Y e x enter escape escape",
            "v j d G escape c 2 j 3 j escape m j escape A escape",
            "p h j escape w j escape f a enter j escape escape",
        )
        for key in " ".join(tours).split():
            await pilot.press(key)
            await pilot.app.workers.wait_for_complete()
        assert [path for thread, path in uses if thread is threading.main_thread()] == []
    assert any("notes.jsonl" in str(path) for _, path in uses)


async def test_keys_work_while_the_disk_is_stalled(tmp_path, on_disk_access):
    answers = threading.Event()
    async with watching(write_run(tmp_path, turns(60))) as pilot:
        on_disk_access(lambda _: answers.wait(60))
        try:
            await pilot.press("t", "j", "j")
            await sees(pilot, "3 of 60", "Waiting for the disk")
            assert "お茶にしよう" not in screen_text(pilot.app)
        finally:
            answers.set()
        await sees(pilot, "Speech お茶にしよう 2", "3 そら · お茶にしよう 3")
