from dataclasses import replace
from pathlib import Path

import pytest

from hakotui.analysis.flags import evidence, flag_names, flags_for
from hakotui.analysis.flags.rules import rule_lines
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.analysis.query import kinds, needles
from hakotui.analysis.search import BlindSpot, RunSearch
from hakotui.base.errors import InputError
from hakotui.config.flags import BUILT_IN_NAMES
from hakotui.config.loading import config_files, load_settings
from hakotui.config.settings import Settings
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import Exempt
from hakotui.runs.reader import RunReader
from tests.builders import TINY_RUNS, append_turns, assessed, turn, write_run

EXAMPLE = Path(__file__).parents[2] / "examples/two_sisters.toml"
ADDRESS = "[flags.address]\nquery = 'speech:/姉様|姉上/'\namong = 'speaker:みお'\n"


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text):
        (tmp_path / "hakotui.toml").write_text(text)
        settings = replace(load_settings(), thresholds=TINY_RUNS.thresholds)
        flags_for(settings)
        return settings

    return load


def spoken(*speeches):
    return [turn(number, parsed_speech=speech) for number, speech in enumerate(speeches)]


def answers(run, flag):
    return [run.answer(row, flag) for row in run.rows]


def test_a_rule_is_a_filter_a_mark_and_a_rate(configured, tmp_path):
    records = spoken("ねえ姉様。", "姉様。", "うん。", "はい。")
    assessment = assessed(write_run(tmp_path / "run", records), configured(ADDRESS))
    run, figure = assessment.run, assessment.scopes.gated["address_rate"]
    assert answers(run, "address") == [True, Exempt.TURN, False, Exempt.TURN]
    assert (figure.numerator, figure.denominator) == (1, 2)
    assert RunSearch.start(run, "is:address").query.matching(run, run.rows) == [run.rows[0]]
    (why,) = evidence(run, run.rows[0], run.turn(run.rows[0]))
    assert (str(why.sentence), why.spans) == ("has 姉様", [(2, 4)])


def test_without_among_a_rule_is_of_all_turns(configured, tmp_path):
    settings = configured("[flags.x]\nquery = 'speaker:みお thought:のど'")
    run = assessed(write_run(tmp_path / "run", spoken("うん。", "はい。")), settings).run
    assert answers(run, "x") == [True, False]
    assert evidence(run, run.rows[0], run.turn(run.rows[0]))[0].quotes == ("のど",)


def test_a_rule_follows_a_live_run(configured, tmp_path):
    settings, records = configured(ADDRESS), spoken("うん。", "はい。", "姉上。")
    folder = append_turns(tmp_path / "run", records[:2])
    reader = RunReader(RunLocation(folder), settings, {}, flags_for(settings))
    list(reader.refresh())
    append_turns(folder, records[2:])
    list(reader.refresh())
    assert answers(reader.run, "address") == [False, Exempt.TURN, True]


def test_a_rule_may_name_a_later_one_and_shows_its_evidence(configured, tmp_path):
    settings = configured(f"[flags.any]\nquery = 'is:address OR is:cut'\n{ADDRESS}")
    run = assessed(write_run(tmp_path / "run", spoken("姉様。", "姉様。", "それで")), settings).run
    assert answers(run, "any") == [True, False, True]
    assert [each.spans for each in evidence(run, run.rows[0], run.turn(run.rows[0]))] == [
        [(0, 2)]
    ] * 2


