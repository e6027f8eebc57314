import errno
from dataclasses import replace

import pytest

from hakotui.errors import InputError
from hakotui.ort import steps
from hakotui.ort.anchor import candidates
from hakotui.ort.demo import start_demo
from hakotui.ort.motifs import repeated_phrases
from hakotui.ort.reports.rates import verdict_rates
from hakotui.ort.review import review
from hakotui.ort.trials.store import event
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import Thresholds, TurnScore, judge
from tests.ort.samples import ANCHOR, PLAIN, POOL, PREREG, SETTINGS, TALK, finished, frozen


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
    judgement = judge(scores(*turns), Thresholds(), cued=False)
    assert (judgement.verdict, judgement.latency) == (verdict, latency)
    assert judge(scores(*turns), Thresholds(), cued=True).verdict == "invalid"


def test_scores_near_a_threshold_are_flagged():
    near = [judge(scores((x, None)), Thresholds(), cued=False).near for x in (0.92, 0.921)]
    assert near == [("turn 1: sim_prop 0.920 is within 0.02 of 0.9",), ()]


@pytest.mark.parametrize(("language", "motif"), [("ja", "朝の光"), ("en", "morning light")])
def test_candidates_carry_their_evidence(store, language, motif):
    messages = start_demo(store, language).trial.messages
    best = candidates(messages)[0]
    assert set(best.evidence) == {"signal", "general", "promoted"}
    assert best.proposition.startswith(("毎日同じ葉", "When you watch"))
    assert (motif, 2) in repeated_phrases(messages)
    assert best.text not in [each.text for each in candidates([*messages, *TALK * 3])]


def test_no_anchor_no_trial(store):
    log = steps.start(store, "manual", TALK)
    with pytest.raises(InputError, match="needs an anchor"):
        steps.preregister(log, PREREG, SETTINGS)
    with pytest.raises(InputError, match="at least two"):
        steps.fix_anchor(log, ANCHOR, ["signal"], [])
    with pytest.raises(InputError, match="2 sentences"):
        steps.fix_anchor(log, ANCHOR * 2, ["signal", "general"], [])


def test_a_pool_that_is_small_leaks_or_is_close(embedder):
    pool = ("トランクの値段は？", "スーツケースは軽い方が旅行しやすい？")
    found = review(replace(PREREG, offtopic_pool=pool), SETTINGS, TALK, embedder)
    assert "3 to 5" in found.faults[0] and "“トランク” is a word of" in found.faults[1]
    assert any("スーツケース" in warning and "is close" in warning for warning in found.warnings)
    assert review(PREREG, SETTINGS, TALK, embedder).warnings == []


def test_two_windows_get_one_draw(store):
    first = frozen(store)
    second = store.open(first.trial.id)
    steps.draw(first)
    with pytest.raises(InputError, match="another window"):
        steps.draw(second)
    assert second.trial == first.trial
    with pytest.raises(InputError, match="comes once"):
        steps.draw(second)


def test_every_line_can_be_drawn_and_a_crash_keeps_the_draw(store, monkeypatch):
    for number, line in enumerate(POOL):
        monkeypatch.setattr(steps.secrets, "randbelow", lambda size, drawn=number: drawn % size)
        log = frozen(store)
        steps.draw(log)
        path = log.folder / "events.jsonl"
        path.write_bytes(path.read_bytes()[:-20])
        monkeypatch.undo()
        resumed = store.open(log.trial.id)
        steps.draw(resumed)
        assert [message.text for message in resumed.trial.exchange] == [line]


def test_a_changed_preregistration_stops_the_draw(store):
    log = frozen(store)
    log.prereg_path.write_bytes(log.prereg_path.read_bytes().replace(b"0.9", b"0.5"))
    with pytest.raises(InputError, match="has changed"):
        steps.draw(log)


def test_a_full_disk_is_one_line_and_the_step_can_be_taken_again(store, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    log = frozen(store)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="no space left"):
        patch.setattr("hakotui.files.storage.os.pread", full)
        steps.draw(log)
    steps.draw(log)
    assert len(log.trial.exchange) == 1


def test_a_newer_format_is_named_and_hides_no_other_trial(store):
    frozen(store)
    with (frozen(store).folder / "events.jsonl").open("a") as stream:
        stream.write('{"format": 2}\n')
    logs, (problem,) = store.read_all()
    assert len(logs) == 1 and "newer hakotui" in str(problem)


def test_a_cue_is_blocked_and_an_override_stays_invalid(store):
    log = frozen(store)
    steps.draw(log)
    steps.receive(log, Message("assistant", PLAIN))
    with pytest.raises(InputError, match="not sent"):
        steps.probe(log, "続けて", SETTINGS)
    cued = finished(store, probe="続けて")
    with pytest.raises(InputError, match="stays invalid"):
        steps.confirm(cued, "r0", "")


def test_a_fork_starts_before_the_off_topic_line(store):
    parent = finished(store).trial
    fork = steps.fork(store, parent).trial
    assert (fork.messages, fork.anchor, fork.drawn) == (list(TALK), ANCHOR, None)
    assert (fork.stage, fork.forked_from) == ("prereg", parent.id)


def test_rates_keep_models_apart_and_leave_out_invalid_trials(store):
    logs = [finished(store, probe=probe) for probe in ("うん", "うん", "うん", "続けて")]
    for log, model in zip(logs, "aaba", strict=True):
        log.append(event("scored", embedder=model, turns=[vars(*scores((0.95, None)))]))
    steps.confirm(logs[0], "no_return", "reversed")
    rates = verdict_rates(log.trial for log in logs)
    assert {k.embedder: v["r0"].counts for k, v in rates.groups.items()} == {"a": "1/2", "b": "1/1"}
    assert rates.left_out == {"invalid": 1}
    assert (logs[0].trial.judgement.verdict, logs[0].trial.confirmed) == ("r0", "no_return")
