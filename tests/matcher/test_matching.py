import pytest

from hakotui.config.settings import Settings
from hakotui.matcher.evaluation import Evaluation
from hakotui.matcher.matching import Matcher
from hakotui.matcher.queries import read_labelled
from tests.matcher.helpers import CASES, match

WORLD = (
    *("急須", "座布団", "電気ケトル", "色鉛筆", "ボウル", "箸", "チョコレート", "マッチ箱", "筆箱"),
    *("デジタルカメラ", "赤い傘", "玄関の鍵", "ジュース", "鞄", "brass_lantern", "locker"),
)


@pytest.mark.parametrize(
    ("query", "name", "method"),
    [
        ("急須", "急須", "exact"),
        ("ﾁｮｺﾚｲﾄ", "チョコレート", "spelling"),
        ("Brass-Lanterns", "brass_lantern", "spelling"),
        ("ざぶとん", "座布団", "reading"),
        ("いろえんぴつ", "色鉛筆", "spelling"),
        ("座布団から立ち上がり、棚の急須", "急須", "head"),
        ("急須を手に取る", "急須", "head"),
        ("座布団三枚", "座布団", "head"),
        ("takes the dusty lantern from the locker", "brass_lantern", "short"),
        ("ケトル", "電気ケトル", "short"),
        ("濡れた傘", "赤い傘", "short"),
        ("チョコ", "チョコレート", "clipping"),
        ("デジカメ", "デジタルカメラ", "clipping"),
        ("マッチ", "マッチ箱", "form"),
        ("brass lantren", "brass_lantern", "typo"),
        ("チョコレーチ", "チョコレート", "typo"),
        ("バッグ", "鞄", "synonym"),
        ("りんごジュース", "ジュース", "kind"),
    ],
)
def test_each_rule_names_itself(query, name, method):
    (candidate,) = match(query, WORLD).candidates
    assert (candidate.name, candidate.method) == (name, method)
    assert candidate.reason


@pytest.mark.parametrize(
    "query",
    [
        *("布団", "電気", "筆", "ボール", "橋", "青い傘", "倉庫の鍵", "鉛筆削り", "急須置き"),
        *("locket", "docker", "iron lantern", "paper lantern", "", "   ", "、", "ー"),
    ],
)
def test_look_alikes_get_nothing(query):
    assert match(query, WORLD).candidates == ()


def test_an_object_that_is_only_mentioned_is_no_candidate():
    result = match("鞄から羊羹", WORLD)
    assert (result.candidates, result.mentioned) == ((), ("鞄",))


def test_aliases_count_inside_a_clause_too():
    aliases = [("手提げ灯", "brass_lantern")]
    (candidate,) = match("棚から手提げ灯", WORLD, aliases=aliases).candidates
    assert (candidate.name, candidate.method) == ("brass_lantern", "alias")


def test_a_short_form_lists_all_that_fit_unless_a_description_decides():
    world = ("red_scarf", "blue_scarf")
    assert {each.name for each in match("scarf", world).candidates} == set(world)
    assert [each.name for each in match("the blue fluffy scarf", world).candidates] == [world[1]]


def test_the_threshold_drops_the_less_sure():
    assert match("ケトル", WORLD, threshold=0.9).candidates == ()
    assert match("きゅうす", WORLD, threshold=0.9).best == "急須"


def test_the_baseline_is_the_plain_ratio():
    candidates = match("abcd", ("abcx", "abcd", "wxyz"), "baseline").candidates
    assert [(each.name, each.score, each.method) for each in candidates] == [
        ("abcd", 1.0, "fuzzy"),
        ("abcx", 0.75, "fuzzy"),
    ]


def test_only_the_end_of_a_very_long_phrase_is_read():
    assert match("歩いて、" * 50_000 + "急須", WORLD).best == "急須"


def _assert_meets_the_goal(path):
    cases = read_labelled(path, None)
    evaluation = Evaluation(cases, Matcher(Settings(), "test"), ["default"], [0.7])
    lexical = [case for case in cases if case.kind not in ("synonym", "language")]
    assert evaluation.score("default", 0.7, lexical).recall >= 0.95
    assert evaluation.grid["default"][0].fp_rate <= 0.02


def test_the_cases_that_the_rules_were_fitted_to():
    _assert_meets_the_goal(CASES / "tuning.jsonl")


def test_reference_cases(shared):
    _assert_meets_the_goal(shared / "cases/matcher.jsonl")
