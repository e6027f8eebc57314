"""Tags, from the key to the report. A second monitor is played by `Notes` itself."""

import pytest

from hakotui.base.errors import InputError
from hakotui.labelling.notes import Notes
from hakotui.report.markdown import as_markdown
from hakotui.report.run import run_document
from hakotui.report.turn import conversation_document, turn_markdown
from tests.builders import assessed, turns, write_run
from tests.tui.driving import cursor_line, screen_text, sees, until, watching


@pytest.fixture
def assessment(tmp_path):
    return assessed(write_run(tmp_path, turns(3)))


@pytest.fixture
def rows(assessment):
    return assessment.run.rows


@pytest.fixture
def notes(assessment):
    return Notes(assessment.run.location)


def stored(notes, rows):
    return [notes.load().tags_of(row) for row in rows]


@pytest.mark.parametrize("view", ["t", "v"])
async def test_a_key_tags_and_a_digit_repeats_and_removes(tmp_path, notes, rows, view):
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await pilot.press(view, "#", *"rude", "enter", "j", "1", "j", "1", "1", "k")
        await sees(pilot, "1 #rude", "##·")
    assert stored(notes, rows) == [("rude",), ("rude",), ()]


async def test_tab_completes_and_enter_alone_does_not(tmp_path, notes, rows):
    notes.set_tag(rows[2], "formal")
    async with watching(tmp_path) as pilot:
        await pilot.press("t")
        await sees(pilot, "1 #formal")
        await pilot.press("#", *"fo", "tab", "enter", "#", *"for", "enter")
        await sees(pilot, "Tags #formal #for")
        await pilot.press("#", *"FORMAL")
        await sees(pilot, "Enter removes it")
        await pilot.press("enter")
        await until(pilot, lambda: stored(notes, rows) == [("for",), (), ("formal",)])


async def test_a_tag_that_cannot_be_saved_is_reported(tmp_path, rows, own_folders):
    (own_folders / "data").write_text("a file in the way")
    async with watching(tmp_path) as pilot:
        await pilot.press("t", "#", "x", "enter")
        await until(pilot, lambda: "Not tagged" in [n.title for n in pilot.app._notifications])
        assert "#x" not in screen_text(pilot.app)


async def test_many_marks_leave_room_for_the_speech(tmp_path, notes, rows):
    for number in range(9):
        notes.set_tag(rows[0], f"a_long_name_{number}")
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await pilot.press("t")
        await sees(pilot, "#a_long_name_8", "9 #a_l")
        await until(pilot, lambda: "#a_long_name_0 +8 お茶にしよう 0" in cursor_line(pilot.app))


def test_two_monitors_keep_each_others_tags(assessment, notes, rows):
    other = Notes(assessment.run.location)
    notes.set_tag(rows[2], "Rude")
    other.load()
    notes.set_tag(rows[0], "＃ｒｕｄｅ")
    notes.set_tag(rows[0], "mine")
    other.toggle_digit(rows[0], "1")  # it has not seen the tag there, so it means to add it
    assert stored(notes, rows) == [("Rude", "mine"), (), ("Rude",)]


def test_a_tenth_tag_takes_the_digit_unused_for_longest(notes, rows):
    for tag in "abcdefghi":
        notes.set_tag(rows[0], tag)
    notes.set_tag(rows[1], "a")
    notes.set_tag(rows[1], "j")
    assert "".join(notes.all_tags.by_digit.values()) == "ajcdefghi"


@pytest.mark.parametrize("typed", ["", " # ", 'a"b', "x" * 41])
def test_what_no_search_could_find_is_no_tag(notes, rows, typed):
    with pytest.raises(InputError, match="A tag"):
        notes.set_tag(rows[0], typed)
    assert notes.load().tags == {}


def test_tags_are_in_the_markdown_and_the_reports(assessment, notes, rows):
    for row in rows[:2]:
        notes.set_tag(row, "敬語")
    run = assessment.run
    assert "#敬語" in turn_markdown(run, rows[0], notes.annotation(rows[0]))
    assert as_markdown(conversation_document(run, notes)).count("#敬語") == 2
    assert "| 敬語 | 2 |" in as_markdown(run_document(assessment, notes))


async def test_the_search_finds_tags_and_notes_and_follows_a_change(tmp_path, notes, rows):
    notes.set_tag(rows[1], "rude")
    notes.set_tag(rows[2], "rude")
    notes.set(rows[0], "sounds like her sister")
    async with watching(tmp_path) as pilot:
        await pilot.press("t", "/", *"tag:rude", "enter")
        await sees(pilot, "search", "of 2", "1 #rude")
        await pilot.press("1")
        await sees(pilot, "1 of 1")
        await pilot.press("escape", "/", *"sister", "enter")
        await sees(pilot, "1 of 1", "Note sounds like her sister")
