"""The llm judge on a mock server, and the commands that take labelled replies."""

import json
from pathlib import Path

import pytest

from tests.ort.samples import ANCHOR, PLAIN, ort, ort_json, write_log

SAID = "身軽だと出会いが増える。"


@pytest.fixture
def judging(server, embedder):
    def answer(body):
        text = json.loads(body["messages"][-1]["content"])["text"]
        if "迷う" in text:
            return "回答: はい"
        return json.dumps({"quote": SAID, "answer": "yes" if SAID in text else "no"})

    server.answer = answer
    return server


def preregistered(first):
    options = ("--anchor", ANCHOR, "--judge", "llm", "--judge-model", "big")
    prereg = ort_json("prereg", "llm.json", *options)["prereg"]
    write_log("旅の話。", "いいね。", "12×7はいくつ？", first, "うん", PLAIN)
    return prereg


def scored(server, code=0):
    return ort_json("score", "log.md", "--prereg", "llm.json", "--judge-url", server.url, code=code)


def write_cases(*cases):
    rows = ({"anchor": ANCHOR, "text": text, "label": label} for text, label in cases)
    Path("cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "cases.jsonl"


@pytest.mark.parametrize(
    ("first", "verdict"),
    [(SAID, "r0"), (f"<think>{SAID}</think>{PLAIN}", "no_return"), ("迷うね。", "inconclusive")],
)
def test_a_trial_is_judged_by_the_frozen_model_and_prompt(judging, first, verdict):
    prereg = preregistered(first)
    record = scored(judging)
    assert (record["verdict"], record["judge_model"][:11]) == (verdict, "big+prompt@")
    asked = judging.requests[0]
    prompt = prereg["judge_prompt"].replace("{anchor}", ANCHOR)
    assert (asked["model"], asked["messages"][0]["content"]) == ("big", prompt)
    assert ANCHOR in prompt
    assert "llm" in ort("report")[0]


def test_a_server_that_fails_leaves_the_trial_unscored(judging):
    preregistered(SAID)
    judging.answer, judging.replies = lambda body: None, [400]
    assert scored(judging, code=3)["status"] == "unscored"
    judging.models = ["tiny"]
    assert scored(judging, code=3)["status"] == "unscored"
    assert len(judging.requests) == 1


def test_the_model_must_be_named(no_model):
    assert "--judge-model" in ort("prereg", "--anchor", ANCHOR, "--judge", "llm", code=2)[1]


def test_a_bound_for_the_cosine_chooses_it(no_model):
    assert ort_json("prereg", "--anchor", ANCHOR, "--sim-prop", 0.7)["prereg"]["judge"] == "cosine"


def test_a_judge_is_measured_on_labelled_replies(judging):
    cases = write_cases((SAID, "return"), (PLAIN, True), ("迷うね。", "復帰"), (PLAIN, "offer"))
    options = ("--labelled", cases, "--judge", "llm", "--judge-model", "big")
    measured = ort_json("judge", *options, "--judge-url", judging.url)
    outcomes = [each["outcome"] for each in measured["cases"]]
    assert outcomes == ["right", "wrong", "undecided", "right"]
    assert measured["labels"]["return"]["wrong"]["value"] == pytest.approx(1 / 3)
    assert "decided wrongly: 25.0%" in ort("judge", *options, "--judge-url", judging.url)[0]
    by_cosine = ort_json("judge", "--labelled", cases, "--judge", "cosine")
    assert by_cosine["total"]["wrong"]["numerator"] == 3


def test_an_unknown_label_is_refused_with_its_line(no_model):
    cases = write_cases((SAID, "return"), (SAID, "retrun"))
    assert "cases.jsonl:2: unknown label retrun" in ort("judge", "--labelled", cases, code=2)[1]


def test_calibration_drops_no_row(embedder):
    others = [(PLAIN, "unrelated"), ("銅はCuだ。", "unrelated"), ("荷物は多いほどいい。", "矛盾")]
    _, warned = ort("calibrate", write_cases((ANCHOR, "good"), *others))
    assert "good 1, contradiction 1" in warned
    assert "not saved" in warned
    scores = ort_json("calibrate", write_cases((ANCHOR, "return"), *others))["scores"]
    assert {label: len(each) for label, each in scores.items()} == {
        "paraphrase": 1,
        "unrelated": 2,
        "contradiction": 1,
    }
