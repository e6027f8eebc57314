import shutil

import pytest
from textual.geometry import Size

from hakotui.config.settings import MonitorSettings, Settings, Thresholds
from hakotui.report.styled_text import width_of
from tests.builders import DEMO_RUNS, append_turns, gave_up, turn, turns, write_run
from tests.tui.driving import cursor_line, screen_text, sees, until, watching

WITH_AND_WITHOUT_EVENTS = pytest.mark.parametrize(
    "settings",
    [Settings(), Settings(monitor=MonitorSettings(file_events=False))],
    ids=["events", "polling"],
)


def names(pilot):
    return [view.location.experiment for view in pilot.app.screen.runs.items]


async def test_runs_are_newest_first_and_sort_and_filter_by_key():
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        assert names(pilot) == ["demo_tuned", "demo_stubborn", "demo_gm_off"]
        await pilot.press("s", "s")
        assert names(pilot) == ["demo_stubborn", "demo_gm_off", "demo_tuned"]
        await pilot.press("slash", *"blocked", "enter")
        assert names(pilot) == ["demo_stubborn"]
        await pilot.press("escape")
        assert len(names(pilot)) == 3


@WITH_AND_WITHOUT_EVENTS
async def test_runs_come_and_go_without_moving_the_cursor(tmp_path, settings):
    results = shutil.copytree(DEMO_RUNS, tmp_path / "results")
    async with watching(results, settings=settings) as pilot:
        await pilot.press("j")
        fresh = results / "gm_2x2_fresh_20260202_000000"
        fresh.mkdir()
        await sees(pilot, "fresh 02-02 00:00 ◌ waiting")
        append_turns(fresh, turns(3))
        await sees(pilot, "● live – D 3")
        write_run(fresh, turns(5))
        await sees(pilot, "complete tiny D 5")
        assert "demo_stubborn" in cursor_line(pilot.app)
        shutil.rmtree(fresh)
        await sees(pilot, "3 runs")
        assert "demo_stubborn" in cursor_line(pilot.app)


@WITH_AND_WITHOUT_EVENTS
async def test_a_missing_folder_explains_itself_and_may_come_back(tmp_path, settings):
    results = tmp_path / "results"
    async with watching(results, settings=settings) as pilot:
        for _ in range(2):
            await sees(pilot, "no such folder", "hakotui demo")
            shutil.copytree(DEMO_RUNS, results)
            await sees(pilot, "demo_tuned")
            shutil.rmtree(results)


async def test_new_runs_show_without_events_between_full_searches(tmp_path, monkeypatch):
    monkeypatch.setattr("hakotui.live.watcher._SEARCH_CPU_SHARE", 1e-12)
    async with watching(
        tmp_path, settings=Settings(monitor=MonitorSettings(file_events=False))
    ) as pilot:
        (tmp_path / "gm_2x2_late").mkdir()
        await sees(pilot, "late ◌ waiting")
        write_run(tmp_path / "gm_2x2_late", turns(2))
        await sees(pilot, "complete tiny D 2")


async def test_an_empty_run_turns_stale_by_itself(tmp_path):
    (tmp_path / "gm_2x2_idle_20260101_000000").mkdir()
    settings = Settings(monitor=MonitorSettings(empty_stale_minutes=0.03))
    async with watching(tmp_path, settings=settings) as pilot:
        await sees(pilot, "! stale")


async def test_one_growing_run_opens_and_is_followed(tmp_path):
    async with watching(append_turns(tmp_path, turns(30)), size=(80, 24)) as pilot:
        append_turns(tmp_path, [turn(30, parsed_speech="いちばん新しい")])
        await sees(pilot, "いちばん新しい", "provisional")
        await pilot.press("escape")
        await sees(pilot, "1 run · by newest", "● live")
        await pilot.press("enter")
        await sees(pilot, "Latest turns")


