"""A gate's one mark and its explanation, and what the overview shows at which size."""

from hakotui.report.styled_text import wrap_all
from hakotui.tui.widgets.verdicts import badge, marks_explained
from tests.builders import TINY_RUNS, append_turns, assessed, gave_up, sessions, turn, write_run
from tests.matcher.test_causes import one_of_each
from tests.tui.driving import cursor_line, move_to_line, screen_text, sees, until, watching

GATE_3A = ("give_up_rate", "avg_retry_steps_extra", "hard_denied_count", "gm_crash_count")


def close_run(folder):
    return write_run(folder, [*sessions(8), gave_up(3)])


def test_only_a_sure_pass_is_a_green_tick(tmp_path):
    close = assessed(close_run(tmp_path / "close")).gates["3A"]
    sure = assessed(write_run(tmp_path / "sure", sessions(60))).gates["3A"]
    assert (close.status, sure.status) == ("pass", "pass")
    assert badge(close, brief=True) == [("≈", "warn")]
    assert badge(sure, brief=True) == [("✓", "pass")]
    assert [each.symbol for each in close.criteria] == ["≈", "✓", "✓", "✓"]


def test_a_runs_marks_are_explained_with_their_gates(tmp_path):
    lines = wrap_all(marks_explained(assessed(close_run(tmp_path))), 200)
    texts = ["".join(text for text, _ in line) for line in lines]
    assert texts[0].startswith("≈ 3A, Retry")
    assert "A close pass" in texts[0]
    assert "✗ 3B: It fails, but blocks no release." in texts
    assert "– Nav: It cannot be judged from this run." in texts


async def test_the_mark_under_the_cursor_is_explained(tmp_path):
    async with watching(close_run(tmp_path), size=(80, 24), settings=TINY_RUNS) as pilot:
        await sees(pilot, "1 not known")
        await move_to_line(pilot, "≈ give_up_rate")
        await sees(pilot, "≈ A close pass: the 95% interval crosses the target")
        await move_to_line(pilot, "hard_denied_count")
        await sees(pilot, "✓ It meets the target.")


async def test_the_account_and_gate_3a_fit_a_small_screen(tmp_path):
    async with watching(write_run(tmp_path, one_of_each()), size=(80, 24)) as pilot:
        await sees(pilot, "The GM blocked 3 turns", "scenario gap", *GATE_3A)
        await pilot.resize_terminal(80, 50)
        await sees(pilot, "Latest turns", "latency")


async def test_the_cursor_stays_in_view_when_its_explanation_grows(tmp_path):
    records = [*one_of_each(), turn(condition="C")]
    async with watching(write_run(tmp_path, records), size=(80, 24)) as pilot:
        await sees(pilot, "scenario gap")
        for name in ("retry_success_rate", "silent_correction_rate", "heavy_repair_rate"):
            entries = pilot.app.screen.tab.entries
            while name not in entries.current.key:
                await pilot.press("j")
            await until(pilot, lambda name=name: name in cursor_line(pilot.app))


async def test_effects_comes_with_a_second_condition(tmp_path):
    append_turns(tmp_path, [turn(condition="C")])
    async with watching(tmp_path) as pilot:
        await pilot.press("2", "5")
        await sees(pilot, "4 Findings & settings", "Turns played.")
        assert "Effects" not in screen_text(pilot.app)
        append_turns(tmp_path, [turn(condition="D")])
        await sees(pilot, "5 Effects", "Turns played.")
        assert pilot.app.screen.query_one("Tabs").active_tab.label_text == "2 Metrics"
        await pilot.press("5")
        await sees(pilot, "D against C")


async def test_a_gated_metric_is_on_one_tab_with_its_conditions(tmp_path):
    records = [gave_up(condition="C"), turn(condition="D")]
    async with watching(write_run(tmp_path, records), size=(140, 70)) as pilot:
        await move_to_line(pilot, "give_up_rate")
        await sees(pilot, "C 100.0% 1/1 · D 0.0% 0/1")
        await pilot.press("2")
        await sees(pilot, "still_blocked_count")
        assert "hard_denied_count" not in screen_text(pilot.app)


async def test_the_settings_follow_the_findings_and_have_a_key(tmp_path):
    async with watching(close_run(tmp_path), size=(80, 24)) as pilot:
        await pilot.press("comma")
        await sees(pilot, "▌Run", "read from turns_log.json")
        await pilot.press("4")
        await sees(pilot, "▌! ")


async def test_y_copies_the_brief(tmp_path):
    async with watching(close_run(tmp_path), settings=TINY_RUNS) as pilot:
        await pilot.press("y")
        await until(pilot, lambda: "P0 PASS" in pilot.app.clipboard)
