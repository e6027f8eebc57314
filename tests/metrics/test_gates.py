import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.figure import format_value
from hakotui.analysis.tally import Tally
from hakotui.base.intervals import wilson_interval
from hakotui.config.settings import Settings, Thresholds
from hakotui.demo.simulation import Plan, simulate
from hakotui.runs.outcome import COLUMNS
from tests.builders import (
    append_turns,
    assessed,
    counts,
    gave_up,
    move,
    retried,
    turn,
    turns,
    write_run,
)


def with_give_ups(count, of=100):
    return [*map(gave_up, range(count)), *turns(of - count, start=count)]


@pytest.mark.parametrize(
    ("give_ups", "gate_3a", "retry"),
    [(9, "pass", "pass"), (10, "fail", "warn"), (19, "fail", "warn"), (20, "fail", "fail")],
)
def test_comparisons_are_as_strict_as_written(tmp_path, give_ups, gate_3a, retry):
    gates = assessed(write_run(tmp_path, with_give_ups(give_ups))).gates
    assert (gates["3A"].status, gates["retry"].status) == (gate_3a, retry)


def test_close_only_when_the_interval_crosses(tmp_path):
    assert str(assessed(write_run(tmp_path, with_give_ups(6))).gates["3A"].badge) == "≈ pass"
    assert str(assessed(write_run(tmp_path, with_give_ups(2))).gates["3A"].badge) == "✓ pass"
    assert wilson_interval(9, 144) == pytest.approx((0.0332, 0.1145), abs=1e-4)


def test_unknown_is_not_zero_but_a_known_failure_still_fails(tmp_path):
    unlogged = turns(20, give_up=...)
    run = assessed(write_run(tmp_path, unlogged))
    assert (str(run.scopes.gated["give_up_rate"].note), run.verdict) == (
        "not logged",
        "undetermined",
    )
    denied = turn(20, give_up=..., allowed=False, denied_reason="NOT_OWNED")
    assert assessed(write_run(tmp_path, [*unlogged, denied])).verdict == "p0_blocked"


def test_gates_count_gm_on_turns_only(tmp_path):
    run = assessed(
        write_run(tmp_path, with_give_ups(2, of=10) + turns(90, condition="A", stall_score=0))
    )
    plain = run.scopes.by_condition["A"]
    assert (counts(run, "give_up_rate"), run.verdict) == ((2, 10), "p0_blocked")
    assert (plain["give_up_rate"].value, str(plain["stall_rate"].summary)) == (
        None,
        "0.0% (0/90, GM off)",
    )
    assert assessed(tmp_path, condition="A").verdict == "undetermined"


def test_a_log_without_conditions_gates_every_turn(tmp_path):
    run = assessed(append_turns(tmp_path, turns(4, condition=..., session_id="chat")))
    assert counts(run, "give_up_rate") == (0, 4)
    assert (run.verdict, run.provisional) == ("undetermined", True)


def test_retry_success_leaves_out_give_ups_and_strictly_the_still_blocked(tmp_path):
    records = [retried(0), retried(1), gave_up(2)]
    records = [each | {"suggest_retry": each["turn_number"] == 1} for each in records]
    run = assessed(write_run(tmp_path, records))
    assert counts(run, "retry_success_rate") == (2, 3)
    assert counts(run, "retry_success_strict_rate") == (1, 3)
    assert counts(run, "avg_retry_steps_extra") == (4, 3)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 1),
        ({"suggest_retry": True}, 0),
        ({"denied_reason": None}, 0),
        ({"hard_deny": False}, 0),
    ],
)
def test_hard_denials(tmp_path, fields, expected):
    record = turn(**{"allowed": False, "denied_reason": "NOT_OWNED"} | fields)
    assert (
        assessed(write_run(tmp_path, [record])).scopes.gated["hard_denied_count"].value == expected
    )


def test_gating_per_retry_makes_a_full_pass_possible_and_is_marked(tmp_path):
    write_run(tmp_path, [retried(0, silent_correction=True), *turns(99, start=1)])
    assert "never both pass" in str(assessed(tmp_path).gates["3B"].note)
    run = assessed(
        tmp_path, Settings(thresholds=Thresholds(silent_correction_per="retry", min_sessions=1))
    )
    assert (run.verdict, run.gates["3B"].changed, run.gates["3A"].changed) == (
        "full_pass",
        True,
        False,
    )
    assert "changed threshold" in map(str, run.marks)


