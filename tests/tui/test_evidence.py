"""Rules' and questions' evidence on the turn screens and in the reports."""

import asyncio
from pathlib import Path

import pytest

from hakotui.config.loading import load_settings
from tests.builders import turn, write_run
from tests.commands import hakotui
from tests.labelling.test_label_command import SLIP, ask, configure, fill, played
from tests.tui.driving import cursor_line, screen_text, sees, until, watching

RULES = """
[flags.wrong_address]
query = 'thought:/姉[様上]/'
[flags.takes_the_kettle]
query = 'action:やかん'
[flags.told_of_the_window]
query = 'card:窓'
"""


def underlined(app):
    strips = app.screen._compositor.render_strips()
    return {part.text for strip in strips for part in strip if part.style and part.style.underline}


@pytest.fixture
def ruled(tmp_path):
    Path("hakotui.toml").write_text(RULES)
    said = turn(
        0,
        parsed_thought="姉上は遅い。",
        parsed_speech="お茶にしよう。*やかんを取る*",
        fact_cards=["FACT: 窓は開いている"],
    )
    return write_run(tmp_path / "run", [said])


@pytest.mark.parametrize("keys", ["t", "vo"])
async def test_evidence_is_underlined_in_thought_action_and_card(ruled, keys):
    async with watching(ruled, size=(80, 24), settings=load_settings()) as pilot:
        await pilot.press(*keys)
        await sees(pilot, "wrong_address", "takes_the_kettle", "told_of_the_window")
        await until(pilot, lambda: underlined(pilot.app) == {"姉上", "やかん", "窓"})
        assert keys != "t" or "⚑wrong_address +2 お茶にしよう。" in cursor_line(pilot.app)


@pytest.mark.parametrize(("view", "field"), [("t", "parsed_speech"), ("v", "parsed_thought")])
async def test_enter_shows_the_question_and_its_quotation(tmp_path, view, field):
    question = "question = 'Does she misaddress her?'"
    Path("hakotui.toml").write_text(f"[flags.slip]\n{question}\nthought = true\n")
    run = write_run(tmp_path / "run", [turn(0, **{field: f"おはよう、{SLIP}。"})])
    await asyncio.to_thread(ask, run)
    async with watching(run, size=(80, 24), settings=load_settings()) as pilot:
        await pilot.press(view)
        await sees(pilot, f"quoting “{SLIP}”")
        await pilot.press("enter")
        await sees(pilot, "Answers on", "Does she misaddress her?", f"quoting “{SLIP}”")
        assert SLIP in underlined(pilot.app)
        await pilot.press("enter")
        await until(pilot, lambda: "Answers on" not in screen_text(pilot.app))


async def test_a_search_that_fails_says_so_and_can_be_edited(tmp_path):
    run = write_run(tmp_path / "run", [turn(0, parsed_speech="a" * 60 + "!")])
    async with watching(run) as pilot:
        await pilot.press("t", "/", *"/(a|aa)+$/", "enter")
        await until(pilot, lambda: pilot.app._notifications)
        await sees(pilot, "all turns", "/(a|aa)+$/")
        await pilot.press("ctrl+u", *"zzz", "enter")
        await sees(pilot, "No turn matches")


def report_of(run):
    assert hakotui("report", run, "--output", "out").returncode == 0
    return [Path("out", name).read_text() for name in ("REPORT.md", "CONVERSATION_REPORT.md")]


def test_the_reports_have_each_rules_rate_and_marks(ruled):
    report, conversations = report_of(ruled)
    line = next(each for each in report.splitlines() if each.startswith("| wrong_address |"))
    assert "100.0% (1/1)" in line
    assert "wrong_address: has 姉上" in conversations


def test_the_report_has_a_questions_rate_only_once_it_is_labelled(tmp_path):
    configure()
    run = write_run(tmp_path / "gm_2x2_a_20260101_000000", played("D", 12, 48))
    ask(run)
    report, conversations = report_of(run)
    assert ("60/120" in report, "labelled yes" in report) == (True, False)
    assert all("50.0%" not in line for line in report.splitlines() if "slip" in line)
    assert conversations.count("slip: tiny answers yes") == 60
    fill(run, sheet=("--size", "120"))
    report, _ = report_of(run)
    assert "| yes | 60 | 12 | 48 | 0 |" in report
    assert "10.0%" in next(line for line in report.splitlines() if line.startswith("| slip |"))
