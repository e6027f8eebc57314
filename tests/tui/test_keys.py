"""A key has one meaning across the monitor's screens."""

from collections import defaultdict
from fnmatch import fnmatch
from gettext import NullTranslations
from pathlib import Path

import pytest
from rich.cells import cell_len
from textual.binding import Binding

from hakotui.base.messages import use_catalogue
from hakotui.config.settings import Settings
from hakotui.tui.keymap import all_bindings, declared_bindings
from tests.builders import DEMO_RUNS
from tests.commands import hakotui
from tests.tui.driving import screen_text, sees, until, watching

# The ids that may share a key, since to the user they are one thing.
MEANINGS = {
    "back": ("back", "label.back"),
    "compare": ("*.compare", "reading.beside"),
    "copy": ("*copy*",),
    "gaps": ("*.gaps",),
    "group by": ("*.group",),
    "next or previous thing of note": ("turns.*_issue", "history.*_change"),
    "open": ("open", "reading.unfold"),
    "search this screen": ("search", "matcher.ask"),
    "take off the list": ("history.hide", "gaps.intended", "search.forget"),
    "take the label back": ("label.undo", "matcher.unlabel"),
    "the numbered thing": ("tab.*", "turns.tag_?"),
    "turn list": ("run.turns", "reading.turns"),
}
ANSWERS = {"label.yes", "label.no", "label.unsure", "matcher.right", "matcher.wrong"}
ARROWS = {"left", "right", "up", "down"}  # their direction is their meaning
ORT_FORMS = ("hakotui.tui.screens.ort.", "hakotui.tui.screens.studies.")


def meaning(name):
    shared = (word for word, ids in MEANINGS.items() if any(fnmatch(name, each) for each in ids))
    return next(shared, name)


def monitor_bindings():
    owned = declared_bindings()
    return [each for owner, each in owned if each.id and not owner.__module__.startswith(ORT_FORMS)]


def keys_with_two_meanings(bindings):
    found = defaultdict(set)
    for binding in Binding.make_bindings(bindings):
        is_answer = binding.id in ANSWERS and binding.key in ("y", "n", "question_mark")
        if not is_answer and binding.key not in ARROWS:
            found[binding.key].add(meaning(binding.id))
    return {key: meanings for key, meanings in found.items() if len(meanings) > 1}


def test_no_key_has_two_meanings():
    assert keys_with_two_meanings(monitor_bindings()) == {}


def test_a_second_meaning_is_caught():
    added = Binding("h,left", "step(-1)", id="overview.previous_tab")
    assert keys_with_two_meanings([*monitor_bindings(), added])["h"] == {"runs.history", added.id}


def test_ids_that_screens_share_are_listed_by_what_they_mean_on_all():
    listed = {name: each.tooltip or each.description for name, each in all_bindings().items()}
    assert "as a rate" in listed["turns.breakdown"]
    assert (listed["tab.1"], listed["run.compare"]) == ("First tab", "Compare runs")


def test_a_stored_config_with_an_id_that_has_gone_still_opens():
    Path("hakotui.toml").write_text('[keys]\n"tab.4" = "r"\n"tab.1" = "F"')
    done = hakotui("keys")
    assert (done.returncode, "tab.4" in done.stdout) == (0, False)
    assert ["tab.1", "F"] in [line.split()[:2] for line in done.stdout.splitlines()]


def showing(pilot, name):
    return until(pilot, lambda: type(pilot.app.screen).__name__ == name)


@pytest.mark.parametrize("opener", ["enter", "t", "v", "m", "c"])
async def test_history_find_and_gaps_open_from_other_screens(opener):
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press(opener)
        await until(pilot, lambda: len(pilot.app.screen_stack) == 2)
        start = pilot.app.screen
        for key, name in (("h", "HistoryScreen"), ("w", "GapsScreen"), ("f", "SearchScreen")):
            await pilot.press(key)
            await showing(pilot, name)
            await pilot.press(key, "escape")  # it does not open over itself
            await until(pilot, lambda: pilot.app.screen is start)


async def test_a_baseline_pinned_from_within_a_run_is_the_lists_too():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("j", "t", "h")
        await sees(pilot, "▌", "demo_stubborn", "History", "B Baseline")
        await until(pilot, lambda: pilot.app.screen.rows.current)
        await pilot.press("B", "escape", "escape")
        await sees(pilot, "Δ base")
        assert "stubborn" in str(pilot.app.choices.baseline(pilot.app.snapshot.runs).path)


async def test_a_screens_own_remapped_key_comes_before_one_that_works_everywhere():
    settings = Settings(keys={"runs.history": "x", "turns.record": "x", "turns.prompt": "f"})
    async with watching(DEMO_RUNS, settings=settings) as pilot:
        await pilot.press("t")
        await sees(pilot, "Speech")
        await pilot.press("x")
        await showing(pilot, "LoadedTextScreen")
        await pilot.press("escape", "f")
        await showing(pilot, "PromptScreen")


async def test_the_tag_digits_are_one_line_of_help_and_not_in_the_palette():
    async with watching(DEMO_RUNS, size=(140, 60)) as pilot:
        await pilot.press("t")
        await sees(pilot, "Speech")
        titles = [each.title for each in pilot.app.get_system_commands(pilot.app.screen)]
        assert len(titles) == len(set(titles))
        await pilot.press("?")
        await sees(pilot, "1–9 Add or remove the tag")


def footer(app):
    return screen_text(app).splitlines()[-1]


@pytest.mark.parametrize(
    ("keys", "offered"),
    [("", ("h History", "f Find", "w Gaps")), ("t", ("e Note", "w Gaps")), ("v", ("e Note",))],
)
async def test_the_footer_offers_what_is_most_wanted_at_80_columns(keys, offered):
    async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
        await pilot.press(*keys)
        await until(pilot, lambda: all(each in footer(pilot.app) for each in (*offered, "q Quit")))
        assert "ORT" not in footer(pilot.app)
        assert "Matcher" not in footer(pilot.app)


class WideWords(NullTranslations):
    def gettext(self, message):
        return "全角の言葉" if message.isalpha() else message


async def test_the_footer_is_fitted_in_cells():
    use_catalogue(WideWords())
    try:
        async with watching(DEMO_RUNS, size=(80, 24)) as pilot:
            await pilot.press("t")
            await until(pilot, lambda: footer(pilot.app).lstrip().startswith("esc"))
            await sees(pilot, "? 全角の言葉 q 全角の言葉")
            assert cell_len(footer(pilot.app).rstrip()) > 80 - len("e ") - 2 * len("全角の言葉") - 2
    finally:
        use_catalogue(NullTranslations())
