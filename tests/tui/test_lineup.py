from tests.cli.test_lineup import played, write_log
from tests.tui.driving import screen_text, sees, until, watching


def write_versions(folder):
    for n, score in enumerate((0.2, 0.8, 0.7), 1):
        write_log(folder / f"try_{n}/exp", n, played(f"v{n}", [score] * 5))


async def test_marked_logs_make_one_table_whose_differences_open_their_turns(tmp_path):
    write_versions(tmp_path)
    async with watching(tmp_path) as pilot:
        await sees(pilot, "3 dialogue logs", "warmth")
        await until(pilot, lambda: all(v.assessment for v in pilot.app.snapshot.runs.values()))
        await pilot.press("g", "space", "j", "space", "j", "space")
        await sees(pilot, "3 marked")
        await pilot.press("c")
        await sees(pilot, "#1 try_1/exp v1", "#3 try_3/exp v3", "0.80 (0.70–0.87)")
        await pilot.press("2", "j")
        await sees(pilot, "0.20 → 0.80.", "#2 is higher by 0.60")
        await pilot.press("enter")
        await sees(pilot, "warmth (#2 v2)")
        await pilot.press("escape", "v")
        await sees(pilot, "v10の0", "v20の0")
        await pilot.press("escape", "escape", "escape")
        await until(pilot, lambda: "3 dialogue logs" in screen_text(pilot.app))
        assert "3 marked" not in screen_text(pilot.app)


async def test_a_log_is_compared_with_the_one_before_by_its_scores(tmp_path):
    write_versions(tmp_path)
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await until(
            pilot, lambda: sum(bool(v.assessment) for v in pilot.app.snapshot.runs.values()) == 3
        )
        await sees(pilot, "3 dialogue logs", "warmth")
        await pilot.press("g", "c")
        await sees(pilot, "#2 v3 against #1 v2", "conversations a side")
