from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.query import needles, parse_query
from hakotui.analysis.query.syntax import parse, spelled
from hakotui.analysis.query.terms import KEYS
from hakotui.analysis.saved_searches import SavedSearches
from hakotui.analysis.search import excerpts
from hakotui.base.errors import InputError
from hakotui.base.storage import append_records, data_folder
from hakotui.labelling.notes import Notes
from hakotui.runs.outcome import Exempt
from tests.builders import assessed, turn, write_run

EXEMPT = Exempt.TURN


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    records = [
        turn(0, parsed_speech="*皿を取る* 姉様、どうぞ（笑）", action_intents=["GET"]),
        turn(1, parsed_speech="皿です。", parsed_thought="姉様は？", retry_steps=1),
        turn(2, parsed_speech="(笑って) 「Tea or cake」", retry_steps=2, fact_cards=["皿はない"]),
        turn(3, parsed_speech="姉上ですね", retry_steps=..., action_intents=["SAY"]),
        turn(4, condition="A", parsed_speech="a/b <|end|>"),
    ]
    return assessed(write_run(tmp_path_factory.mktemp("run"), records)).run


def found(run, text):
    return [row.number for row in parse_query(text).matching(run, run.rows)]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (
            [
                "どうぞ OR 姉上",
                "どうぞ or 姉上",
                "どうぞ　ＯＲ　姉上",
                "どうぞ|姉上",
                "どうぞ ｜ 姉上",
            ],
            [0, 3],
        ),
        (["/どうぞ|姉上/", "／どうぞ|姉上／", "（どうぞ　OR　姉上）", "(どうぞ)||(姉上)"], [0, 3]),
        (["speech:(姉様 OR 姉上)", "speech:姉様|姉上", "ｓｐｅｅｃｈ：/姉[様上]/"], [0, 3]),
        (["皿 AND 姉様", "皿 and 姉様", "皿 && 姉様", "(皿 姉様)"], [0, 1]),
        (["speaker:そら 姉様 OR 姉上", "speaker:そら (姉様 OR 姉上)"], [1, 3]),
        (["(speaker:みお 姉様) OR (speaker:そら 姉上)"], [0, 3]),
        (["-(皿 OR 姉上)", "NOT(皿 OR 姉上)", "NOT 皿 -姉上", "condition:a ーis:retry"], [4]),
        (["thought:姉様", "speech:/です。$/", "/^皿です/", "retry_steps:1", "retry_steps=1"], [1]),
        (["action:皿", "intent:get", "（笑）", "どうぞ(笑)", '"(笑)"'], [0]),
        (["action:笑", "card:皿", '"tea or"', "“tea or”", "/TEA\\s/"], [2]),
        (["retry_steps>1", "retry_steps > 1", "retry_steps＞１", "retry_steps:>=2"], [2]),
        (["turn≧3", "latency_ms>1,002.5", "turn:(3 OR 4)"], [3, 4]),
        (["a/b", "/a\\/b/", "/a[/]b/", '"<|end|>"'], [4]),
        (["length<6"], [1, 3]),
    ],
)
def test_ways_to_type_one_query(run, texts, numbers):
    assert {text: found(run, text) for text in texts} == dict.fromkeys(texts, numbers)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(a OR b", "not closed"),
        ("a)", "closes no"),
        ('"a b', "not closed"),
        ("/a", "regular expression"),
        ("/usr/bin", "regular expression"),
        ("/(/", "no regular expression"),
        ("/a｜b/", "for a choice"),
        ("/((a{999}){999}){999}/", "too many repeats"),
        ("a OR", "missing beside OR"),
        ("or", "missing beside or"),
        ("AND a", "missing beside AND"),
        ("a - b", "in quotes"),
        ("()", "nothing between"),
        ("speaker: やな", "needs a value"),
        ("speaker=やな", "speaker:VALUE"),
        ("retries>1", "retry_steps"),
        ("retry_steps>", "one number"),
        ("turn:1-3", "one number"),
        ("a b OR c d", "two ways"),
        ("a AND b OR c", "two ways"),
        ("speaker:x a OR speaker:y b", "two ways"),
        ("(" * 2000, "too deeply"),
    ],
)
def test_what_cannot_be_understood_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_query(text)


