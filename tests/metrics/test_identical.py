"""Nothing is called identical, or a repeat, while any logged part of the GM's answer differs."""

import pytest

from hakotui.analysis.comparison import Comparison
from hakotui.analysis.effects import Effects
from hakotui.analysis.repeats import REPEATS_EARLIER_RUN, mark_repeats
from hakotui.report.comparison import comparison_document, comparison_json
from hakotui.report.plain import as_text
from tests.builders import assessed, sessions, write_run

ANSWERS = [
    ("stall_score", 0.1, 0.25),
    ("action_intents", ["SAY"], ["SAY", "GET"]),
    ("fact_cards", [], ["FACT: 雨"]),
    ("guidance_cards", ["一"], ["二"]),
    ("repaired_output", "一", "二"),
    ("resolved_target", None, "やかん"),
]
ONLY_IN_RECORDS = [("repair_notes", None, "cut"), ("guidance_level", 1, 2)]


def two_runs(folder, old, new):
    return [
        assessed(write_run(folder / name, sessions(2, **fields)))
        for name, fields in (("a", old), ("b", new))
    ]


@pytest.mark.parametrize(("name", "old", "new"), ANSWERS + ONLY_IN_RECORDS)
def test_compare_names_the_field_that_differs(tmp_path, name, old, new):
    comparison = Comparison(*two_runs(tmp_path, {name: old}, {name: new}))
    result = comparison_json(comparison)
    assert (result["identical_turns"], result["differing_fields"]) == (0, {name: 6})
    assert f"Turns differ in {name} (6)." in as_text(comparison_document(comparison))


def test_a_field_that_one_run_never_logged_is_no_difference(tmp_path):
    logged = {"stall_score": 0.1, "resolved_target": "やかん", "guidance_level": 1}
    assert Comparison(*two_runs(tmp_path, {}, logged)).is_identical


@pytest.mark.parametrize(("name", "old", "new"), [*ANSWERS, ("stall_score", 0.1, 0.1)])
def test_a_run_or_a_condition_repeats_another_only_with_the_same_answers(tmp_path, name, old, new):
    runs = mark_repeats(two_runs(tmp_path, {name: old}, {name: new}))
    codes = [finding.code for run in runs for finding in run.findings]
    records = sessions(2, condition="C", **{name: old}) + sessions(2, **{name: new})
    pair = Effects(assessed(write_run(tmp_path / "both", records)).scopes).pairs["C", "D"]
    assert (REPEATS_EARLIER_RUN in codes, pair.identical) == (old == new, old == new)
