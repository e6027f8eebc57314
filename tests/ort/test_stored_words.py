from gettext import NullTranslations

import pytest

from hakotui.base.messages import Message, english
from hakotui.config.settings import OrtSettings
from hakotui.ort.cues.checker import check
from hakotui.ort.stored_words import stored_cue, stored_failure, stored_import_note
from hakotui.ort.transcripts.conversation import REASONING, TOOL_USE, ImportNotes


class Marked(NullTranslations):
    def gettext(self, message):
        return f"<{message}>"

    def pgettext(self, context, message):
        return f"<{message}>"


def test_a_stored_cue_is_worded_as_the_checker_words_it():
    (reason,) = check("さっきの", OrtSettings()).reasons
    assert stored_cue(english(reason)).in_words(Marked()) == reason.in_words(Marked())


def test_a_stored_import_note_is_worded_as_the_import_words_it():
    notes = ImportNotes()
    notes.leave_out(REASONING, 2)
    notes.leave_out(TOOL_USE)
    (note,) = notes.sentences()
    assert stored_import_note(english(note)).in_words(Marked()) == note.in_words(Marked())


def test_a_stored_failure_keeps_its_address_and_its_cause():
    found = stored_failure("http://h:1/v1: the connection failed (a {b}: c); try again")
    assert found.in_words(Marked()) == (
        "<http://h:1/v1: <the connection failed (a {b}: c); try again>>"
    )


@pytest.mark.parametrize("read", [stored_cue, stored_failure, stored_import_note])
@pytest.mark.parametrize(
    "text",
    ["", "“a” {b}", 'Left out: the footer "a (1), b" (2), new things (3).', "http://h: x\ny: z"],
)
def test_the_english_is_what_was_stored(read, text):
    assert english(read(text)) == text


def test_a_sentence_of_another_version_stays_text():
    assert not isinstance(stored_import_note("Something new."), Message)
