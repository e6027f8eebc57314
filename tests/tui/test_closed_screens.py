import gc

from textual.strip import Strip

from hakotui.language import morphology
from hakotui.tui.terminal.closed_screens import free_closed_screens
from tests.builders import DEMO_RUNS
from tests.tui.driving import watching


async def test_painted_lines_do_not_pile_up():
    counts = []
    async with watching(DEMO_RUNS) as pilot:
        for _ in range(3):
            await pilot.press("enter", "escape")
            await pilot.pause()
            free_closed_screens()
            counts.append(sum(isinstance(each, Strip) for each in gc.get_objects()))
    assert counts[2] - counts[1] < 40  # one overview leaves hundreds


def test_the_dictionary_comes_back_after_a_release():
    before, dictionary = morphology.tokens("やかんを取る"), morphology._dictionary()
    morphology.release_dictionary()
    assert morphology.tokens("やかんを取る") == before
    assert morphology._dictionary() is not dictionary
