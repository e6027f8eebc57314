import os
import sys
import threading
from itertools import islice

import pytest

from hakotui.demo.simulation import Plan, simulate
from hakotui.runs import second_core
from hakotui.runs.rows import Rows
from tests.builders import append_turns, assessed, figures_of, write_csv, write_run

RECORDS = list(islice(simulate(Plan("exp", 1, seeds=4)), 95))
REPEAT = {"final_speech": "同じことを何度でも言うよ、いいかな。"}


def write_with_csv(folder, records):
    return write_csv(write_run(folder, records), RECORDS[3:])


def everything(folder):
    run = assessed(folder)
    rows = [(row.key, row.outcome, row.numbers, row.text_hash) for row in run.run.rows]
    texts = [run.run.turn(row).speech for row in run.run.in_reading_order()]
    return figures_of(run), rows, texts, [finding.details for finding in run.findings]


@pytest.mark.parametrize("write", [append_turns, write_run, write_with_csv])
@pytest.mark.parametrize(
    ("records", "is_shared"),
    [
        ([record | REPEAT for record in RECORDS], True),
        (RECORDS[::-1] + RECORDS[:2], True),
        ([{"no": "turn"}, *RECORDS], True),
        ([*RECORDS, {"no": "turn"}], False),
        ([*RECORDS[:-1], RECORDS[-1] | {"latency_ms": [1]}], False),
    ],
    ids=["repeats", "disorder", "early damage", "late damage", "late bad value"],
)
def test_two_cores_read_what_one_does(tmp_path, monkeypatch, write, records, is_shared):
    alone = everything(write(tmp_path, records))
    adopted, adopt = [], Rows.adopt
    monkeypatch.setattr(Rows, "adopt", lambda self, rows: adopted.append(adopt(self, rows)))
    monkeypatch.setattr(second_core, "is_worth_using", lambda _: True)
    assert everything(tmp_path) == alone
    assert bool(adopted) == is_shared


@pytest.mark.parametrize(("write", "name"), [(append_turns, "jsonl"), (write_run, "json")])
def test_a_cut_second_half_is_still_reported(tmp_path, monkeypatch, write, name):
    log = write(tmp_path, RECORDS) / f"turns_log.{name}"
    log.write_bytes(log.read_bytes()[:-300])
    monkeypatch.setattr(second_core, "is_worth_using", lambda _: True)
    run = assessed(tmp_path).run
    assert (len(run.rows), run.log.unfinished) == (len(RECORDS) - 1, True)


def test_a_process_that_dies_gives_no_result():
    with second_core.in_background(lambda: 1 / 0) as result:
        assert result() is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's cores")
@pytest.mark.parametrize(("allowed", "is_used"), [({3}, False), ({0, 3}, True)])
def test_the_second_core_must_be_allowed_to_this_process(tmp_path, monkeypatch, allowed, is_used):
    log = append_turns(tmp_path, RECORDS) / "turns_log.jsonl"
    monkeypatch.setattr(second_core, "SMALLEST_SHARED_BYTES", 1)
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: allowed)
    assert second_core.is_worth_using(log) == is_used
