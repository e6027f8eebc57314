import pytest

from hakotui.analysis.query import parse_query
from hakotui.report.styled_text import wrap
from hakotui.report.turn import turn_markdown
from hakotui.runs.discovery import discover
from hakotui.tui.screens.turn_base.detail import TurnDetail
from hakotui.tui.screens.turn_base.records import artifact_paragraphs, record_paragraphs
from hakotui.tui.screens.turn_list import world_paragraphs
from hakotui.tui.widgets.turns import read_preview, read_turn, turn_cells
from tests.builders import (
    DEMO_RUNS,
    append_turns,
    assessed,
    gave_up,
    move,
    retried,
    turn,
    turns,
    write_run,
)
from tests.tui.driving import move_to_line, sees, until, watching

SMALL = (80, 24)


@pytest.fixture
def run(tmp_path):
    broken = {"format_break_type": "TAIL", "repaired": True, "repair_method": "STRIP"}
    apology = {"raw_speech": "*皿を取る*", "final_speech": "ごめん、やめとく"}
    records = [
        turn(0, world_delta=move("みお", "居間")),
        retried(1, guidance_cards=["Hint: [皿] does not exist."], **apology),
        gave_up(0, seed=1),
        turn(
            1,
            seed=1,
            repair_steps=1,
            raw_output="本文です###",
            repaired_output="本文です",
            **broken,
        ),
    ]
    return write_run(tmp_path / "run", records)


def at(pilot):
    row = pilot.app.screen.turns.current
    return row.session.seed, row.number


def listed(pilot):
    return [(row.session.seed, row.number) for row in pilot.app.screen.turns.items]


async def test_why_did_gate3_retest_give_up(shared):
    async with watching(shared / "real_runs", size=SMALL) as pilot:
        await pilot.press("enter", "4")
        await sees(pilot, "give_up_card_without_retry 134", "this run's give-ups are suspect")
        await move_to_line(pilot, "give_up_before_budget")
        await pilot.press("enter")
        await sees(pilot, "1 of 9", "GIVE_UP · after 1 of 2 retries", "inferred")


async def test_what_changed_since_gate3_test(shared):
    async with watching(shared / "real_runs", size=SMALL) as pilot:
        await pilot.press("c")
        await sees(pilot, "gate3_test → gate3_retest Identical in all 144 turns")


async def test_did_gm015_fixed_fix_it(shared):
    async with watching(shared / "real_runs", size=SMALL) as pilot:
        await pilot.press(*"jjjjjc")
        await sees(pilot, "D: denials 10 → 0, retried 0 → 8, still blocked 0 → 1")
        await pilot.press(*"jjj", "enter")
        await sees(pilot, "still blocked, yet allowed")


def draw_every_turn(*paths):
    drawn = 0
    for location in discover(paths).runs:
        run = assessed(location.path).run
        for row in run.in_reading_order():
            views = [
                *TurnDetail(
                    run, row, read_turn(run, row), ["ごめん"], parse_query("あ")
                ).paragraphs(),
                *world_paragraphs(run, row),
                *record_paragraphs(run, row)[:5],
                *artifact_paragraphs(run, row)[:5],
                *turn_cells(run, row, read_preview(run, row)),
            ]
            assert all(wrap(paragraph, 40) for paragraph in views)
            assert f"turn {row.number}" in turn_markdown(run, row)
            drawn += 1
    return drawn


def test_no_real_turn_breaks_a_view(shared):
    assert draw_every_turn(shared / "real_runs", shared / "captures") == 2778


def test_no_simulated_turn_breaks_a_view():
    assert draw_every_turn(DEMO_RUNS) == 365


