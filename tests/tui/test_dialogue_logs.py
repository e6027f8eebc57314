from tests.builders import turns, write_json, write_run
from tests.runs.test_dialogue_logs import write_log
from tests.tui.driving import screen_text, sees, until, watching


async def test_logs_are_listed_and_hidden_and_every_other_entry_is_explained(tmp_path):
    write_run(tmp_path / "gm_2x2_tea_20260101_000000", turns(3))
    write_log(tmp_path / "talks")
    write_json(tmp_path / "[red]lone.json", {})
    async with watching(tmp_path) as pilot:
        await sees(pilot, "1 run, 1 dialogue log · 1 not shown (W)", "talks 01-02 03:04 dialogue")
        await pilot.press("L")
        await sees(pilot, "1 run · 2 not shown (W)")
        await until(pilot, lambda: "talks" not in screen_text(pilot.app))
        await pilot.press("W")
        await sees(pilot, "a JSON file outside any run", "[red]lone.json", "L shows them", "talks")
