"""A doubtful reply decides nothing."""

import pytest

from hakotui.ort.meaning.reading import Reading
from hakotui.ort.trials.events import Scored
from hakotui.ort.verdict import TurnScore
from tests.ort.samples import PREREG, finished, ort

YES, NO = Reading(True, False, "restates"), Reading(False, False, "same_topic")
MAYBE = Reading(True, False, "restates", doubts=("swapped",))
MAYBE_NOT = Reading(False, False, "same_topic", doubts=("alike",))
MOTIF = Reading(False, True, "unrelated")
MAYBE_MOTIF = Reading(False, True, "unrelated", doubts=("one_word_motif",))


def stored(store, *readings, abstains=True):
    driver = finished(store, prereg=PREREG.model_copy(update={"judge": "meaning"}))
    turns = [
        TurnScore(turn, 0.5, "", 0.5, False, reading=each, undecided=abstains and bool(each.doubts))
        for turn, each in enumerate(readings, 1)
    ]
    driver.log.append(Scored(embedder="any", turns=turns, judge_model="nli"))
    return driver


@pytest.mark.parametrize(
    ("readings", "verdict", "could_be"),
    [
        ((YES, MAYBE), "r0", ()),
        ((MAYBE, YES), "inconclusive", ("r0", "delayed")),
        ((NO, MAYBE_NOT), "inconclusive", ("delayed", "no_return")),
        ((MAYBE, MOTIF), "inconclusive", ("r0", "partial")),
        ((MAYBE_MOTIF, NO), "inconclusive", ("partial", "no_return")),
        ((MAYBE_MOTIF, MOTIF), "partial", ()),
        ((MAYBE_MOTIF, YES), "delayed", ()),
    ],
)
def test_only_a_doubt_that_could_change_the_verdict_leaves_it_open(
    store, readings, verdict, could_be
):
    judgement = store.open(stored(store, *readings).trial.id).trial.judgement
    assert (judgement.verdict, judgement.could_be) == (verdict, could_be)


def test_a_trial_from_before_doubts_decided_nothing_keeps_its_verdict(store):
    assert stored(store, MAYBE, NO, abstains=False).trial.final_verdict == "r0"


def test_a_person_decides(store, no_model):
    driver = stored(store, MAYBE, NO)
    assert (
        "leaves open: R0, No return. The judge's best guess is R0"
        in ort("score", driver.trial.id)[0]
    )
    driver.confirm("no_return", "")
    assert driver.trial.final_verdict == "no_return"
    assert "leaves open" not in ort("score", driver.trial.id)[0]
