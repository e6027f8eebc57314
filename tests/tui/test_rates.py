import asyncio
from pathlib import Path

from hakotui.config.loading import load_settings
from tests.builders import append_turns, gave_up, turn, turns, write_run
from tests.labelling.test_label_command import ask, configure, fill, played
from tests.tui.driving import move_to_line, screen_text, sees, watching


def sessions(sisters, run=""):
    """Six sessions of four turns. In the first `sisters`, みお says 姉様 once."""
    return [
        turn(n, seed=seed, parsed_speech=f"{'姉様' * (n == 0 and seed < sisters)}{run}{seed}と{n}")
        for seed in range(6)
        for n in range(4)
    ]


async def test_from_a_search_to_a_rule_plotted_in_history(tmp_path):
    results = tmp_path / "results"
    write_run(results / "gm_2x2_old_20260101_000000", sessions(6, "前"))
    write_run(results / "gm_2x2_new_20260102_000000", sessions(3, "後"))
    async with watching(results) as pilot:
        await pilot.press("f", *"speech:/姉様|姉上/ speaker:みお", "enter")
        await sees(pilot, "9 turns in 2 of 2 runs")
        await pilot.press("R", *"give_up", "enter")
        await sees(pilot, "that name is built in")
        await pilot.press(*["backspace"] * 7, *"wrong_address", "enter")
        await sees(pilot, "hakotui.toml", "[flags.wrong_address]", "among = 'speaker:みお'")
        await pilot.press("y")
        Path("hakotui.toml").write_text(pilot.app.clipboard, encoding="utf-8")

    async with watching(results, settings=load_settings()) as pilot:
        await pilot.press("h", "M", *"wrong_address", "enter")
        await sees(pilot, "wrong_address", "25.0%", "3/12")
        await pilot.press("left")
        await sees(pilot, "50.0%", "6/12")


async def test_regrouping_and_opening_a_cell_of_many_runs(tmp_path):
    write_run(tmp_path / "old", sessions(2, "前"))
    write_run(tmp_path / "new", sessions(1, "後"))
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await pilot.press("f", *"姉様", "enter", "percent_sign")
        await sees(pilot, "みお 12.5% 3/24", "all 6.3% 3/48")
        await pilot.press("left")
        await sees(pilot, "0 25.0% 2/8")
        await pilot.press("b", *"run", "enter", "escape")
        await sees(pilot, "1 old 25.0% 1/4")
        await move_to_line(pilot, "all")
        await pilot.press("enter")
        await sees(pilot, "3 turns", "姉様前1と0", "姉様後0と0")
        await pilot.press("enter")
        await sees(pilot, "all turns", "1 of 24")


async def test_it_follows_a_live_run_and_opens_a_cell_in_the_turn_list(tmp_path):
    live = append_turns(tmp_path / "live", [gave_up(0), *turns(3, start=1)])
    async with watching(live) as pilot:
        await pilot.press("t", "slash", *"is:give_up", "enter", "percent_sign")
        await sees(pilot, "みお 50.0% 1/2")
        append_turns(live, [gave_up(4)])
        await sees(pilot, "みお 66.7% 2/3")
        await move_to_line(pilot, "みお")
        await pilot.press("enter")
        await sees(pilot, "is:give_up · みお", "1 of 2")


async def test_a_question_has_no_rate_on_screen_until_it_is_labelled(tmp_path):
    configure()
    await asyncio.to_thread(ask, write_run(tmp_path / "results" / "run", played("D", 12, 48)))
    async with watching(tmp_path / "results", settings=load_settings()) as pilot:
        await pilot.press("f", *"is:slip", "enter")
        await sees(pilot, "60 turns")
        await pilot.press("percent_sign")
        await sees(pilot, "all – 60/120", "no rate until a sample is labelled")
        await asyncio.to_thread(fill, tmp_path / "results" / "run")
        await sees(pilot, "corrected by labels")
        assert "50.0%" not in screen_text(pilot.app)
