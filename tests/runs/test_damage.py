import json
import os

import pytest

from tests.builders import assessed, finding_counts, json_lines, turn, turns, write_csv, write_run


def details(run, code):
    return tuple(
        map(str, next(finding.details for finding in run.findings if finding.code == code))
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not valid JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"speaker": "x"}', "turn_number is missing"),
        (b'{"turn_number": 1, "give_up": "maybe"}', "give_up: 'maybe' is not true or false"),
        (b'{"turn_number": 1, "retry_steps": -1}', "retry_steps"),
        (b'{"turn_number": 1, "speaker": "\xff"}', "not UTF-8"),
        (b'{"turn_number": 1, "x": ' + b"[" * 99999 + b"]" * 99999 + b"}", "nested more than"),
        (b'{"turn_number": 1, "x": "' + b"a" * (5 << 20) + b'"}', "larger than 4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_line_is_skipped_counted_and_placed(tmp_path, line, cause):
    log = json_lines(turns(2)) + line + b"\n" + json_lines([turn(2)])
    (tmp_path / "turns_log.jsonl").write_bytes(log)
    run = assessed(tmp_path)
    (detail,) = details(run, "damaged_records")
    assert (run.turns, run.incomplete) == (3, True)
    assert detail.startswith("turns_log.jsonl:3: ")
    assert cause in detail


def test_a_damaged_record_in_the_array_costs_only_itself(tmp_path):
    log = write_run(tmp_path, turns(30)) / "turns_log.json"
    text = log.read_text("utf-8").replace('お茶にしよう 1"', "お茶にしよう 1")
    log.write_text(text, "utf-8")
    second_record = [n for n, line in enumerate(text.split("\n"), 1) if line == "  {"][1]
    run = assessed(tmp_path)
    assert (run.turns, str(run.verdict_text)) == (29, "P0 PASS (close, incomplete)")
    assert details(run, "damaged_records")[0].startswith(f"turns_log.json:{second_record}: ")


def test_a_damaged_csv_row(tmp_path):
    run = assessed(write_csv(tmp_path, [turn(0), turn(1, allowed="perhaps"), turn(2)]))
    assert details(run, "damaged_records") == (
        "examples_index.csv:3: allowed: 'perhaps' is not true or false",
    )


@pytest.mark.parametrize("indent", [None, 0, 2, 4, "\t"])
def test_nan_and_lone_surrogates_are_read(tmp_path, indent):
    records = [turn(0, latency_ms=float("nan"), parsed_speech="あ\ud83d"), turn(1)]
    (tmp_path / "turns_log.json").write_text(json.dumps(records, indent=indent))
    run = assessed(tmp_path)
    assert (run.turns, run.findings) == (2, [])
    assert run.scopes.gated["total_latency_ms_avg"].value == 1001
    assert run.run.turn(run.run.rows[0]).speech == "あ\ufffd"


def test_an_unreadable_log_falls_back_on_the_csv(tmp_path):
    os.mkfifo(write_csv(tmp_path, turns(3)) / "turns_log.json")
    run = assessed(tmp_path)
    assert (run.turns, finding_counts(run)) == (3, {"unreadable_file": 1})
    assert "not a regular file" in details(run, "unreadable_file")[0]