async def test_stepping_and_jumping(run):
    async with watching(run) as pilot:
        await pilot.press("t")
        await sees(pilot, "Room 居間 (from 台所)", "Here 座布団")
        for key, expected in zip(
            [*"nu}N", "left", "right", "k"],
            [(0, 1), (1, 0), (1, 1), (1, 0), (0, 0), (1, 0), (0, 1)],
            strict=True,
        ):
            await pilot.press(key)
            assert at(pilot) == expected
        await sees(
            pilot, "corrected with an apology", "MISSING_OBJECT 「皿」", "− first *皿を取る*"
        )
        assert ("ごめん", " warn bold reverse") in [
            span for line in pilot.app.screen.query_one("#turn")._lines for span in line
        ]
        await pilot.press("}")
        await sees(pilot, "Raw 本文です###", "Repaired 本文です")
        await pilot.press("r")
        await sees(pilot, "turns_log.json", '"turn_number": 1')


async def test_issues_only_and_search(run):
    async with watching(run, size=SMALL) as pilot:
        await pilot.press("t", "i")
        assert listed(pilot) == [(1, 1), (1, 0), (0, 1)]
        await pilot.press("escape", "slash", *"ゴメン is:retry", "enter")
        await until(pilot, lambda: listed(pilot) == [(0, 1)])
        await pilot.press("escape")
        assert (len(listed(pilot)), at(pilot)) == (4, (0, 1))


async def test_enter_on_a_criterion_or_group_lists_exactly_its_turns(run):
    async with watching(run) as pilot:
        await move_to_line(pilot, "avg_retry_steps_extra")
        await pilot.press("enter")
        assert listed(pilot) == [(0, 1), (1, 0)]
        await pilot.press("escape", "b")
        await sees(pilot, "1 0 GIVE_UP MISSING_OBJECT")
        await pilot.press("j", "j", "enter")
        assert listed(pilot) == [(0, 1)]


async def test_a_live_run_is_followed_until_the_user_moves(tmp_path):
    async with watching(append_turns(tmp_path, turns(3))) as pilot:
        await pilot.press("t")
        append_turns(tmp_path, turns(1, start=3))
        await sees(pilot, "following · 4 of 4")
        await pilot.press("k")
        append_turns(tmp_path, turns(1, start=4))
        await sees(pilot, "paused · 3 of 5")
        await pilot.press("F")
        await sees(pilot, "following · 5 of 5")


async def test_a_growing_list_scrolls_to_its_end_and_so_does_its_scrollbar(tmp_path):
    async with watching(append_turns(tmp_path, turns(50))) as pilot:
        await pilot.press("t")
        await sees(pilot, "50 of 50")
        listing = pilot.app.screen.turns
        before = listing.vertical_scrollbar.window_virtual_size
        append_turns(tmp_path, turns(70, start=50))
        await sees(pilot, "120 of 120", "▌D tea_time #0 119")
        assert listing.vertical_scrollbar.window_virtual_size == before + 70
        assert listing.vertical_scrollbar.position == listing.max_scroll_y


async def test_a_note_outlives_the_app_and_goes_with_the_turn(run, own_folders):
    files = sorted(run.iterdir())
    async with watching(run) as pilot:
        await pilot.press("t", "e", *"要確認 [q]", "enter")
    async with watching(run) as pilot:
        await pilot.press("t", "y", "Y")
        await sees(pilot, "Note 要確認 [q]", "✎0")
        (saved,) = own_folders.glob("data/hakotui/turns/*.md")
        assert saved.read_text("utf-8") == pilot.app.clipboard
        assert "**Note**: 要確認" in pilot.app.clipboard
    assert sorted(run.iterdir()) == files


async def test_any_two_runs_compare_side_by_side(tmp_path):
    for day, speech in enumerate(["朝の話", "朝の話", "夜の話"], 1):
        write_run(tmp_path / f"gm_2x2_r{day}_2026010{day}_000000", [turn(0, parsed_speech=speech)])
    async with watching(tmp_path) as pilot:
        await pilot.press("space", "G", "c")
        await sees(pilot, "r1 → r3", "0 of 1 aligned turn is")
        await pilot.press("2")
        await sees(pilot, "朝の話 │ 夜の話")
