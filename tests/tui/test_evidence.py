"""What the screen says of the evidence behind a verdict, and of differences."""

from dataclasses import replace

from tests.builders import append_turns, gave_up, turn, turns, write_run
from tests.tui.driving import cursor_line, screen_text, sees, until, watching

SMALL = (80, 24)


def sessions(count, condition="D", troubled=0, **changes):
    """Distinct sessions of four turns; in the first `troubled`, two of the turns give up."""
    return [
        (gave_up if seed < troubled and number < 2 else turn)(
            number,
            condition=condition,
            seed=seed,
            **{"parsed_speech": f"{condition} {seed} {number}"} | changes,
        )
        for seed in range(count)
        for number in range(4)
    ]


async def test_few_sessions_get_no_pass_and_enough_do(tmp_path):
    write_run(tmp_path / "gm_2x2_few_20260102_000000", sessions(2))
    write_run(tmp_path / "gm_2x2_many_20260101_000000", sessions(20))
    async with watching(tmp_path) as pilot:
        assert "pass" not in cursor_line(pilot.app)
        assert "✓" not in cursor_line(pilot.app)
        await sees(pilot, "UNDETERMINED", "little evidence", "Run 13 more")
        await pilot.press("j")
        assert "✓ pass" in cursor_line(pilot.app)
        assert "UNDETERMINED" not in screen_text(pilot.app)
        assert "· fail" in cursor_line(pilot.app)
        assert "✗" not in screen_text(pilot.app)


async def test_a_close_verdict_says_how_many_sessions_would_settle_it(tmp_path):
    async with watching(write_run(tmp_path, sessions(20, troubled=2))) as pilot:
        criterion = pilot.app.screen.view.assessment.gates["3A"].criteria[0]
        more = criterion.sessions_to_settle
        await sees(pilot, f"give_up_rate is close: about {more} more", f"< 10% +{more} sessions")


async def test_an_unknown_verdict_says_what_is_missing_and_the_mend(tmp_path):
    async with watching(write_run(tmp_path, sessions(3, give_up=...)), size=SMALL) as pilot:
        judged = pilot.app.screen.view.assessment
        await sees(pilot, "UNDETERMINED", str(judged.explanation), f"→ {judged.mend}")


async def test_gate_3b_raises_no_notification(tmp_path):
    (tmp_path / "gm_2x2_new").mkdir()
    async with watching(tmp_path) as pilot:
        append_turns(tmp_path / "gm_2x2_new", turns(4))
        await sees(pilot, "3B · fail")
        assert not pilot.app._notifications


async def test_the_effects_tab_draws_each_pair_against_zero(tmp_path):
    same = {"parsed_speech": "おなじ"}
    records = [
        *sessions(8, "A", **same),
        *sessions(8, "B", **same),
        *sessions(8, "C", troubled=8),
        *sessions(8, "D"),
    ]
    async with watching(write_run(tmp_path, records)) as pilot:
        await sees(pilot, "denied not judged not judged 0.0% 0.0%")
        await pilot.press("6")
        await sees(pilot, "Inject effect", "GM effect", "Interaction", "B against A identical")
        await pilot.press("G")
        await sees(pilot, "●", "┊", "−50.0", "D is lower by 50.0 points")
        await pilot.press("k")
        await sees(pilot, "Not judged, B never measures it")


async def test_one_condition_has_nothing_to_compare(tmp_path):
    async with watching(write_run(tmp_path, sessions(2))) as pilot:
        await pilot.press("6")
        await sees(pilot, "Nothing to compare: this run has turns in only D")


async def test_comparing_pairs_the_rates_and_lists_the_worst_session_first(tmp_path):
    worse = sessions(6, troubled=1)
    worse[-3:] = [gave_up(number, seed=5) for number in (1, 2, 3)]
    write_run(tmp_path / "gm_2x2_old_20260101_000000", sessions(6))
    write_run(tmp_path / "gm_2x2_new_20260102_000000", worse)
    async with watching(tmp_path) as pilot:
        await pilot.press("c")
        await sees(pilot, "Before old", "After new", "+20.8 (", "2 higher, 4 the same")
        await pilot.press("2")
        await sees(pilot, "▌D tea_time #5 ▲ worse turn 1 Give-ups 0/4 → 3/4", "D tea_time #0")


async def test_a_failure_to_read_is_said_on_every_screen_until_it_ends(tmp_path):
    async with watching(write_run(tmp_path, sessions(2))) as pilot:
        app = pilot.app
        app.monitor.stop()
        working = app.monitor.snapshot
        app.monitor.snapshot = replace(working, failure="Reading failed: no disk.")
        app.monitor.on_change()
        await sees(pilot, "✗ Reading failed: no disk.", "Latest turns")
        await pilot.press("escape")
        await sees(pilot, "✗ Reading failed: no disk.", "1 run")
        app.monitor.snapshot = working
        app.monitor.on_change()
        await until(pilot, lambda: "Reading failed" not in screen_text(app))
        await sees(pilot, "1 run")


async def test_five_keys_show_that_c_and_d_of_gm015_retry_are_one_experiment(shared):
    async with watching(shared / "real_runs", size=SMALL) as pilot:
        await pilot.press("slash", "5", "_", "r", "enter")
        assert "gm015_retry" in cursor_line(pilot.app)
        assert "C=D" in cursor_line(pilot.app)
        await sees(pilot, "C = D, turn for turn")
