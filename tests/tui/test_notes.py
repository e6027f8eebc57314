"""Two monitors share the notes. The second one is played by `Notes` itself."""

import pytest

from hakotui.labelling.notes import Notes
from tests.builders import assessed, turns, write_run
from tests.tui.driving import sees, until, watching


@pytest.fixture
def other_monitor(tmp_path):
    run = assessed(write_run(tmp_path, turns(3))).run
    return Notes(run.location), run.rows[0]


async def test_another_monitors_note_shows_and_is_not_replaced_unasked(tmp_path, other_monitor):
    notes, row = other_monitor
    async with watching(tmp_path) as pilot:
        await pilot.press("t")
        notes.set(row, "one")
        await sees(pilot, "Note one", "✎0")
        await pilot.press("e", "!")
        notes.set(row, "two")
        await pilot.press("enter")
        await sees(pilot, "Another monitor has saved “two”", "one!")
        assert notes.load().of(row) == "two"
        await pilot.press("enter")
        await sees(pilot, "Note one!")


async def test_a_damaged_line_is_named_and_notes_still_show(tmp_path, other_monitor, own_folders):
    notes, row = other_monitor
    notes.set(row, "one")
    path = own_folders / "data/hakotui/notes.jsonl"
    path.write_bytes(b'{"cut\n' + path.read_bytes())
    async with watching(tmp_path) as pilot:
        await pilot.press("t")
        await sees(pilot, "Note one")
        assert ["notes.jsonl:1" in each.message for each in pilot.app._notifications] == [True]


async def test_closing_the_app_keeps_both_notes(tmp_path, other_monitor):
    notes, row = other_monitor
    async with watching(tmp_path) as pilot:
        await pilot.press("t", "e", "x")
        notes.set(row, "theirs")
    await until(pilot, lambda: notes.load().of(row) == "theirs / x")


async def test_a_note_that_cannot_be_saved_comes_back(tmp_path, other_monitor, own_folders):
    (own_folders / "data").write_text("a file in the way")
    async with watching(tmp_path) as pilot:
        await pilot.press("t", "e", *"keep me", "enter")
        await sees(pilot, "not a directory", "keep me")
