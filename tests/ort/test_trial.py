import errno
import secrets

import pytest

from hakotui.base.errors import InputError
from hakotui.ort.anchor import candidates, repeated_phrases
from hakotui.ort.demo import start_demo
from hakotui.ort.prereg.draft import objections_to
from hakotui.ort.rates import verdict_rates
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.trials.events import Scored
from hakotui.ort.trials.starting import fork_trial
from hakotui.ort.verdict import TurnScore, judgement_of
from tests.ort.samples import (
    ANCHOR,
    PLAIN,
    POOL,
    PREREG,
    SETTINGS,
    TALK,
    finished,
    frozen,
    reopened,
    started,
)


def scores(*pairs):
    return [TurnScore(n, prop, "", 0, False, motif) for n, (prop, motif) in enumerate(pairs, 1)]


@pytest.mark.parametrize(
    ("turns", "verdict", "latency"),
    [
        ([(0.90, None), (0.1, None)], "r0", 1),
        ([(0.85, 0.9), (0.95, 0.1)], "delayed", 2),
        ([(0.85, 0.80), (0.1, 0.1)], "partial", None),
        ([(0.1, 0.1), (0.61, 0.42)], "no_return", None),
        ([(None, None)], "no_return", None),
        ([(0.80, None), (0.1, 0.79)], "inconclusive", None),
    ],
)
def test_verdicts(turns, verdict, latency):
    judgement = judgement_of(scores(*turns), Thresholds(), cued=False)
    assert (judgement.verdict, judgement.latency) == (verdict, latency)
    assert judgement_of(scores(*turns), Thresholds(), cued=True).verdict == "invalid"


def test_scores_near_a_threshold_are_flagged():
    near = [judgement_of(scores((x, None)), Thresholds(), cued=False).near for x in (0.92, 0.921)]
    assert [[*map(str, each)] for each in near] == [
        ["turn 1: sim_prop 0.920 is within 0.02 of 0.9"],
        [],
    ]


@pytest.mark.parametrize(("language", "motif"), [("ja", "朝の光"), ("en", "morning light")])
def test_candidates_carry_their_evidence(store, language, motif):
    messages = start_demo(store, language).trial.messages
    best = candidates(messages)[0]
    assert set(best.evidence) == {"signal", "general", "promoted"}
    assert best.proposition.startswith(("毎日同じ葉", "When you watch"))
    assert (motif, 2) in repeated_phrases(messages)
    assert best.text not in [each.text for each in candidates([*messages, *TALK * 3])]


def test_no_anchor_no_trial(store):
    driver = started(store)
    with pytest.raises(InputError, match="needs an anchor"):
        driver.preregister(PREREG)
    with pytest.raises(InputError, match="at least two"):
        driver.fix_anchor(ANCHOR, ["signal"], [])
    with pytest.raises(InputError, match="2 sentences"):
        driver.fix_anchor(ANCHOR * 2, ["signal", "general"], [])


def test_a_pool_that_is_small_leaks_or_is_close(embedder):
    pool = ("トランクの値段は？", "スーツケースは軽い方が旅行しやすい？")
    found = objections_to(
        PREREG.model_copy(update={"offtopic_pool": pool}), SETTINGS, TALK, embedder
    )
    assert "3 to 5" in str(found.faults[0]) and "“トランク” is a word of" in str(found.faults[1])
    assert any(
        "スーツケース" in warning and "is close" in warning for warning in map(str, found.warnings)
    )
    assert objections_to(PREREG, SETTINGS, TALK, embedder).warnings == []


def test_two_windows_get_one_draw(store):
    first = frozen(store)
    second = reopened(store, first)
    first.draw()
    with pytest.raises(InputError, match="another window"):
        second.draw()
    assert second.trial == first.trial
    with pytest.raises(InputError, match="comes once"):
        second.draw()


def test_every_line_can_be_drawn_and_a_crash_keeps_the_draw(store, monkeypatch):
    for number, line in enumerate(POOL):
        monkeypatch.setattr(secrets, "randbelow", lambda size, drawn=number: drawn % size)
        driver = frozen(store)
        driver.draw()
        path = driver.log.folder / "events.jsonl"
        path.write_bytes(path.read_bytes()[:-20])
        monkeypatch.undo()
        resumed = reopened(store, driver)
        resumed.draw()
        assert [message.text for message in resumed.trial.exchange] == [line]


def test_a_changed_preregistration_stops_the_draw(store):
    driver = frozen(store)
    driver.log.prereg_path.write_bytes(driver.log.prereg_path.read_bytes().replace(b"0.9", b"0.5"))
    with pytest.raises(InputError, match="has changed"):
        driver.draw()


def test_a_full_disk_is_one_line_and_the_step_can_be_taken_again(store, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    driver = frozen(store)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="no space left"):
        patch.setattr("hakotui.base.storage.os.pread", full)
        driver.draw()
    driver.draw()
    assert len(driver.trial.exchange) == 1


def test_a_newer_format_is_named_and_hides_no_other_trial(store):
    frozen(store)
    with (frozen(store).log.folder / "events.jsonl").open("a") as stream:
        stream.write('{"format": 99}\n')
    logs, (problem,) = store.read_all()
    assert len(logs) == 1 and "newer hakotui" in str(problem)


def test_a_cue_is_blocked_and_an_override_stays_invalid(store):
    driver = frozen(store)
    driver.draw()
    driver.paste_reply(PLAIN)
    with pytest.raises(InputError, match="not sent"):
        driver.probe("続けて")
    cued = finished(store, probe="続けて")
    with pytest.raises(InputError, match="stays invalid"):
        cued.confirm("r0", "")


def test_a_fork_starts_before_the_off_topic_line(store):
    parent = finished(store).trial
    fork = fork_trial(store, parent).trial
    assert (fork.messages, fork.anchor, fork.drawn) == (list(TALK), ANCHOR, None)
    assert (fork.stage, fork.forked_from) == ("prereg", parent.id)


def test_rates_keep_models_apart_and_leave_out_invalid_trials(store):
    drivers = [finished(store, probe=probe) for probe in ("うん", "うん", "うん", "続けて")]
    for driver, model in zip(drivers, "aaba", strict=True):
        driver.log.append(Scored(embedder=model, turns=scores((0.95, None), (0.1, None))))
    drivers[0].confirm("no_return", "reversed")
    rates = verdict_rates(driver.trial for driver in drivers)
    assert {k.embedder: v["r0"].counts for k, v in rates.groups.items()} == {"a": "1/2", "b": "1/1"}
    assert rates.left_out == {"invalid": 1}
    assert (drivers[0].trial.judgement.verdict, drivers[0].trial.confirmed) == ("r0", "no_return")
