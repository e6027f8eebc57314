"""An entry that is added at run time is a filter, a mark and a rate, whenever it is answered."""

from dataclasses import replace

import pytest

from hakotui.analysis.assessment import Assessment, assess
from hakotui.analysis.comparison import Comparison
from hakotui.analysis.effects import Effects
from hakotui.analysis.figure import Cause
from hakotui.analysis.flags import ask, evidence, flags_for
from hakotui.analysis.history import History
from hakotui.analysis.history_groups import pools_of
from hakotui.analysis.metric_kinds import CorrectedFlag
from hakotui.analysis.query import parse_query
from hakotui.analysis.running_tallies import RunningTallies
from hakotui.analysis.tally import Tally
from hakotui.base.errors import InputError
from hakotui.report.gate_data import run_json
from hakotui.runs.flags import Flag
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import Exempt
from hakotui.runs.reader import read_run
from hakotui.runs.turn import said
from tests.builders import TINY_RUNS, turn, write_run

WORD = "姉様"


def says_the_word(subject):
    return WORD in subject.speech if subject.turn.speaker == "みお" else Exempt.TURN


def where(run, row, whole):
    start = said(whole).speech.index(WORD)
    return "says it", [(start, start + len(WORD))]


ADDRESS = Flag("address", "Address", "Turns that say it.", lambda: says_the_word, where)
COSTLY = replace(ADDRESS, costly=True)


def played(slips, condition="D"):
    """Eight sessions, in which みお has turns 0 and 2, and says the word in the first `slips`."""
    return [
        turn(n, condition, seed=seed, parsed_speech=f"{seed}の{n}、{WORD * (n < 2 * slips)}。")
        for seed in range(8)
        for n in range(4)
    ]


def read(folder, *flags):
    entries = flags_for(TINY_RUNS) | {flag.name: flag for flag in flags}
    return read_run(RunLocation(folder), TINY_RUNS, {}, entries)


@pytest.fixture(params=["as it is read", "late"])
def judged(request, tmp_path):
    def judge(name, records):
        folder = write_run(tmp_path / name, records)
        if request.param == "as it is read":
            return assess(read(folder, ADDRESS), TINY_RUNS)
        run = read(folder)
        return assess(run.with_answers(ADDRESS, dict(ask(run, ADDRESS))), TINY_RUNS)

    return judge


def test_an_entry_is_a_filter_a_mark_and_a_rate(judged):
    assessment = judged("a", played(1))
    run, gated = assessment.run, assessment.scopes.gated
    query = parse_query("is:address", flags=run.flags)
    found = query.matching(run, run.rows)
    assert [row.number for row in found] == [0] * 8
    assert len(query.among(run, run.rows)) == 16
    assert evidence(run, found[0], run.turn(found[0])) == [("address", "says it", [(4, 6)], ())]
    figure = gated["address_rate"]
    assert (figure.counts, figure.blocks, figure.note) == ("8/16", 8, None)
    assert gated.rows_behind("address_rate") == found
    assert assessment.scopes.of_session(found[0].session)["address_rate"].counts == "1/2"
    assert run_json(assessment)["metrics"]["address_rate"]["numerator"] == 8


def test_its_rate_is_in_comparisons_effects_and_history(judged):
    before, after = judged("a", played(2)), judged("b", played(0))
    change = Comparison(before, after).metrics["address_rate"]
    assert (change.paired.delta, change.paired.direction) == (-1, "better")
    history = History([before, after])
    assert "address_rate" in history.metrics.rates
    assert list(history.points[1].step.moved) == ["address_rate"]
    (pool,) = pools_of([point.entry for point in history.points], "model")
    assert pool.figure("address_rate").counts == "16/32"
    effects = Effects(judged("c", played(0, "C") + played(1)).scopes)
    assert effects.pairs["C", "D"].differences["address_rate"].delta == 0.5


def test_late_answers_join_a_tallied_run_and_change_nothing_published(tmp_path, monkeypatch):
    run = read(write_run(tmp_path, played(1)))
    running = RunningTallies(run)
    running.catch_up()
    monkeypatch.setattr(Tally, "add", None)  # nothing may be tallied again

    def deliver(answers):
        running.follow(running.run.with_answers(COSTLY, answers))
        running.catch_up()
        return Assessment(running, TINY_RUNS)

    unasked = Assessment(running, TINY_RUNS)
    first = deliver({run.rows[0].key: True, run.rows[1].key: False})
    second = deliver({run.rows[4].key: True})
    figures = [each.scopes.gated["address_rate"] for each in (unasked, first, second)]
    assert [(each.counts, each.unlogged) for each in figures] == [("", 0), ("1/2", 30), ("2/3", 29)]
    assert figures[0].cause is Cause.NOT_ASKED
    assert [each.run.flags_of(run.rows[4]) for each in (first, second)] == [(), ("address",)]
    assert second.scopes.gated["give_up_rate"] == unasked.scopes.gated["give_up_rate"]
    assert Comparison(unasked, second).metrics["address_rate"].paired.delta is None


def test_late_answers_outlive_an_append_but_not_a_new_reading_or_a_new_entry(tmp_path):
    run = read(write_run(tmp_path, played(1)))
    row = run.rows[0]
    answered = run.with_answers(COSTLY, {row.key: True})
    assert run.with_answers_of(answered).flags_of(row) == ("address",)
    assert read(tmp_path).with_answers_of(answered).flags_of(row) == ()
    assert answered.with_answers(replace(COSTLY, meaning="Other."), {}).flags_of(row) == ()


def test_a_costly_flag_is_not_judged_until_it_is_asked(tmp_path):
    run = read(write_run(tmp_path, played(1)), replace(COSTLY, new_judge=None))
    assert "address_rate" not in assess(run, TINY_RUNS).scopes.metrics
    with pytest.raises(InputError):
        parse_query("is:address", flags=run.flags)


def test_a_flag_may_rest_on_the_answers_of_others(tmp_path):
    def judge(subject):
        return subject.answers["address"] is False

    polite = Flag("polite", "Polite", "", lambda: judge, where)
    run = read(write_run(tmp_path, played(1)), ADDRESS, polite)
    assert [row.number for row in run.rows if run.answer(row, "polite")] == [2] * 8
    assert dict(ask(run, polite)) == {row.key: run.answer(row, "polite") for row in run.rows}


def test_a_corrected_figure_stands_in_for_the_counts_which_are_never_paired(tmp_path):
    def halved(figure, scope):
        return replace(figure, value=figure.value / 2)

    flag = CorrectedFlag("address", "Address", "", ADDRESS.new_judge, where, correct=halved)
    run = assess(read(write_run(tmp_path, played(1)), flag), TINY_RUNS)
    change = Comparison(run, run).metrics["address_rate"]
    assert (change.after.value, change.paired.delta) == (0.25, None)
    (pool,) = pools_of([History([run]).points[0].entry], "model")
    assert pool.figure("address_rate").value is None
