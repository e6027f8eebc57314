import pytest

from hakotui.config.settings import Settings
from hakotui.replay.engine import replay
from hakotui.replay.script import script_of
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run
from hakotui.tui.replay_app import ReplayApp
from tests.replay.conftest import ScriptedGm
from tests.tui.driving import screen_text, sees


class Obedient:
    def generate(self, request):
        return "Thought: うん\nOutput: [b]やめておく"


def app_for(folder, gm, llm=None):
    run = read_run(RunLocation(folder), Settings(), {}, {})
    return ReplayApp(Settings(), replay(script_of(run, with_prompts=True), gm, llm), 1)


@pytest.mark.parametrize("leave", ["q", "escape"])
async def test_enter_shows_the_old_and_new_reply_side_by_side(recorded, leave):
    app = app_for(recorded, ScriptedGm(has_plate=True))
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(pilot, "newly allowed", "*皿を取る*", "passes no gate")
        await pilot.press("enter")
        await sees(pilot, "Recorded │ Now", "suggest_retry: true │ suggest_retry: false", "1/")
        await pilot.press("n")
        await sees(pilot, "2/")
        await pilot.press("escape", leave)
        await pilot.pause()
    assert app.return_code == 1


async def test_a_played_turn_is_shown_beside_the_recorded_one(recorded):
    app = app_for(recorded, ScriptedGm(hint="別の物を"), Obedient())
    async with app.run_test(size=(140, 40)) as pilot:
        await sees(pilot, "Retry success", "corrected silently")
        await pilot.press("enter")
        await sees(pilot, "2. [b]やめておく")
        assert "│    別の物を" in screen_text(app)
