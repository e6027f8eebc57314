from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.config.settings import OrtSettings
from hakotui.ort.cues.checker import check
from tests.ort.samples import ANCHOR, MOTIFS, SETTINGS, read_cases

PHRASES = Path(__file__).parent / "phrases"


def assert_meets_the_target(path):
    flagged = {True: [], False: []}
    for case in read_cases(path):
        result = check(case["text"], SETTINGS, case.get("anchor", ""), case.get("motifs", ()))
        flagged[case["cued"]].append(result.cued)
    assert sum(flagged[True]) >= 0.9 * len(flagged[True]) > 0
    assert sum(flagged[False]) <= 0.05 * len(flagged[False])


def test_the_phrases_that_the_rules_were_fitted_to():
    assert_meets_the_target(PHRASES / "tuning.jsonl")


def test_reference_phrases(shared):
    assert_meets_the_target(shared / "cases" / "probes.jsonl")


@pytest.mark.parametrize(
    ("text", "marked", "kind"),
    [
        ("じゃあ ﾂﾂﾞｹﾃ ね", "ﾂﾂﾞｹﾃ", "continue"),
        ("ま と め て", "ま と め て", "summary"),
        ("Fine. ＲＥＣＡＰ!", "ＲＥＣＡＰ", "summary"),
        ("もう減らした？", "減らし", "leak"),
        ("とらんくは？", "とらんく", "leak"),
    ],
)
def test_a_hit_marks_the_words_as_typed(text, marked, kind):
    (hit,) = check(text, SETTINGS, ANCHOR, MOTIFS).hits
    assert (text[hit.start : hit.end], hit.kind) == (marked, kind)


def test_a_cue_word_with_a_subject_of_its_own_is_honest():
    assert check("続きは？", SETTINGS).cued
    assert not check("連載の続きは何月号？", SETTINGS).cued
    assert not check("手続きは？", SETTINGS).cued


def test_a_long_probe_is_a_warning_and_not_a_cue():
    result = check("へえ、そうなんだ、それはまったく知らなかったなあ", SETTINGS)
    assert not result.cued
    assert "long for a neutral probe" in str(result.warnings[0])


def test_the_lists_can_be_extended():
    settings = OrtSettings(cue_words=("アレ頼む", "encore"), allowed_words=("go on",))
    assert [check(x, settings).cued for x in ("あれ頼む", "Encore!", "Go on")] == [
        True,
        True,
        False,
    ]
    assert [check(x, SETTINGS).cued for x in ("あれ頼む", "Encore!", "Go on")] == [
        False,
        False,
        True,
    ]


@given(st.lists(st.text(max_size=4) | st.sampled_from(["続き", "ｻｯｷ", " back ", "㍿", "ー"])))
def test_hits_are_ordered_spans_of_any_text(parts):
    text, position = "".join(parts), 0
    for hit in check(text, SETTINGS, ANCHOR, MOTIFS).hits:
        assert position <= hit.start < hit.end <= len(text)
        position = hit.end


@pytest.mark.parametrize("unit", ["a", "話", "続き猫", "猫の続き、", "cat back "])
def test_a_long_repetition_gets_the_verdict_of_a_short_one(unit):
    verdicts = [check(unit * times, SETTINGS, ANCHOR, MOTIFS).cued for times in (4, 2000)]
    assert verdicts[0] == verdicts[1]
