import shutil

import pytest
from textual.widgets._toast import Toast

from hakotui.base.storage import data_folder
from hakotui.tui.widgets import verdicts
from tests.builders import DEMO_RUNS, append_turns, turns, write_run
from tests.tui.driving import cursor_line, loaded, monitor_app, screen_text, sees, until, watching

SMALL = (80, 24)
OLD, GOING, LATER = (f"gm_2x2_{name}_20260101_00000{n}" for n, name in enumerate("abc"))


def write_report(folder):
    folder.mkdir(parents=True)
    (folder / "REPORT.md").write_text("# 結果\n\nよかった。\n", encoding="utf-8")


def rows(pilot):
    lines = screen_text(pilot.app).splitlines()[2 : 2 + len(pilot.app.screen.runs.items)]
    return [" ".join(line[1:].split()) for line in lines]


async def settled(pilot):
    endings = pilot.app.new_endings
    await until(pilot, lambda: endings._is_loaded and not endings._is_exchanging)
    return {location.name for location in endings.runs}


async def test_namesakes_differ_in_the_list_the_titles_and_the_history(tmp_path):
    for stamp in ("20260101_100000", "20260101_100030", "20260102_090000"):
        write_run(tmp_path / f"gm_2x2_nightly_{stamp}", turns(3))
    async with watching(tmp_path, size=SMALL) as pilot:
        assert [row.partition(" complete")[0] for row in rows(pilot)] == [
            "nightly 01-02 09:00",
            "nightly 10:00:30 01-01 10:00",
            "nightly 10:00:00 01-01 10:00",
        ]
        await pilot.press("c")
        await sees(pilot, "nightly 01-01 10:00:30 → nightly 01-02 09:00")
        await pilot.press("escape", "h")
        await sees(pilot, "nightly 01-02 09:00")


async def test_reports_are_counted_as_such_and_empty_columns_give_way(tmp_path):
    write_run(tmp_path / OLD, turns(3))
    write_report(tmp_path / "study")
    async with watching(tmp_path, size=SMALL) as pilot:
        await sees(pilot, "1 run, 1 report", "Turns 3A 3B")
        assert rows(pilot)[-1] == "study report"
        await pilot.press("slash", *"study", "enter")
        await until(
            pilot, lambda: screen_text(pilot.app).splitlines()[1].split() == ["Run", "State"]
        )


async def test_what_ended_while_away_is_new_until_it_is_opened(tmp_path):
    write_run(tmp_path / OLD, turns(3))
    append_turns(tmp_path / GOING, turns(3))
    async with watching(tmp_path) as pilot:
        assert await settled(pilot) == set()
    write_run(tmp_path / GOING, turns(3))
    write_run(tmp_path / LATER, turns(3))
    async with watching(tmp_path, size=SMALL) as pilot:
        assert await settled(pilot) == {GOING, LATER}
        await sees(pilot, "2 new", "new c", "new b", "ended since you last looked")
        await pilot.press("enter")
        await sees(pilot, "Latest turns")
        await pilot.press("escape")
        await sees(pilot, "1 new")
        assert "new" not in cursor_line(pilot.app)
        await settled(pilot)
    async with watching(tmp_path) as pilot:
        assert await settled(pilot) == {GOING}
        pilot.app.new_endings.see_all()
        assert await settled(pilot) == set()


async def test_a_folder_that_was_missing_at_first_marks_nothing_when_it_comes(tmp_path):
    async with watching(tmp_path / "results") as pilot:
        await settled(pilot)
    shutil.copytree(DEMO_RUNS, tmp_path / "results")
    async with watching(tmp_path / "results") as pilot:
        assert await settled(pilot) == set()


async def test_a_file_of_a_newer_release_is_left_alone(tmp_path):
    data_folder().mkdir(parents=True)
    (stored := data_folder() / "seen.jsonl").write_text('{"format":2}\n')
    async with watching(DEMO_RUNS) as pilot:
        assert await settled(pilot) == set()
        await until(pilot, lambda: pilot.app._notifications)
    assert stored.read_text() == '{"format":2}\n'


@pytest.mark.parametrize("keys", [(), ("enter",), ("c",), ("t",), ("h",)], ids=str)
async def test_a_toast_covers_nothing(keys):
    async with monitor_app(DEMO_RUNS).run_test(size=SMALL, notifications=True) as pilot:
        await loaded(pilot)
        await pilot.press(*keys)
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1 + len(keys))
        await pilot.pause()
        pilot.app.notify("A long message. " * 8, title="finished", timeout=60)
        await sees(pilot, "A long message.")
        screen = pilot.app.screen
        toast = screen.query_one(Toast).region
        others = [each for each in screen.children if not each.query(Toast) and each.display]
        assert others
        assert not [each for each in others if each.region.overlaps(toast)]


async def test_the_preview_explains_the_marks_of_its_run():
    async with watching(DEMO_RUNS, size=SMALL) as pilot:
        await pilot.press("G")
        marks = verdicts.marks_explained(pilot.app.screen.runs.current.assessment)
        assert marks
        await sees(pilot, *("".join(part for part, _ in mark.body) for mark in marks))


@pytest.mark.parametrize("keys", [("c",), ("space", "j", "space", "j", "space", "c")], ids=len)
async def test_y_copies_the_brief_of_a_comparison(keys):
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press(*keys)
        await until(pilot, lambda: len(pilot.app.screen_stack) == 2)
        await pilot.press("y")
        await until(pilot, lambda: pilot.app.clipboard)
        assert "demo_tuned" in pilot.app.clipboard
        assert "demo_stubborn" in pilot.app.clipboard


async def test_toasts_give_their_lines_back():
    async with monitor_app(DEMO_RUNS).run_test(size=SMALL, notifications=True) as pilot:

        async def last_line_has(text):
            await until(pilot, lambda: text in screen_text(pilot.app).splitlines()[-1])
            assert not pilot.app.screen.show_vertical_scrollbar

        await loaded(pilot)
        for _ in range(2):
            for text in ("earlier", "later"):
                pilot.app.notify(f"one\ntwo\n{text}", timeout=60)
                await last_line_has(text)
            for toast in pilot.app.screen.query(Toast):
                toast._expire()
            await last_line_has("Quit")