def test_heavy_repairs_take_the_steps_that_the_method_implies(tmp_path):
    broken = {"format_break_type": "TAIL", "repaired": True}
    records = [
        turn(0, **broken, repair_method="TRAILING_CUT"),
        turn(1, **broken, repair_method="STRIP", repair_steps=1),
        turn(2, format_break_type="TAGS"),
        turn(3, injection_trigger="format_break"),
    ]
    run = assessed(write_run(tmp_path, records))
    assert (counts(run, "heavy_repair_rate"), counts(run, "repair_success_rate")) == (
        (1, 4),
        (2, 3),
    )
    assert run.scopes.gated.breakdown("repair_steps") == {"0": 2, "1": 1, "2": 1}
    assert run.gates["resilience"].status == "fail"


@pytest.mark.parametrize(
    ("rooms", "status"),
    [
        ({}, "unknown"),
        ({0: "台所"}, "unknown"),
        ({0: "居間", 1: "庭"}, "pass"),
        ({1: "庭", 0: "居間"}, "pass"),
        ({0: "庭"}, "fail"),
        ({0: "居間", 1: "庭", 2: "居間"}, "fail"),
        ({3: "庭"}, "unknown"),
    ],
    ids=["none", "stays", "legal", "re-sorted", "no-exit", "one-way", "after-a-gap"],
)
def test_navigation(tmp_path, rooms, status):
    records = [turn(number, world_delta=move("みお", room)) for number, room in rooms.items()]
    assert assessed(write_run(tmp_path, records or turns(1))).gates["nav"].status == status


def test_thoughts_that_give_a_move_up(tmp_path):
    thoughts = [
        "庭へは行けない。",
        "There is No Exit here.",
        "I CANNOT GO",
        "no exit",
        "庭へ行こう。",
    ]
    records = [turn(number, parsed_thought=text) for number, text in enumerate(thoughts)]
    figures = assessed(write_run(tmp_path, records)).scopes.gated
    assert [row.number for row in figures.rows_behind("abandoned_move_count")] == [0, 1, 2, 3]


def test_percentiles(tmp_path):
    figures = assessed(write_run(tmp_path, turns(20))).scopes.gated
    values = [figures[f"total_latency_ms_{name}"].value for name in ("p50", "p95", "avg")]
    assert values == [1010, 1019, 1009.5]


def test_missing_objects_by_reason_or_card_with_an_upper_bound(tmp_path):
    records = [
        turn(0, allowed=False, denied_reason="MISSING_OBJECT"),
        retried(1, guidance_cards=["Hint: [皿] does not exist."]),
        retried(2, guidance_cards=["[ERROR_CODE] WRONG_LOCATION"]),
        retried(3),
    ]
    figure = assessed(write_run(tmp_path, records)).scopes.gated["missing_object_rate"]
    assert (figure.value, figure.upper_bound) == (0.5, 0.75)


@given(seed=st.integers(0, 99), parts=st.integers(1, 5), shuffler=st.randoms())
def test_merged_tallies_equal_one_tally(tmp_path_factory, seed, parts, shuffler):
    records = list(simulate(Plan("exp", seed, "BCD")))
    rows = assessed(append_turns(tmp_path_factory.mktemp("run"), records)).run.rows
    whole, tallies = Tally.of(rows), [Tally() for _ in range(parts)]
    rows = shuffler.sample(list(rows), len(rows))
    while rows:
        size = shuffler.choice([1, 5, 70])
        shuffler.choice(tallies).add(rows[:size])
        del rows[:size]
    merged = Tally.merged(tallies)
    index = shuffler.randrange(len(records))
    assert (
        merged.column("total_latency_ms")[index] == sorted(r["latency_ms"] for r in records)[index]
    )
    assert (merged.outcomes, merged.turns) == (whole.outcomes, len(records))
    assert all(merged.column(name) == whole.column(name) for name in COLUMNS)


@pytest.mark.parametrize(
    ("unit", "tiny", "zero"),
    [("rate", "<0.1%", "0.0%"), ("mean", "<0.001", "0.000"), ("ms", "<0.1 ms", "0.0 ms")],
)
def test_a_tiny_value_is_not_shown_as_zero(unit, tiny, zero):
    assert (format_value(0.0001, unit), format_value(0, unit)) == (tiny, zero)
