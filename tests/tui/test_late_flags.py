"""A flag that is added, and answered, while its run is on screen."""

import pytest

from hakotui.runs.flags import Flag
from tests.builders import turn, write_run
from tests.tui.driving import screen_text, sees, until, watching

RUDE = Flag(
    "rude",
    "Rudeness",
    "Turns that are rude.",
    lambda: lambda subject: None,
    lambda run, row, whole: (f"turn {row.number} is rude", []),
    costly=True,
)


@pytest.fixture
def run(tmp_path):
    speeches = ["おはよう。", "お茶をいれるね。", "窓を開けて。", "いい天気だ。"]
    return write_run(tmp_path / "run", [turn(n, parsed_speech=s) for n, s in enumerate(speeches)])


def answer(pilot, by_number):
    (view,) = pilot.app.snapshot.runs.values()
    answers = {view.run.rows[number].key: said for number, said in by_number.items()}
    pilot.app.monitor.add_answers(view.run, RUDE, answers)


async def test_the_turn_list_marks_explains_and_filters_by_late_answers(run):
    async with watching(run) as pilot:
        await pilot.press("t")
        await sees(pilot, "Speech おはよう。", "いい天気だ。")
        assert "⚑" not in screen_text(pilot.app)

        answer(pilot, {0: True, 2: True})
        await sees(pilot, "⚑rude おはよう。", "⚑ rude turn 0 is rude", "⚑·⚑·", "⚑2")
        await pilot.press("d")
        await sees(pilot, "3 of 4", "turn 2 is rude")

        await pilot.press("/", *"is:rude", "enter")
        await sees(pilot, "2 of 2")
        answer(pilot, {3: True})
        await sees(pilot, "2 of 3", "⚑rude いい天気だ。")
        answer(pilot, {2: False})
        await until(pilot, lambda: "窓を開けて。" not in screen_text(pilot.app))


async def test_the_reading_view_gains_and_loses_evidence(run):
    async with watching(run) as pilot:
        await pilot.press("v")
        await sees(pilot, "いい天気だ。")
        answer(pilot, {1: True})
        await sees(pilot, "⚑ rude: turn 1 is rude")
        answer(pilot, {1: False})
        await until(pilot, lambda: "⚑" not in screen_text(pilot.app))
