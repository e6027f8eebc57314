"""`hakotui brief`, the trimmed reports, and CSV for Excel."""

import codecs
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from hakotui.labelling.notes import Notes
from hakotui.report.blocks import Bullets, Prose
from hakotui.report.fitting import Section, fitted
from tests.builders import DEMO_RUNS, assessed, gave_up, sessions, turn, write_run
from tests.commands import HAKOTUI, hakotui

HOSTILE = "😀*<b>[a](http://c)|`\x1b\n# " * 400


def brief(*runs):
    done = hakotui("brief", *runs)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.encode("utf-16-le")) // 2 <= 4000
    return done.stdout


def headings(page):
    return re.findall(r"^## (.*)", page, re.M)


def with_notes(folder, text, count=1):
    run = assessed(folder).run
    for row in run.rows[:count]:
        Notes(run.location).set(row, text)
    return folder


def failing(folder, **meta):
    lost = [gave_up(3, seed=n, raw_speech=f"*急須を取る* {n}回目") for n in range(15)]
    return write_run(folder, [*sessions(15), *lost], **meta)


def test_the_page_of_a_run(tmp_path):
    page = brief(with_notes(failing(tmp_path / "run"), "急須が要る"))
    assert page.startswith("# run\n\n**P0 BLOCKED.** Gate-3A fails")
    assert "| Gate-3A | give_up_rate | < 10% | fail: 25.0% (15/60), 95% " in page
    assert "(15 turns, GIVE_UP 15): 急須 ×15" in page
    assert len(re.findall("^> ", page, re.M)) == 3
    assert "- `D/tea_time/0:0` 急須が要る\n" in page
    assert "What changed" not in headings(page)


def test_the_page_of_two_runs(tmp_path):
    before = with_notes(failing(tmp_path / "old"), "前の版")
    after = write_run(tmp_path / "new", [*sessions(15), *(turn(3, seed=n) for n in range(15))])
    page = brief(before, after)
    assert "# old → new\n\n**P0 BLOCKED → P0 PASS" in page
    assert "Give-ups: after is lower by 25.0 points" in page
    assert re.search(r"give_up_rate \| < 10% \| fail: 25.0% \(15/60\) \| pass.* \(0/60\)", page)
    assert "- Gate-3A fail → pass" in page
    assert "- Before `D/tea_time/0:0` 前の版" in page


def test_an_unlogged_criterion_of_the_release_gate_is_shown(tmp_path):
    page = brief(write_run(tmp_path / "run", sessions(15, give_up=...)))
    assert "| Gate-3A | give_up_rate | < 10% | not logged |" in page


@pytest.mark.parametrize("count", [1, 2])
def test_nothing_in_a_run_makes_the_page_longer_or_changes_its_markup(tmp_path, count):
    runs = []
    for side in range(count):
        text = f"{side}{HOSTILE}"
        records = [
            gave_up(
                0,
                condition=f"{n}{text[:60]}",
                scenario=text[:90],
                seed=n,
                speaker=text[:200],
                parsed_speech=f"{n}{text}",
            )
            for n in range(12)
        ]
        records += [gave_up(0, seed=n, raw_speech=f"{n}{text}") for n in range(20)]
        folder = write_run(tmp_path / f"{side}{'_*&' * 70}", records, model=text)
        runs.append(with_notes(folder, text, 30))
    page = brief(*runs)
    found = [each.removesuffix(" (After)") for each in headings(page)]
    assert {"Figures", "Why turns failed", "Quoted turns", "Notes"} <= set(found)
    assert len(re.findall("^> ", page, re.M)) == 3
    html = MarkdownIt("gfm-like").render(page)
    assert not any(tag in html for tag in ("<em>", "<a ", "<b>", "\x1b"))
    assert html.count("<h1>") == 1


def test_a_translation_of_any_length_still_fits():
    sections = [Section([Prose("結論"), Bullets(["長" * 900] * 50)], 1)] * 200
    page = fitted(sections, 4000)
    assert page.startswith("結論") and 3000 < len(page) <= 4000


def test_every_real_run_and_log_fits(shared):
    for path in [*(shared / "real_runs").iterdir(), *(shared / "other_experiments").glob("*_00?")]:
        assert brief(path).startswith("# ")
    page = brief(shared / "other_experiments/director_ab_20260123_135245")
    assert "| overall_score | 0.69 (0.56–0.80) | 0.73 (0.62–0.82) |" in page


def test_a_report_has_no_unlogged_row_and_no_repeated_column(tmp_path):
    hakotui("report", write_run(tmp_path / "run", sessions(2, give_up=...)), "--output", "out")
    report = Path("out/REPORT.md").read_text()
    assert "| not logged |" not in report
    assert "The log cannot give give_up_rate." in report
    assert "| Metric | D |" in report
    assert (
        "| Turn | Speaker | Thought | Speech | Outcome |"
        in Path("out/CONVERSATION_REPORT.md").read_text()
    )


@pytest.mark.parametrize("call", [("search", ""), ("rate", "お茶"), ("history",)])
def test_a_saved_csv_is_marked_as_utf8_for_excel_and_a_piped_one_is_plain(call):
    command = [*HAKOTUI, *call, DEMO_RUNS, "--csv"]
    with open("saved.csv", "wb") as saved:
        subprocess.run(command, stdout=saved, check=True)
    piped = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    assert piped[:1].isalpha()
    assert Path("saved.csv").read_bytes() == codecs.BOM_UTF8 + piped
