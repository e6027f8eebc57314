"""The reading view, alone and side by side."""

import pytest

from tests.builders import append_turns, gave_up, move, retried, turn, turns, write_run
from tests.tui.driving import screen_text, sees, until, watching

SMALL = (80, 24)
LONG = "雨の音を聞きながら昔の話をしよう。" * 5 + "これでおしまい。"
AGAIN = "今日は本当にいい天気だから、庭でお茶を飲みましょう。"
SUBJECTS = "山川海空森月星雲雪花鳥風"


def at(pilot):
    row = pilot.app.screen.turns.current
    return row.session.seed, row.number


def squeezed(pilot):
    return "".join(screen_text(pilot.app).split()).replace("▌", "")


def spans_toned(pilot, tone):
    script = pilot.app.screen.turns
    lines = (script.line_at(y)[0] for y in range(script.size.height))
    return "".join(text for line in lines for text, tones in line if tone in tones)


@pytest.fixture
def run(tmp_path):
    records = [
        turn(0, parsed_speech=f"*窓を開ける* {LONG}", world_delta=move("みお", "居間")),
        retried(
            1,
            raw_speech="*皿を取る* どうぞ。",
            final_speech="お盆で運ぶね。",
            guidance_cards=["Hint: [皿] does not exist."],
        ),
        turn(0, seed=1, parsed_speech=AGAIN),
        gave_up(1, seed=1, parsed_speech="もう無理。"),
        turn(2, seed=1, parsed_speech=AGAIN),
    ]
    return write_run(tmp_path / "run", records)


async def test_a_session_reads_as_a_script_whose_retries_unfold(run):
    async with watching(run, size=SMALL) as pilot:
        await pilot.press("v")
        await sees(pilot, "D tea_time #0", "0 みお (のどが渇いた。)", "→ みお moves to 居間")
        assert LONG in squeezed(pilot)
        await sees(pilot, "MISSING_OBJECT 「皿」", "▸ 2 attempts")
        await pilot.press("o", "j")
        assert "のどが渇いた" not in screen_text(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "▾ 2 attempts", "Attempt 1 of 2", "*皿を取る* どうぞ。")
        await pilot.press("enter")
        assert "Attempt" not in screen_text(pilot.app)


async def test_issue_flag_and_search_keys_move_a_cursor_that_the_turn_list_shares(run):
    async with watching(run) as pilot:
        await pilot.press("t", "j", "v")
        assert at(pilot) == (0, 1)
        for key, expected in zip(
            ["right", *"und", "left"], [(1, 0), (1, 1), (1, 1), (1, 2), (0, 0)], strict=True
        ):
            await pilot.press(key)
            assert at(pilot) == expected, key
        await sees(pilot, "⚑ repeat: repeats its own turn 0")
        assert "庭でお茶を飲みましょう" in spans_toned(pilot, "underline")
        await pilot.press("slash", *"天気", "enter")
        await sees(pilot, "2 matches · 3 of 5", "もう無理。")
        assert spans_toned(pilot, "reverse") == "天気天気"
        await pilot.press("n", "t")
        await sees(pilot, "search", "2 of 2", "⚑repeat", "⚑ repeat repeats its own turn 0")
        assert at(pilot) == (1, 2)


async def test_a_live_run_is_followed_like_a_chat(tmp_path):
    async with watching(append_turns(tmp_path, turns(40)), size=SMALL) as pilot:
        await pilot.press("v")
        append_turns(tmp_path, [turn(40, parsed_speech="いま届いた。")])
        await sees(pilot, "following", "of 41", "いま届いた。")
        await pilot.press("ctrl+u", "ctrl+u")
        await sees(pilot, "paused")
        before = at(pilot)
        append_turns(tmp_path, [turn(41, parsed_speech="その次。")])
        await sees(pilot, "of 42")
        assert at(pilot) == before
        assert "その次。" not in screen_text(pilot.app)
        await pilot.press("F")
        await sees(pilot, "following", "その次。")


async def test_a_turn_taller_than_the_screen_is_scrolled_through(tmp_path):
    tall = "\n".join(f"line {number}." for number in range(50))
    async with watching(
        write_run(tmp_path, [turn(0, parsed_speech=tall), turn(1)]), size=SMALL
    ) as pilot:
        await pilot.press("v")
        await sees(pilot, "line 0.")
        seen = ""
        for _ in range(10):
            seen += screen_text(pilot.app)
            await pilot.press("j")
        assert at(pilot) == (0, 1)
        assert all(f"line {number}." in seen for number in range(50))


async def test_two_conditions_scroll_together_from_where_they_part(tmp_path):
    def played(condition, number):
        speech = (
            f"{SUBJECTS[number]}の話。" if number < 9 else f"{condition}だけの{SUBJECTS[number]}。"
        )
        if condition == "D":
            return turn(number, parsed_speech=speech)
        unparsed = f"Thought: 考え中\nOutput: {speech}"
        return turn(number, "B", parsed_thought=None, parsed_speech=unparsed)

    records = [played(condition, number) for condition in "BD" for number in range(12)]
    async with watching(write_run(tmp_path, records), size=SMALL) as pilot:
        await pilot.press("v")
        await until(pilot, lambda: "0みお(考え中)山の話。" in squeezed(pilot))
        assert "Output" not in screen_text(pilot.app)
        await pilot.press("c")
        await sees(
            pilot, "they part at turn 9", "── They part at turn 9", "Bだけの花。 │ Dだけの花。"
        )
        await pilot.press("g")
        await sees(pilot, "山の話。 │ 山の話。")


async def test_a_comparison_opens_the_session_of_both_runs(tmp_path):
    for day, speech in enumerate(["朝の話。", "夜の話。"], 1):
        write_run(tmp_path / f"gm_2x2_r{day}_2026010{day}_000000", [turn(0, parsed_speech=speech)])
    async with watching(tmp_path) as pilot:
        await pilot.press("c")
        await sees(pilot, "0 of 1 aligned")
        await pilot.press("v")
        await until(pilot, lambda: "朝の話。│夜の話。" in squeezed(pilot))
        await sees(pilot, "D r1", "D r2")
