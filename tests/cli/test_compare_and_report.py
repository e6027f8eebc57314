import csv
import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hakotui.labelling.notes import Notes
from hakotui.language.terminal import visible
from hakotui.report.blocks import Prose, Table
from hakotui.report.markdown import as_markdown
from tests.builders import assessed, gave_up, turn, turns, write_csv, write_results, write_run
from tests.commands import hakotui


def compared(before, after):
    return json.loads(hakotui("compare", before, after, "--json").stdout)


def test_ids_and_timing_do_not_make_a_difference(tmp_path):
    before = write_run(tmp_path / "a", turns(5))
    after = write_run(tmp_path / "b", turns(5, session_id="other_D_tea_time_0", latency_ms=1))
    assert hakotui("compare", before, after).stdout.startswith("Identical in all 5 turns")


def test_changes_flips_settings_and_the_first_divergence(tmp_path, own_folders):
    (own_folders / "hakotui.toml").write_text("[thresholds]\nmin_sessions = 1")
    before = write_run(tmp_path / "a", turns(5), gm_version={"git_sha": "aaa"})
    changed = [*turns(2), gave_up(2), turn(3, parsed_speech="別の話")]
    result = compared(before, write_run(tmp_path / "b", changed, gm_version={"git_sha": "bbb"}))
    assert [result[key] for key in ("aligned_turns", "identical_turns", "only_in_a")] == [4, 2, 1]
    assert result["metrics"]["give_up_rate"]["delta"] == 0.25
    assert result["flipped_gates"]["3A"] == {"a": "pass", "b": "fail"}
    assert result["settings"] == {"gm.git_sha": {"a": "aaa", "b": "bbb"}}
    assert [(at["turn_number"], at["b"]["outcome"]) for at in result["divergences"]] == [
        (2, "GIVE_UP")
    ]


def test_a_preview_is_compared_with_the_start_of_full_text(tmp_path):
    full = write_run(tmp_path / "a", [turn(0, parsed_speech="あ" * 80), turn(1)])
    cut = write_csv(
        write_results(tmp_path / "b", {"D": {"turns": 2}}), [turn(0, parsed_speech="あ" * 50)]
    )
    result = compared(full, cut)
    assert (result["identical_turns"], result["compared_on_previews"]) == (1, 1)
    assert (result["identical"], result["divergences"]) == (False, [])


def test_the_real_gate3_runs_are_identical(real_run):
    result = compared(real_run("gate3_test"), real_run("gate3_retest"))
    assert (result["aligned_turns"], result["identical_turns"]) == (144, 144)


def test_a_report_holds_gates_findings_examples_and_notes(tmp_path):
    run = assessed(write_run(tmp_path / "run", [gave_up(0, steps=1), turn(1)])).run
    Notes(run.location).set(run.rows[1], "あとで確認 | 要")
    assert hakotui("report", tmp_path / "run", "--output", tmp_path / "out").returncode == 0
    report = (tmp_path / "out/REPORT.md").read_text("utf-8")
    for expected in (
        "P0 BLOCKED",
        "Gate-Nav",
        "give_up_before_budget",
        "### GiveUp",
        "確認 \\| 要",
    ):
        assert expected in report
    assert "お茶にしよう 1" in (tmp_path / "out/CONVERSATION_REPORT.md").read_text("utf-8")


def test_log_text_stays_text_in_a_spreadsheet(tmp_path):
    speeches = ["=1+1", "＠SUM(A1)", "-2", "3/4", 'ふつう,"の"\n文']
    write_run(tmp_path / "run", [turn(n, parsed_speech=text) for n, text in enumerate(speeches)])
    hakotui("report", tmp_path / "run", "--output", tmp_path / "out")
    assert (tmp_path / "out/turns.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out/turns.csv").open(encoding="utf-8-sig", newline="") as stream:
        cells = [row["final_speech"] for row in csv.DictReader(stream)]
    assert cells == ["'=1+1", "'＠SUM(A1)", "'-2", "'3/4", speeches[-1]]


@given(st.text("aあ1 \n|*_`[]()<>&#!\\~-+=.:/$@", min_size=1, max_size=30).filter(str.strip))
def test_log_text_stays_text_in_markdown(text):
    render = MarkdownIt("gfm-like").render
    (cell,) = re.findall("<td>(.*)</td>", render(as_markdown([Table(["h"], [[text]])])))
    paragraph = re.fullmatch("<p>(.*)</p>\n", render(as_markdown([Prose(text)]))).group(1)
    for rendered in (cell, paragraph):
        assert "<" not in rendered.replace("<br>", "")
        assert html.unescape(rendered.replace("<br>", "\n")) == visible(text).strip()


@pytest.mark.parametrize("edited", [False, True])
def test_a_report_replaces_only_its_own_files(tmp_path, edited):
    run, out = write_run(tmp_path / "run", turns(2)), tmp_path / "out"
    out.mkdir()
    for _ in range(2 * edited):
        assert hakotui("report", run, "--output", out).returncode == 0
    (out / "turns.csv").write_text("mine")
    result = hakotui("report", run, "--output", out)
    assert (result.returncode, (out / "turns.csv").read_text()) == (2, "mine")
    assert ((out / "REPORT.md").exists(), "turns.csv" in result.stderr) == (edited, True)


def test_a_report_is_never_written_into_a_run(tmp_path):
    run = write_run(tmp_path / "gm_2x2_x_20260101_000000", turns(2))
    assert hakotui("report", run, "--output", run / "report").returncode == 2
    assert not (run / "report").exists()
