from hakotui.analysis.list_choices import ListChoices
from hakotui.runs.formats.location import RunLocation
from tests.builders import append_turns
from tests.history.diary import sessions, write_diary
from tests.tui.driving import cursor_line, screen_text, sees, until, watching


async def test_the_real_story_is_two_keys_from_the_list(shared):
    async with watching(shared / "real_runs", size=(80, 24)) as pilot:
        await pilot.press("h")
        await sees(pilot, "▌ 11 = gate3_retest", "Against gate3_test: nothing moved")
        await pilot.press("N")
        await sees(pilot, "▌ ▼ Denials fell at gm015_fixed", "−5.0 (−8.6 to −1.4) points")


async def test_from_a_change_to_its_comparison_and_from_a_group_to_a_run(tmp_path):
    async with watching(write_diary(tmp_path)) as pilot:
        await pilot.press("h")
        await sees(pilot, "Denials ▼ fell at mended", "6 runs")
        await pilot.press("n")
        await sees(pilot, "Also changed: GM version aaa → bbb; tea_time.scenario_hash h1 → h2")
        await pilot.press("enter")
        await until(pilot, lambda: type(pilot.app.screen).__name__ == "CompareScreen")
        await sees(pilot, "old", "mended")
        await pilot.press("escape", "x", "enter", "down", "enter", "escape")
        await sees(pilot, "4 of 6 runs · no simulated, tiny")
        await pilot.press("b")
        await sees(pilot, "by model", "▌ 1 large 75.0%", "2 tiny 25.0%")
        await pilot.press("j", "enter", "M", *"give", "enter")
        await sees(pilot, "by model › tiny", "╌ Gate-3A < 10%", "not logged")
        await pilot.resize_terminal(20, 4)
        await pilot.resize_terminal(140, 40)
        await pilot.click("HistoryPlot", offset=(12, 4))
        await sees(pilot, "▌ 1 ● old")
        await pilot.press("enter")
        await until(pilot, lambda: type(pilot.app.screen).__name__ == "OverviewScreen")


async def test_it_follows_a_live_run(tmp_path):
    live = append_turns(tmp_path / "gm_2x2_now_20260401_090000", sessions(0, "今", seeds=[0]))
    async with watching(write_diary(tmp_path)) as pilot:
        await pilot.press("h")
        await sees(pilot, "▌ 7 ○ now", "0/4", "provisional")
        append_turns(live, sessions(4, "今", seeds=range(1, 5)))
        await sees(pilot, "▌ 7 ● now", "16/20")


async def test_the_baseline_and_the_columns_outlast_a_restart(tmp_path):
    results = write_diary(tmp_path / "results")
    old = RunLocation(next(results.glob("*_old_*")))

    def is_stored():
        stored = ListChoices()
        stored.load()
        return stored.baseline([old]) == old and len(stored.columns) == 2

    async with watching(results) as pilot:
        await pilot.press("G", "B", "C", *"denials", "enter", "escape")
        await until(pilot, is_stored)
    async with watching(results) as pilot:
        await sees(pilot, "⚑ old", "Denials Δ base", "0.0% −50.0 pt")
        await pilot.press(*"ssss")
        await sees(pilot, "by worst Denials")
        assert "other" in cursor_line(pilot.app)
        await pilot.press("j", "B")
        await until(pilot, lambda: "Δ base" not in screen_text(pilot.app))


def test_each_results_folder_keeps_its_own_baseline(tmp_path):
    a, b, elsewhere = (RunLocation(tmp_path / name) for name in "abc")
    one, other, later = ListChoices(), ListChoices(), ListChoices()
    one.toggle_baseline(a, [a, b])
    one.toggle_baseline(b, [a, b])
    other.toggle_baseline(elsewhere, [elsewhere])
    one.save()
    other.save()
    assert later.load() == []
    assert [later.baseline(runs) for runs in ([a], [a, b], [elsewhere])] == [None, b, elsewhere]
