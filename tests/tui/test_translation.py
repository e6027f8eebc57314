"""A catalogue is all that another language needs."""

from gettext import NullTranslations

import pytest

from hakotui.base.messages import use_catalogue
from tests.builders import DEMO_RUNS
from tests.tui.driving import screen_text, sees, watching

WORDS = {
    "Quit": "終了",
    "Show issues only": "問題のあるターンだけ",
    "Issues": "問題",
    "Moving about": "移動",
    "Change the current theme": "テーマを変える",
    "Search for commands…": "コマンドを探す",
    "Speech": "発話",
    "all turns": "全ターン",
}


class Japanese(NullTranslations):
    def gettext(self, message):
        return WORDS.get(message, message)


@pytest.fixture(autouse=True)
def japanese():
    use_catalogue(Japanese())
    yield
    use_catalogue(NullTranslations())


@pytest.mark.parametrize("width", [80, 140])
async def test_the_footer_the_help_and_the_palette_are_translated(width):
    async with watching(DEMO_RUNS, size=(width, 60)) as pilot:
        await pilot.press("t")
        await sees(pilot, "全ターン", "発話", "q 終了")
        assert "Quit" not in screen_text(pilot.app)
        await pilot.press("?")
        await sees(pilot, "i 問題のあるターンだけ", "移動")
        await pilot.press("escape", "ctrl+p")
        await sees(pilot, "コマンドを探す")
        titles = {
            (command.title, command.help)
            for command in pilot.app.get_system_commands(pilot.app.screen_stack[-2])
        }
        assert {("問題のあるターンだけ", "Key: i"), ("Theme", "テーマを変える")} <= titles
