"""The audit on screen."""

from tests.builders import append_turns, turn, write_results
from tests.tui.driving import sees, until, watching


def acts(number, action):
    return turn(number, parsed_speech=f"*{action}* どうぞ", action_intents=["USE"])


async def test_a_growing_run_is_audited_and_its_objects_are_marked(tmp_path):
    folder = write_results(append_turns(tmp_path / "run", [acts(0, "座布団に茶葉を置く")]), {})

    async with watching(folder) as pilot:

        def flagged():
            [view] = pilot.app.snapshot.runs.values()
            return [view.run.answer(row, "let_through") for row in view.run.rows]

        assert flagged() == [True]
        append_turns(folder, [acts(1, "やかんを磨く"), acts(2, "新聞を広げる")])
        await until(pilot, lambda: flagged() == [True, False, True])
        await pilot.press("t")
        await sees(pilot, "allowed 「座布団」, which is in 居間", "居間: ⚑座布団", "Absent ⚑茶葉")