def test_a_rule_that_runs_out_of_time_is_unknown_and_says_so(configured, tmp_path, monkeypatch):
    monkeypatch.setattr(needles, "_LONGEST_SECONDS", 0.02)
    settings = configured("[flags.slow]\nquery = 'speech:/(a|aa)+$/'")
    assessment = assessed(write_run(tmp_path / "run", spoken(*["a" * 80 + "!"] * 5)), settings)
    assert answers(assessment.run, "slow") == [None] * 5
    (finding,) = (each for each in assessment.findings if each.code == "rule_timed_out")
    assert (finding.count, str(finding.details[0])[:10]) == (5, "flags.slow")
    assert RunSearch.start(assessment.run, "is:slow").blind_spots() == [BlindSpot.UNKNOWN_FLAG]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[flags.x]\namong = 'a'", "flags.x: needs a query"),
        ("[flags.x]\nquery = 'a'\nquestion = 'b'", "not both"),
        ("[flags.x]\nquery = 'a'\ncontext = 2", "for a question"),
        ("[flags.x]\nqeury = 'a'", "did you mean flags.x.query"),
        ("[flags]\nx = 'a'", "flags.x: Input should be a table"),
        ("[flags.Give-Up]\nquery = 'a'", "built in"),
        ("[flags.'a b']\nquery = 'a'", "a name is"),
        ("[flags.a_b]\nquery = 'a'\n[flags.ab]\nquery = 'a'", "cannot tell"),
        ("[flags.x]\nquery = '(a'", "flags.x.query: .* not closed"),
        ("[flags.x]\nquestion = 'a'\namong = 'who:a'", "flags.x.among: who:"),
        ("[flags.x]\nquery = 'is:y'\n[flags.y]\nquery = 'a'\namong = 'is:x'", "circle: x → y → x"),
        ("[flags.x]\nquery = 'tag:a'", "tags or notes"),
        ("[flags.x]\nquery = 'a'\namong = 'is:note'", "tags or notes"),
        ("[flags.x]\nquery = 'a model:b'", "every run and model"),
        ("[flags.x]\nquery = 'is:y'\n[flags.y]\nquestion = 'a'", "cannot use is:y"),
    ],
)
def test_a_wrong_table_is_refused(configured, text, cause):
    with pytest.raises(InputError, match=cause):
        configured(text)


def test_no_built_in_name_can_be_taken():
    rates = [name.removesuffix("_rate") for name in BUILT_IN if name.endswith("_rate")]
    assert {*kinds(flag_names(Settings())), *rates} <= set(BUILT_IN_NAMES)


def test_a_project_s_flag_replaces_the_user_s_whole(configured):
    config_files()[0].parent.mkdir(parents=True, exist_ok=True)
    config_files()[0].write_text(f"{ADDRESS}[flags.mine]\nquery = 'a'")
    flags = configured("[flags.address]\nquery = 'b'").flags
    assert (list(flags), flags["address"].among) == (["address", "mine"], None)


@pytest.mark.parametrize(
    ("text", "query", "among"),
    [
        ("speaker:やな speech:/姉様\\b/", "speech:/姉様\\b/", "speaker:やな"),
        ('don\'t OR "a b" turn>1', '("don\'t" OR "a b")', "turn>1"),
        ("speaker:やな", "speaker:やな", None),
    ],
)
def test_a_search_becomes_lines_that_the_config_takes(configured, text, query, among):
    table = configured(rule_lines("呼び方", text, Settings())).flags["呼び方"]
    assert (table.query, table.among) == (query, among)


@pytest.mark.parametrize(("name", "text"), [("leak", "a"), ("x", "tag:a"), ("x", " "), ("", "a")])
def test_no_lines_are_offered_that_the_config_would_refuse(name, text):
    with pytest.raises(InputError):
        rule_lines(name, text, Settings())


@pytest.mark.parametrize(
    ("speaker", "speech", "flags"),
    [
        ("やな", "「姉様、見て！」", {"elder_address"}),
        ("やな", "「あゆ、それ面白いですね！」", {"elder_polite"}),
        ("やな", "「ますます楽しみだね！」", set()),
        ("あゆ", "「姉様、それは違います。」", set()),
        ("あゆ", "「お姉ちゃん、違うじゃん」", {"younger_address", "younger_casual"}),
        ("あゆ", "「ｱｼｽﾀﾝﾄとして答えます。」", {"assistant_talk"}),
    ],
)
def test_the_example(configured, tmp_path, speaker, speech, flags):
    records = [turn(speaker=speaker, parsed_speech=speech)]
    run = assessed(write_run(tmp_path / "run", records), configured(EXAMPLE.read_text())).run
    assert set(run.flags_of(run.rows[0])) == (flags and flags | {"off_voice"})