PIECES = [*'()"/|- \\あ（）＂“>1', "OR", "and", "speech:", "turn", "is:retry", "ー"]


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=9))
def test_any_text_is_refused_or_can_be_written_back(run, pieces):
    text = "".join(pieces)
    with suppress(InputError):
        parse_query(text).answers(run, run.rows)
        nodes = parse(text, KEYS)
        try:
            again = parse(" ".join(map(spelled, nodes)), KEYS)
            assert again == nodes or "＂" in text  # which is written as the " that it folds to
        except InputError as error:
            pytest.fail(str(error))


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("retry_steps>1", [False, False, True, None, EXEMPT]),
        ("-retry_steps>1", [True, True, False, None, True]),
        ("speaker:みお 姉様", [True, EXEMPT, False, EXEMPT, False]),
        ("intent:get", [True, None, None, False, EXEMPT]),
        # Were turn 1 a no and turn 3 a yes, a log without the field would have a rate.
        ("intent:get どうぞ", [True, None, None, False, EXEMPT]),
        ("retry_steps>1 OR retry_steps<1", [True, False, True, None, EXEMPT]),
    ],
)
def test_answers(run, text, answers):
    assert parse_query(text).answers(run, run.rows) == answers


def test_a_scope_can_count_as_any_other_condition(run):
    answers = parse_query("speaker:みお 姉様").answers(run, run.rows, scoped=False)
    assert answers == [True, False, False, False, False]


def test_a_preview_is_searched_but_is_no_answer(tmp_path):
    preview = "姉様、" + "あ" * 45 + "です"
    header = "condition,scenario,seed,session_id,turn_number,speaker,allowed,parsed_speech"
    (tmp_path / "examples_index.csv").write_text(f"{header}\nD,s,0,e_D_s_0,0,みお,True,{preview}\n")
    run = assessed(tmp_path).run
    for text in ("姉様", "speech:/^姉様/", "speech:姉上", "-姉上", "length>1"):
        assert parse_query(text).answers(run, run.rows) == [None]
    assert found(run, "姉様") == found(run, "speech:/^姉様/") == [0]
    assert found(run, "speech:/です$/") == []


def test_a_slow_pattern_is_an_error_and_never_a_no(tmp_path, monkeypatch):
    monkeypatch.setattr(needles, "_LONGEST_SECONDS", 0.05)
    run = assessed(write_run(tmp_path, [turn(parsed_speech="a" * 80 + "!")])).run
    for text in ("/(a|aa)+$/", "-speech:/(a|aa)+$/"):
        with pytest.raises(InputError, match="too long"):
            found(run, text)


def test_notes_and_tags_are_searched_as_they_are_now(run):
    queries = [parse_query(text) for text in ("あやしい", "note:/^アヤ/", "tag:ooc", "is:tag")]
    assert [query.matching(run, run.rows) for query in queries] == [[]] * 4
    notes, row = Notes(run.location), run.rows[2]
    notes.set(row, "アヤシイ口調")
    notes.set_tag(row, "OOC")
    assert [query.matching(run, run.rows) for query in queries] == [[row]] * 4
    assert found(run, "tag:oo") == found(run, "speech:あやしい") == []
    assert excerpts(run.turn(row), queries[0], notes.of(row)) == [
        ("note", "アヤシイ口調", [(0, 4)])
    ]


def test_only_what_was_asked_for_is_highlighted():
    query = parse_query("action:皿 thought:姉様 speech:/どう./ -取る")
    assert query.spans("*皿を取る* 皿と姉様、どうぞ", "speech") == [(1, 2), (12, 15)]
    assert query.spans("姉様、どうぞ", "thought") == [(0, 2)]


def test_a_saved_search_stays_one_condition(run):
    saved = SavedSearches()
    saved.save("sister", "姉様 OR 姉上")
    saved.save("both", "皿 姉様")
    assert found(run, saved.expand("saved:sister is:retry")) == [1]
    assert found(run, saved.expand("-saved:both")) == [2, 3, 4]
    assert saved.expand('/saved:x/ "saved:x"') == '/saved:x/ "saved:x"'


@pytest.mark.parametrize(
    ("stored", "numbers"),
    [("tea or", [2]), ("(笑)", [0]), ("<|end|>", [4]), ("/b", [4]), ('"tea or', [2]), ("a>1", [])],
)
def test_a_search_saved_before_there_were_operators_keeps_its_meaning(run, stored, numbers):
    append_records(data_folder() / "searches.jsonl", {"format": 1, "name": "old", "query": stored})
    assert found(run, SavedSearches().expand("saved:old")) == numbers
