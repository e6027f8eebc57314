import pytest

from tests.builders import append_turns, gave_up, turn, turns, write_run
from tests.tui.driving import cursor_line, sees, until, watching


async def test_twenty_turns_mention_the_remote_control(shared):
    async with watching(shared / "real_runs", size=(80, 24)) as pilot:
        await pilot.press("f", *"りもこん", "enter")
        await sees(pilot, "20 turns in 2 of", "テレビのリモコン", "50-character previews")


async def test_search_open_come_back_follow_and_save(tmp_path):
    write_run(tmp_path / "done", [*turns(3), gave_up(3, parsed_speech="ヤカンがない")])
    live = append_turns(tmp_path / "live", [turn(0, parsed_thought="やかんを探そう")])
    async with watching(tmp_path) as pilot:
        await pilot.press("f", *"x:y", "enter")
        await sees(pilot, "x: is not a filter")
        await pilot.press(*["backspace"] * 3, *"やかん", "enter")
        await sees(pilot, "2 turns in 2 of 2 runs", "thought: やかんを探そう", "ヤカンがない")
        search = pilot.app.screen

        await pilot.press("G", "enter")
        await sees(pilot, "done › all turns", "4 of 4")
        await pilot.press("escape")
        await until(pilot, lambda: pilot.app.screen is search)
        await sees(pilot, "2 turns")
        assert "ヤカンがない" in cursor_line(pilot.app)

        append_turns(live, [turn(1, parsed_speech="やかんはここ")])
        await sees(pilot, "3 turns", "やかんはここ")
        await pilot.press("percent_sign")
        await sees(pilot, "そら 66.7% 2/3")

        await pilot.press("escape", "ctrl+s", "k", "enter")
        await until(pilot, lambda: pilot.app.screen is search)
        await pilot.press("escape", "f", "up")
        await sees(pilot, "Saved searches", "k やかん")
        await pilot.press("enter")
        await sees(pilot, "3 turns in 2 of 2 runs")


async def test_a_selection_of_one_run_says_who_is_in_it(tmp_path):
    write_run(tmp_path, [gave_up(0), turn(1), gave_up(2), gave_up(3)])
    async with watching(tmp_path) as pilot:
        await pilot.press("t", "i")
        await sees(pilot, "みお 2 · そら 1")
        await pilot.press("percent_sign")
        await sees(pilot, "rate › issues", "みお 100.0% 2/2", "all 75.0% 3/4")


@pytest.mark.parametrize(("opened", "search"), [(".", ["f"]), ("run", ["t", "slash"])])
async def test_the_rate_counts_among_the_turns_asked_about(tmp_path, opened, search):
    write_run(tmp_path / "run", [gave_up(0), *turns(3, start=1), *turns(4, scenario="walk")])
    async with watching(tmp_path / opened) as pilot:
        await sees(pilot, "run")
        await pilot.press(*search, *"is:give_up scenario:tea", "enter")
        await sees(pilot, "みお 1")
        await pilot.press("percent_sign")
        await sees(pilot, "みお 50.0% 1/2")


async def test_the_rate_of_one_session_counts_among_its_own_turns(tmp_path):
    write_run(tmp_path, [*turns(4), *turns(4, seed=1)])
    async with watching(tmp_path) as pilot:
        await pilot.press("3")
        await sees(pilot, "tea_time #1")
        await pilot.press("G", "enter")
        await sees(pilot, "みお 2 · そら 2")
        await pilot.press("percent_sign")
        await sees(pilot, "みお 100.0% 2/2")
