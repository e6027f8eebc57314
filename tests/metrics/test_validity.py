"""Whether an experiment can show anything: repeats, simulation and too few sessions."""

from hakotui.analysis.repeats import mark_repeats
from hakotui.config.settings import Settings
from tests.builders import assessed, sessions, write_csv, write_json, write_run


def finding(assessment, code):
    return next((each for each in assessment.findings if each.code == code), None)


def test_identical_conditions_count_once(tmp_path):
    records = [*sessions(8, condition="C"), *sessions(8), *sessions(8, "雨", condition="A")]
    run = assessed(write_run(tmp_path, records), Settings())
    identical = finding(run, "identical_conditions")
    assert (run.identical_groups, identical.count) == ([("C", "D")], 8)
    assert str(identical.details[0]).startswith("C and D: identical in 8 of 8 sessions")
    assert "previews" not in str(identical.message)
    assert finding(run, "too_few_sessions").count == 8
    assert str(run.scope_text) == "48 of 72 turns gated (C+D), 8 of 16 sessions distinct"
    assert "little evidence" in str(run.verdict_text)


def test_identity_on_previews_is_said(tmp_path):
    records = [*sessions(2, "長" * 47, condition="C"), *sessions(2, "長" * 47)]
    for record in records:
        record["parsed_speech"] = record["parsed_speech"][:50]
    assert "previews" in str(
        finding(assessed(write_csv(tmp_path, records)), "identical_conditions").message
    )


def test_fifteen_distinct_sessions_are_enough(tmp_path):
    run = assessed(
        write_run(tmp_path, [*sessions(8, "雨", condition="C"), *sessions(7)]), Settings()
    )
    assert (run.findings, run.doubts, run.too_little_evidence) == ([], [], False)


def test_a_simulated_model_is_too_little_evidence(tmp_path):
    write_run(tmp_path, sessions(15))
    results = {"model": "simulation", "conditions": {"D": {"stats": {}}}}
    write_json(tmp_path / "results.json", results)
    run = assessed(tmp_path, Settings())
    assert (run.verdict, *map(str, run.doubts)) == ("undetermined", "the model is simulated")


def test_only_the_later_of_two_equal_runs_is_a_repeat(tmp_path):
    played = {"3": sessions(2), "1": sessions(3), "2": sessions(3, "雨"), "4": sessions(4)}
    runs = [
        assessed(write_run(tmp_path / f"gm_2x2_x_2026010{day}_000000", records))
        for day, records in played.items()
    ]
    marked = mark_repeats(runs)
    assert marked[1:] == runs[1:]
    (detail,) = finding(marked[0], "repeats_earlier_run").details
    assert str(detail) == f"repeats {runs[1].run.name}"
    assert finding(runs[0], "repeats_earlier_run") is None
    assert mark_repeats(runs)[0] is marked[0]


def test_the_real_runs(real_run):
    first, again, four = mark_repeats(
        [assessed(real_run(name)) for name in ("gate3_test", "gate3_retest", "gm015_retry")]
    )
    assert finding(again, "repeats_earlier_run") and not finding(first, "repeats_earlier_run")
    assert ("C", "D") in four.identical_groups
