import pytest

from hakotui.runs.discovery import discover
from tests.builders import (
    append_turns,
    assessed,
    finding_counts,
    turn,
    turns,
    write_csv,
    write_json,
    write_results,
    write_run,
)

RUN = "gm_2x2_exp_20260101_000000"


def write_oldest_results(folder, records):
    write_json(folder / "results.json", {"metadata": {}, "results": [turn(turns=records)]})
    return folder


def bad_values(run):
    return next(finding for finding in run.findings if finding.code == "bad_values")


@pytest.mark.parametrize(
    ("write", "place"),
    [
        (write_run, "turns_log.json:"),
        (append_turns, "turns_log.jsonl:2: "),
        (write_csv, "examples_index.csv:3: "),
        (write_oldest_results, "results.json: "),
    ],
)
@pytest.mark.parametrize("latency", [[1, 2], "slow", -5])
def test_a_bad_latency_keeps_the_turn_and_its_hard_denial(tmp_path, write, place, latency):
    denied = turn(1, allowed=False, denied_reason="NOT_OWNED", latency_ms=latency)
    run = assessed(write(tmp_path, [turn(0), denied, turn(2)]))
    assert (run.turns, run.verdict, run.incomplete) == (3, "p0_blocked", False)
    assert run.scopes.gated["total_latency_ms_avg"].value == 1001
    (detail,) = map(str, bad_values(run).details)
    assert detail.startswith(place)
    assert "latency_ms: " in detail
    assert [row.number for row in bad_values(run).rows()] == [1]


def test_a_bad_value_in_the_csv_beside_a_log_is_unknown_not_quiet(tmp_path):
    write_csv(write_run(tmp_path, turns(2)), [turn(0, stall_score=0.9), turn(1, stall_score="?")])
    run = assessed(tmp_path)
    assert [row.outcome.stalled for row in run.run.rows] == [True, None]
    assert finding_counts(run) == {"bad_values": 1}


def test_a_bad_reported_latency_leaves_the_totals(tmp_path):
    stats = {"D": {"turns": 2, "latency_ms": {"p50": [1], "p95": 7}}}
    run = assessed(write_results(write_run(tmp_path, turns(2)), stats))
    assert run.run.info.totals["D"].latency == {"p95": 7}
    assert finding_counts(run) == {"bad_values": 1}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        (RUN, ["REPORT.md", "CONVERSATION_REPORT.md"]),
        (RUN, ["CONVERSATION_REPORT.md", "artifacts/s/turn_000_raw_output.txt"]),
        (RUN, ["turns_log.json.part"]),
        ("renamed", ["REPORT.md"]),
    ],
)
def test_a_half_copied_run_is_shown_and_undetermined(tmp_path, name, files):
    for file in files:
        (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name / file).write_text("# GM 2×2 Experiment Report\n", "utf-8")
    assert [location.name for location in discover([tmp_path]).runs] == [name]
    run = assessed(tmp_path / name)
    assert (run.verdict, finding_counts(run)["missing_files"]) == ("undetermined", 1)
    assert files[0] in str(run.explanation)
    assert str(run.mend).startswith("Copy the whole folder")


def test_other_reports_and_folders_of_runs_are_not_runs(tmp_path):
    for folder in ("director", "gm_2x2_archive", "gm_2x2_exported"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "REPORT.md").write_text("# Notes\n")
    (tmp_path / "gm_2x2_exported/turns.csv").touch()
    write_run(tmp_path / "gm_2x2_archive/kept", turns(1))
    assert [location.name for location in discover([tmp_path]).runs] == ["kept"]


def test_text_hashes_agree_between_a_log_and_its_previews(tmp_path):
    start = "あ" * 49 + " "
    full = assessed(
        write_run(tmp_path / "a", [turn(n, parsed_speech=f"{start}{n}") for n in (0, 1)])
    )
    cut = assessed(write_csv(tmp_path / "b", [turn(0, parsed_speech=start), turn(1)]))
    (first, second), (preview, short) = full.run.rows, cut.run.rows
    assert first.preview_hash == second.preview_hash == preview.preview_hash != short.preview_hash
    assert len({first.text_hash, second.text_hash, short.text_hash, None}) == 4
    assert preview.text_hash is None


@pytest.mark.parametrize(
    ("results", "simulated"),
    [
        ({"mode": "sim", "model": "tiny"}, True),
        ({"model": "simulation"}, True),
        ({"results": [{"latency_p50_ms": 0.0004}]}, True),
        ({"mode": "real", "model": "tiny"}, False),
    ],
)
def test_a_simulated_model_is_told_in_every_layout(tmp_path, results, simulated):
    write_json(tmp_path / "results.json", {"conditions": {"D": {"stats": {}}}} | results)
    assert assessed(tmp_path).run.info.simulated is simulated
