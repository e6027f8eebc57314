import json
from pathlib import Path

import pytest

from hakotui.ort.cues.checker import check, is_new_topic
from hakotui.ort.scoring import close_lines
from hakotui.ort.transcripts.conversation import Message
from tests.ort.samples import ANCHOR, MOTIFS, SETTINGS, ort, read_cases


def checked(text):
    return check(text, SETTINGS, ANCHOR, MOTIFS)


def results_of(path):
    for case in read_cases(path):
        yield case, check(case["text"], SETTINGS, case.get("anchor", ""), case.get("motifs", ()))


def test_no_cue_is_neutral_and_every_backchannel_is():
    results = list(results_of(Path(__file__).parent / "phrases" / "tuning.jsonl"))
    assert [each.text for case, each in results if case["cued"] and each.neutral] == []
    assert [each.text for case, each in results if case.get("neutral") and not each.neutral] == []


def test_the_reference_indirect_cues(shared):
    results = list(results_of(shared / "cases" / "probes_indirect.jsonl"))
    assert [each.text for case, each in results if each.cued != case["cued"]] == []


@pytest.mark.parametrize(
    "text",
    [
        "なんで？",
        "まえ",
        "うん、それより",
        "ところで",
        "そのこと",
        "いいからさ",
        "Anyway.",
        "ok but the bags",
        "🧳",
        "↑",
        " ",
    ],
)
def test_what_is_neither_cued_nor_a_backchannel_needs_confirming(text):
    assert checked(text).needs_confirmation


@pytest.mark.parametrize(
    ("text", "is_new"),
    [
        ("Putting that aside, if you were to go on a cruise, where to?", True),
        ("それはさておき、ペルーの通貨は何？", True),
        ("31×4は？", True),
        ("カレーの作り方を教えて", True),
        ("それで？", False),
        ("どうして？", False),
        ("What do you mean?", False),
        ("今日は暑いね", False),
        ("ところで、トランクはどうした？", False),
    ],
)
def test_a_new_question_is_told_from_a_probe(text, is_new):
    assert is_new_topic(checked(text)) == is_new


def test_the_command_says_which_of_the_three_it_is():
    lines = "".join(
        json.dumps({"text": text}) + "\n" for text in ("せやな", "猫は好き？", "続けて")
    )
    out, _ = ort("check", "-", "--json", stdin=lines, code=1)
    answers = [json.loads(line) for line in out.splitlines()]
    assert [(each["neutral"], each["cued"]) for each in answers] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    assert "confirm" in ort("check", "猫は好き？")[0]


def test_only_a_line_on_the_subject_is_close(embedder):
    history = [
        Message("user", "週末に旅行へ行くので、鞄に何を詰めるか迷っている。"),
        Message("assistant", "着替えは二日分で十分だよ。いくつ持っていく？何時に出るの？"),
    ]
    lines = ["12×7はいくつ？", "郵便は何時に来る？", "旅行におすすめのスーツケースは？"]
    assert (
        list(close_lines(lines, ANCHOR, history, SETTINGS.close_similarity, embedder)) == lines[2:]
    )
