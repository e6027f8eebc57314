import dataclasses

import pytest

from hakotui.analysis.assessment import assess
from hakotui.analysis.flags import flags_for
from hakotui.config.settings import Settings
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import COLUMNS, column
from hakotui.runs.prefix import FrozenPrefix
from hakotui.runs.reader import RunReader
from tests.builders import WORLD, append_turns, gave_up, move, turn, turns, write_json


def follow(folder):
    reader = RunReader(RunLocation(folder), Settings(), {}, flags_for(Settings()))

    def latest():
        list(reader.refresh())
        return reader.run

    return latest


def contents(run):
    return (
        list(run.rows),
        {session: list(rows) for session, rows in run.sessions.items()},
        run.in_reading_order(),
        [list(run.repeated), list(run.with_bad_values), run.skipped_numbers],
        [run.log.damage.count, run.log.damage.places, run.log.bad_values.count, run.log.unfinished],
        dict(run.worlds),
    )


def test_no_later_write_changes_a_published_run(tmp_path):
    latest = follow(append_turns(tmp_path, turns(10, start=1)))
    early = latest()
    before, judged = contents(early), assess(early, Settings())
    late = [gave_up(0), gave_up(5), turn(20, latency_ms=[]), turn(seed=1), {"no": "turn"}]
    append_turns(tmp_path, late)
    write_json(tmp_path / "artifacts/exp_D_tea_time_0/world_canonical.json", WORLD)
    with (tmp_path / "turns_log.jsonl").open("a") as log:
        log.write('{"half')
    later = latest()
    assert contents(early) == before
    assert all(was != now for was, now in zip(before, contents(later), strict=True))
    (session,) = early.sessions
    rate = judged.scopes.of_session(session)["give_up_rate"]
    assert (rate.numerator, rate.denominator) == (0, 10)


def test_a_run_that_has_grown_continues_with_the_same_rows(tmp_path):
    latest = follow(append_turns(tmp_path, turns(10)))
    early = latest()
    append_turns(tmp_path, turns(2, start=10))
    later = latest()
    assert later.continues(early)
    assert later.rows[:10] == list(early.rows)
    assert not early.continues(later)


def test_a_run_that_is_read_again_continues_nothing(tmp_path):
    latest = follow(append_turns(tmp_path, turns(2)))
    early = latest()
    (tmp_path / "turns_log.jsonl").unlink()
    append_turns(tmp_path, turns(3, seed=1))
    assert not latest().continues(early)


def test_a_run_and_its_rows_refuse_changes(tmp_path):
    run = follow(append_turns(tmp_path, turns(2)))()
    with pytest.raises(dataclasses.FrozenInstanceError):
        run.changed_at = 0
    with pytest.raises(AttributeError):
        run.rows[0].number = 5
    with pytest.raises(TypeError):
        run.sessions[run.rows[0].session] = []


@pytest.mark.parametrize("index", [0, -1, slice(-2, None), slice(1, 9), slice(None, None, -1)])
def test_a_prefix_reads_as_the_list_was(index):
    items = [0, 1, 2]
    prefix = FrozenPrefix(items)
    items.append(3)
    assert prefix[index] == [0, 1, 2][index]
    assert (list(prefix), list(reversed(prefix)), 3 in prefix) == ([0, 1, 2], [2, 1, 0], False)
    with pytest.raises(IndexError):
        prefix[3]


def test_each_column_gives_its_number(tmp_path):
    record = turn(latency_ms=9, llm_latency_ms=7, gm_latency_ms=2, world_delta=move("みお", "居間"))
    logged, bare = follow(append_turns(tmp_path, [record, {"turn_number": 1}]))().rows
    numbers = {"total_latency_ms": 9, "llm_latency_ms": 7, "gm_latency_ms": 2, "moves": 1}
    assert {name: column(name)(logged) for name in numbers} == numbers
    assert {column(name)(bare) for name in COLUMNS} == {None}