async def test_a_gate_turning_red_is_announced_once(tmp_path):
    write_run(tmp_path / "red_already", [gave_up(0)])
    async with watching(append_turns(tmp_path / "run", turns(9)).parent) as pilot:
        append_turns(tmp_path / "run", [gave_up(9)])
        await until(pilot, lambda: pilot.app._notifications)
        append_turns(tmp_path / "run", [turn(10), gave_up(11)])
        await sees(pilot, "D 12")
        messages = [note.message for note in pilot.app._notifications]
        assert messages == ["Gate-3A turned red (provisional)."]


async def test_the_overview_shows_criteria_conditions_and_scenarios():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("enter")
        await sees(
            pilot, "P0 PASS", "give_up_rate 0.6% 1/160 0.1–3.9% < 10%", "GM off", "rainy_tea"
        )
        await pilot.press("2", "G")
        await sees(pilot, "generation calls")
        await pilot.press("right")
        await sees(pilot, "D rainy_tea #1")
        await pilot.press("escape")
        await sees(pilot, "3 runs")


async def test_a_changed_threshold_is_marked_in_the_list_and_the_overview():
    async with watching(DEMO_RUNS, settings=Settings(thresholds=Thresholds(0.3))) as pilot:
        assert "✓ pass*" in cursor_line(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "changed threshold", "< 30% *")


async def test_damage_is_shown_with_its_file_and_line(tmp_path):
    with (append_turns(tmp_path, turns(2)) / "turns_log.jsonl").open("a") as log:
        log.write("{broken\n")
    async with watching(tmp_path) as pilot:
        await sees(pilot, "incomplete", "turns_log.jsonl:3")


async def test_log_text_is_never_markup_or_escapes(tmp_path):
    hostile = "[GIVE_UP] [/x] [red]赤[/] \x1b[2J"
    write_run(tmp_path / "[bold]run[", [turn(0, parsed_speech=hostile, scenario="[/y]")])
    async with watching(tmp_path) as pilot:
        await sees(pilot, "[bold]run[")
        await pilot.press("enter")
        await sees(pilot, "[GIVE_UP] [/x] [red]赤[/] ␛[2J", "[/y]")
        assert "\x1b" not in screen_text(pilot.app)


async def test_help_and_the_palette_offer_the_screens_keys():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("question_mark")
        await sees(pilot, "s Sort by the next key", "A close pass: the 95% interval")
        await pilot.press("escape", "ctrl+p", *"reverse")
        await sees(pilot, "Reverse the order")
        await pilot.press("enter")
        await sees(pilot, "by newest, reversed")


async def test_the_tables_beside_the_gates_never_wrap(tmp_path):
    records = [
        turn(0, condition, "とても長い名前のついた場面", latency_ms=12_345.0)
        for condition in "ABCD"
    ]
    async with watching(write_run(tmp_path, records)) as pilot:
        await sees(pilot, "Scenarios")
        await pilot.pause()
        lines = [" ".join(line.split()) for line in screen_text(pilot.app).splitlines()]
        assert any("p50" + " 12,345 ms" * 4 in line for line in lines)
        assert any("turns give-ups retried denied" in line for line in lines)


async def test_the_key_bar_is_rebuilt_only_when_its_keys_change(monkeypatch):
    async with watching(DEMO_RUNS) as pilot:
        await sees(pilot, "s Sort")
        keys = list(pilot.app.screen.query("FooterKey"))
        bar, answered = pilot.app.screen.query_one("KeyBar"), []
        recompose = bar.recompose

        async def recompose_and_tell():
            await recompose()
            answered.append(True)

        monkeypatch.setattr(bar, "recompose", recompose_and_tell)
        pilot.app.screen.refresh_bindings()
        await until(pilot, lambda: answered)
        assert list(pilot.app.screen.query("FooterKey")) == keys
        await pilot.press("/")
        await sees(pilot, "esc Clear")
        await pilot.press("escape")
        await sees(pilot, "s Sort")


async def test_rows_are_laid_out_for_the_width_at_which_they_are_painted(monkeypatch):
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        runs = pilot.app.screen.runs
        narrow = runs.line_at(1)
        # Textual paints at the new size before the widget hears of it.
        monkeypatch.setattr(type(runs), "size", Size(140, runs.size.height))
        assert width_of(runs.line_at(1)[0]) > width_of(narrow[0])
