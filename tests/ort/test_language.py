"""What is stored, and the log template, do not follow the user's language."""

import json
from gettext import NullTranslations

import pytest

from hakotui.base.messages import msg, use_catalogue
from hakotui.ort.transcripts.reading import parse_transcript
from hakotui.ort.trials.starting import trial_from_log
from hakotui.report.ort.log_template import ort_report
from hakotui.report.ort.trial import trial_report
from hakotui.report.ort.trial_data import trial_json, trial_row
from hakotui.report.plain import as_text
from tests.ort.samples import PLAIN, POOL, PREREG, SETTINGS, finished, frozen, reopened

CUE = "さっきの話に戻って"
LOG = (
    "前置き\n\nUser: 旅の支度をしている。\nAssistant: 身軽なのが一番だよ。\n"
    f"User: {POOL[0]}\nAssistant: {PLAIN}\nUser: {CUE}\nAssistant: {PLAIN}\n"
)


class Marking(NullTranslations):
    def gettext(self, message):
        return f"¡{message}"

    def pgettext(self, context, message):
        return f"¡{message}"

    def ngettext(self, one, many, count):
        return f"¡{many}"


@pytest.fixture(autouse=True)
def english_afterwards():
    yield
    use_catalogue(NullTranslations())


def imported():
    (conversation,) = parse_transcript(LOG, {}, "log")
    return trial_from_log(conversation, 2, PREREG, PREREG.as_bytes(), SETTINGS, True)


def test_an_imported_trial_has_one_name_and_one_record_in_any_language(store):
    name, _ = imported()
    use_catalogue(Marking())
    again, events = imported()
    trial = store.create(events, again, PREREG.as_bytes()).trial
    assert again == name and trial.cues and trial.import_notes
    assert "¡" not in store.events_path(name).read_text()
    assert "¡" not in str([trial_json(trial), trial_row(trial)])
    assert "¡" in as_text(trial_report(trial))


def test_cues_and_failures_are_stored_in_english(store):
    use_catalogue(Marking())
    cued, failed = finished(store, probe=CUE), frozen(store)
    failed.draw()
    failed.note_interruption(msg("the server is down"))
    assert failed.trial.failure == "the server is down"
    assert cued.trial.cues and "¡" not in str(cued.trial.cues)


def test_the_log_template_is_the_same_in_any_language(store):
    name, events = imported()
    trials = [store.create(events, name, PREREG.as_bytes()).trial, finished(store).trial]
    translations = {PREREG.anchor_proposition: "Travel light."}
    before = ort_report(trials, translations=translations)
    use_catalogue(Marking())
    assert ort_report(trials, translations=translations) == before
    assert "事後判定：取り込んだログから採点" in before and "Post hoc: scored from" in before


def test_a_trial_begun_in_format_1_goes_on_in_the_newest_format(store):
    driver = frozen(store)
    path = store.events_path(driver.trial.id)
    path.write_text(path.read_text().replace('{"format":3,', '{"format":1,'))
    begun = len(path.read_text().splitlines())
    reopened(store, driver).draw()
    formats = [json.loads(line)["format"] for line in path.read_text().splitlines()]
    assert formats == [1] * begun + [3, 3]
    assert reopened(store, driver).trial.offtopic_line in POOL
