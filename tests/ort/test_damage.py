"""A lost line must never change a verdict."""

import pytest

from hakotui.base.errors import InputError
from hakotui.ort.trials.events import Scored
from hakotui.ort.verdict import TurnScore
from hakotui.report.ort.trial import caveats
from tests.ort.samples import ANCHOR, PLAIN, POOL, finished, ort, ort_json, write_log

RETURNED = [TurnScore(turn, 1.0, ANCHOR, 1.0, False) for turn in (1, 2)]
DAMAGE = {
    "cut": lambda line: line[:40] + b"\n",
    "overwritten": lambda line: b"\0" * 40 + line[40:],
    "misspelt": lambda line: line.replace(b'"event"', b'"evemt"'),
}


@pytest.fixture
def cued(store):
    driver = finished(store, ANCHOR, ANCHOR, probe="続けて")
    driver.log.append(Scored(embedder="any", turns=RETURNED))
    path = driver.log.folder / "events.jsonl"
    return path, path.read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize("kind", DAMAGE)
def test_any_damaged_line_is_named(store, cued, kind):
    path, lines = cued
    for index, line in enumerate(lines):
        path.write_bytes(b"".join([*lines[:index], DAMAGE[kind](line), *lines[index + 1 :]]))
        with pytest.raises(InputError, match=rf"events.jsonl:{index + 1}: damaged"):
            store.open(path.parent.name)


def test_deleting_the_cue_gives_no_verdict(cued):
    path, lines = cued
    path.write_bytes(b"".join(line for line in lines if "続けて".encode() not in line))
    out, err = ort("list")
    assert "R0" not in out and "an event before this one is missing" in err


def test_an_imported_trial_without_its_cue_is_counted_as_damaged(store, no_model):
    name = ort_json("score", *write_log(POOL[0], ANCHOR, "続けて", PLAIN), code=3)["id"]
    lines = store.events_path(name).read_text().splitlines(keepends=True)
    store.events_path(name).write_text("".join(line for line in lines if "続けて" not in line))
    assert ort_json("list")["left_out"] == {"damaged": 1}


def test_a_step_that_a_crash_cut_and_that_was_taken_again_keeps_its_verdict(store, cued):
    path, lines = cued
    for index in range(2, len(lines)):
        path.write_bytes(b"".join([*lines[:index], DAMAGE["cut"](lines[index]), *lines[index:]]))
        trial = store.open(path.parent.name).trial
        assert trial.final_verdict == "invalid" and "cut short" in " ".join(
            str(each) for each in caveats(trial)
        )


def test_a_cut_entry_among_the_hashes_is_said_and_blocks_nothing(store, no_model):
    ort("prereg", "p.json", "--anchor", ANCHOR)
    register = store.folder / "preregistrations.jsonl"
    register.write_bytes(b'{"format":1,"at":"20\n' + register.read_bytes())
    out, err = ort("verify", "p.json")
    assert "unchanged" in out and "preregistrations.jsonl:1" in err
