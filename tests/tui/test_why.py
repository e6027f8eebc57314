"""The account of the GM under the overview's verdict."""

from tests.builders import TINY_RUNS, gave_up, sessions, write_run
from tests.matcher.test_causes import blocked, one_of_each
from tests.runs.test_dialogue_logs import write_log
from tests.tui.driving import move_to_line, screen_text, sees, watching


async def test_each_cause_says_what_to_change_and_opens_its_turns(tmp_path):
    async with watching(write_run(tmp_path, one_of_each()), size=(80, 24)) as pilot:
        await sees(
            pilot,
            "▌The GM blocked 3 turns rightly and 1 wrongly, and let 1 through.",
            "1 let through Have the GM check every object: せんべい",
            "2 scenario gap Add it, or mark it intended: 急須 ×2",
        )
        await move_to_line(pilot, "scenario gap")
        await sees(pilot, "1 gave up. w gives the lines to paste")
        await pilot.press("enter")
        await sees(pilot, "scenario gap", "1 of 2")


async def test_the_retried_turns_are_regrouped_from_any_tab(tmp_path):
    async with watching(write_run(tmp_path, one_of_each())) as pilot:
        await pilot.press("3", "b")
        await sees(pilot, "▌Retried turns, by reason", "4 1 GIVE_UP MISSING_OBJECT")
        await pilot.press("b", "b")
        await sees(pilot, "6 1 GIVE_UP tea_time")
        await pilot.press("b")
        await sees(pilot, "▌6 blocked turns, by cause")


async def test_a_gap_that_is_marked_as_intended_becomes_a_trap(tmp_path):
    async with watching(write_run(tmp_path, [blocked(0, "急須")])) as pilot:
        await sees(pilot, "1 scenario gap")
        await pilot.press("w")
        await sees(pilot, "急須 missing")
        await pilot.press("x")
        await sees(pilot, "intended")
        await pilot.press("escape")
        await sees(pilot, "1 trap worked Change nothing: 急須")


async def test_more_sessions_are_advised_only_without_a_better_remedy(tmp_path):
    unexplained = write_run(tmp_path / "a", [*sessions(8), gave_up(3)])
    async with watching(unexplained, settings=TINY_RUNS) as pilot:
        await sees(pilot, "1 not known", "→ give_up_rate is close: about")
    wrong = write_run(tmp_path / "b", [*sessions(8), blocked(3, "やかん", give_up=True, steps=2)])
    async with watching(wrong, settings=TINY_RUNS) as pilot:
        await sees(pilot, "1 GM fault", "P0 PASS (close)")
        assert "sessions" not in screen_text(pilot.app)


async def test_a_dialogue_logs_retries_are_under_its_scores(tmp_path):
    async with watching(write_log(tmp_path / "styles")) as pilot:
        await pilot.press("G")
        await sees(pilot, "Retried turns, by reason", "GIVE_UP tone_check")
