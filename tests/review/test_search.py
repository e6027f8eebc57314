from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.issues import issues_first
from hakotui.analysis.query import parse_query
from hakotui.base.errors import InputError
from tests.builders import assessed, gave_up, retried, turn, write_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    records = [
        turn(0, parsed_speech="ガラスのコップ Cup: 12"),
        retried(1, raw_speech="*皿を取る*", guidance_cards=["Hint: [皿] does not exist."]),
        gave_up(2, scenario="garden"),
        turn(3, condition="C", format_break_type="TAIL"),
    ]
    return assessed(write_run(tmp_path_factory.mktemp("run"), records)).run


def found(run, text):
    query = parse_query(text)
    return [row.number for row in run.rows if query.matches(run, row)]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("がらす", [0]),
        ("ｶﾞﾗｽ　ＣＵＰ", [0]),
        ('"cup: 12"', [0]),
        ("皿", [1]),
        ("scenario:garden speaker:ミオ is:give_up", [2]),
        ("ｉｓ：retry -is:giveup", [1]),
        ("reason:missing", [1]),
        ("condition:c turn:3", [3]),
        ("お茶 -scenario:garden", [1, 3]),
    ],
)
def test_search(run, text, numbers):
    assert found(run, text) == numbers


@pytest.mark.parametrize(("text", "said"), [("is:sad", "give_up"), ("scenery:x", "scenario:")])
def test_an_unknown_filter_names_the_known_ones(text, said):
    with pytest.raises(InputError, match=said):
        parse_query(text)


TERMS = st.sampled_from(["is:retry", "speaker:みお", "お茶", "seed:0", "皿"])


@given(terms=st.lists(TERMS, min_size=1, max_size=4), noise=st.text(':"- is\\(あ', max_size=12))
def test_terms_narrow_and_a_minus_gives_the_rest(run, terms, noise):
    assert set(found(run, " ".join(terms))) == set.intersection(
        *(set(found(run, t)) for t in terms)
    )
    assert sorted(found(run, terms[0]) + found(run, f"-{terms[0]}")) == [0, 1, 2, 3]
    with suppress(InputError):
        assert set(found(run, f"{terms[0]} {noise}")) <= set(found(run, terms[0]))


def test_issues_are_ordered_by_kind(run):
    assert [row.number for row in issues_first(run.rows)] == [3, 2, 1]
