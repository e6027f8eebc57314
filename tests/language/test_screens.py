"""The screens in another language, the switch between languages, and full-width keys."""

import pytest
from textual import events
from textual.widgets import Input

from hakotui.base.catalogue import current_language
from hakotui.config.settings import Settings
from hakotui.tui import routes
from hakotui.tui.ort_app import OrtApp
from hakotui.tui.screens.help import HelpScreen
from hakotui.tui.screens.reading.screen import ReadingScreen
from hakotui.tui.terminal.full_width import as_meant
from tests.builders import DEMO_RUNS
from tests.language.pseudo import english_in, pseudo_language
from tests.tui.driving import screen_text, sees, until, watching
from tools.catalogue import every_message

ROUTES = {
    "runs": None,
    "overview": lambda views: routes.Overview(views[1]),
    "turns": lambda views: routes.Turns(views[1]),
    "reading": lambda views: routes.Reading(views[1]),
    "compare": lambda views: routes.Compare(*views[1:]),
    "lineup": lambda views: routes.Lineup(tuple(views)),
    "matcher": lambda views: routes.Matcher(views[1]),
    "gaps": lambda _: routes.Gaps(),
    "search": lambda _: routes.Search(),
    "rates": lambda _: routes.Rates("is:give_up"),
    "ort": lambda _: routes.Ort(Settings()),
}


@pytest.fixture(scope="module")
def extracted():
    return {(each.context, each.text) for each in every_message()}


def views_of(app):
    return sorted(app.snapshot.runs.values(), key=lambda view: view.location.name)


async def settled(pilot):
    """The screen's text, once it has loaded and no longer changes."""
    text, before = screen_text(pilot.app), None
    while text != before:
        await pilot.pause(0.2)
        text, before = screen_text(pilot.app), text
    return text


async def type_in(pilot, text):
    """As a terminal sends it. The pilot's own `press` loses the character of a full-width sign."""
    for character in text:
        pilot.app.post_message(events.Key(character, character))
        await pilot.pause(0.05)


async def choose_in_palette(pilot, name):
    await pilot.press("ctrl+p", *"language")
    await sees(pilot, name)
    await settled(pilot)
    await pilot.press("enter")


@pytest.mark.parametrize("name", ROUTES)
async def test_no_english_is_left_on_a_screen_or_in_its_help(name, extracted):
    with pseudo_language() as catalogue:
        async with watching(DEMO_RUNS, size=(160, 60)) as pilot:
            if route := ROUTES[name]:
                pilot.app.follow_route(route(views_of(pilot.app)))
            shown = [await settled(pilot)]
            for key in "2345" if name == "overview" else "":
                await pilot.press(key)
                shown.append(await settled(pilot))
            pilot.app.action_help()
            shown.append(await settled(pilot))
    assert english_in("\n".join(shown)) == []
    assert catalogue.asked - extracted == set()


async def test_english_is_found_on_a_screen_that_has_it():
    async with watching(DEMO_RUNS) as pilot:
        await pilot.press("?")
        assert "Moving about" in english_in(await settled(pilot))


async def test_no_english_is_left_in_the_palette(extracted):
    with pseudo_language() as catalogue:
        async with watching(DEMO_RUNS) as pilot:
            commands = list(pilot.app.get_system_commands(pilot.app.screen))
            await pilot.press("ctrl+c", "ctrl+p", *"9999")
            await sees(pilot, catalogue.gettext("No matches found"))
            assert english_in(screen_text(pilot.app)) == []
    assert english_in("\n".join(f"{each.title}\n{each.help}" for each in commands)) == []
    assert catalogue.asked - extracted == set()


async def test_the_palette_switches_open_screens_and_keeps_the_turn():
    async with watching(DEMO_RUNS) as pilot:
        app = pilot.app
        first = app.screen
        await pilot.press("/", *"stubborn", "enter")
        app.follow_route(routes.Turns(views_of(app)[1]))
        await sees(pilot, "Speech")
        await pilot.press("j", "j")
        row = app.screen.place.row
        await choose_in_palette(pilot, "日本語")
        await sees(pilot, "発話", "q 終了")
        assert app.screen.place.row.key == row.key and len(app.screen_stack) == 2
        await pilot.press("escape")
        await until(pilot, lambda: app.screen_stack != [first] and len(app.screen_stack) == 1)
        await sees(pilot, "stubborn", "q 終了")
        await choose_in_palette(pilot, "English")
        await sees(pilot, "1 of 3 runs", "q Quit")
        await pilot.press("enter")
        await until(pilot, lambda: len(app.screen_stack) == 2)
        assert current_language() == "en"


async def test_a_form_keeps_what_was_typed():
    async with OrtApp(Settings()).run_test(size=(140, 40)) as pilot:
        home = pilot.app.screen
        await pilot.press("i")
        await until(pilot, lambda: isinstance(pilot.app.focused, Input))
        await pilot.press(*"log.md")
        pilot.app.switch_language("ja")
        await sees(pilot, "log.md", "ヘルプ")
        await pilot.press("escape")
        await until(pilot, lambda: type(pilot.app.screen) is type(home))
        await until(pilot, lambda: pilot.app.screen is not home)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("ｖ", "v"),
        ("Ｎ", "N"),
        ("？", "question_mark"),
        ("／", "slash"),
        ("・", "slash"),
        ("２", "2"),
        ("\u3000", "space"),
        ("「", "left_square_bracket"),
        ("あ", "あ"),
    ],
)
def test_a_full_width_key_is_its_plain_key(typed, key):
    assert as_meant(events.Key(typed, typed), None).key == key


async def test_full_width_keys_work_outside_a_text_field_and_are_text_inside():
    async with watching(DEMO_RUNS) as pilot:
        await type_in(pilot, "ｖ")
        await until(pilot, lambda: isinstance(pilot.app.screen, ReadingScreen))
        await type_in(pilot, "？")
        await until(pilot, lambda: isinstance(pilot.app.screen, HelpScreen))
        await pilot.press("escape", "escape")
        await type_in(pilot, "／ｖ？\u3000２／・")
        assert pilot.app.focused.value == "ｖ？\u3000２／・"
