"""The overview's figures as they are drawn, and the footer."""

import pytest

from hakotui.analysis.figure import Figure
from hakotui.analysis.findings import Finding
from hakotui.report.styled_text import wrap_all
from hakotui.tui.screens.overview.tab import target_plot
from hakotui.tui.widgets.verdicts import findings_within
from tests.builders import gave_up, turn, write_run
from tests.runs.test_dialogue_logs import write_log
from tests.tui.driving import move_to_line, screen_text, sees, until, watching


def plain(spans):
    return "".join(text for text, _ in spans)


@pytest.mark.parametrize(
    ("value", "interval", "drawn"),
    [
        (0.06, (0.02, 0.14), "·├─●─╂─┤··· 20%  "),
        (0.06, (0.02, 0.099), "·├─●┤┃····· 20%  "),
        (0.14, (0.101, 0.18), "·····┃├●─┤· 20%  "),
    ],
    ids=["crosses", "just below", "just above"],
)
def test_an_interval_touches_its_target_only_if_it_includes_it(value, interval, drawn):
    assert plain(target_plot(Figure("rate", value, interval=interval), 0.1, "", 17)) == drawn


@pytest.mark.parametrize("height", [1, 4, 6, 9])
def test_a_finding_is_shown_whole_or_only_named(height):
    findings = [
        Finding(code=f"code_{n}", count=n, message=f"Start {n} {'word ' * 10}end {n}.")
        for n in (1, 2, 3)
    ]
    lines = wrap_all(findings_within(findings, 40, height), 40)
    text = " ".join(" ".join(map(plain, lines)).split())
    assert len(lines) <= height
    for number in (1, 2, 3):
        assert f"code_{number}" in text
        assert (f"Start {number}" in text) == (f"end {number}." in text)


async def test_gates_come_first_and_metrics_are_grouped_with_their_intervals(tmp_path):
    records = [gave_up(0, steps=1), *(turn(number, seed=number) for number in range(1, 10))]
    async with watching(write_run(tmp_path, records), size=(80, 24)) as pilot:
        await sees(pilot, "Gate-3A", "Findings & settings !3", "0–100%", "w Gaps", "? Help q Quit")
        await pilot.press("2")
        await sees(pilot, "D metric", "0.0% Denials impossible_action_rate")
        (line,) = (each for each in screen_text(pilot.app).splitlines() if "impossible_" in each)
        assert "●" in line
        assert line.count("0.0%") == 1  # no column repeats it
        await pilot.press("4", "j")
        await sees(pilot, str(pilot.app.screen.view.assessment.findings[0].message))
        await move_to_line(pilot, "give_up_before_budget")
        await pilot.press("enter")
        await sees(pilot, "give_up_before_budget", "1 of 1")
        await pilot.press("v")
        await sees(pilot, "o Thoughts", "? Help q Quit")
        await pilot.press("escape", "escape", "escape")
        await sees(pilot, "v Read", "w Gaps", "? Help q Quit")


async def test_a_dialogue_log_opens_on_its_scores_and_reads_with_its_attempts(tmp_path):
    async with watching(write_log(tmp_path / "styles")) as pilot:
        await sees(pilot, "NO GATES", "1 Scores", "warmth 0.90ʳ 0.60ʳ")
        await pilot.press("v")
        await sees(pilot, "Judge: warmth 0.70", "Issues: 短い")
        await pilot.press("n", "enter")
        await sees(pilot, "rejected by tone_check", "起きろ。", "口調が違います。")


async def test_a_gates_note_is_wrapped_again_when_the_side_pane_widens(tmp_path):
    records = [turn(condition=name, latency_ms=1234567) for name in "ABCD"]
    async with watching(write_run(tmp_path, records)) as pilot:
        note = str(pilot.app.screen.view.assessment.gates["3B"].note)

        def left_pane():
            lines = screen_text(pilot.app).splitlines()
            return " ".join(
                " ".join(line[: pilot.app.screen.tab.size.width] for line in lines).split()
            )

        await until(pilot, lambda: note in left_pane())
        assert pilot.app.screen.query_one("#side").outer_size.width > 52


async def test_a_long_target_keeps_its_end_among_the_retries(tmp_path):
    records = [gave_up(blocked_target_before="台所の奥にある" * 8 + "急須")]
    async with watching(write_run(tmp_path, records), size=(80, 24)) as pilot:
        await pilot.press("b", "b")
        await sees(pilot, "by target b regroups 1 1 GIVE_UP …", "奥にある急須")


async def test_sessions_of_a_long_scenario_keep_their_seeds(tmp_path):
    records = [turn(seed=seed, scenario="tea_time,lost_kettle,locked_door") for seed in (7, 8)]
    async with watching(write_run(tmp_path, records)) as pilot:
        await pilot.press("t")
        await sees(pilot, "all turns")
        await until(pilot, lambda: screen_text(pilot.app).count("oor #8") >= 2)  # in both lists
        assert "oor #7" in screen_text(pilot.app)


async def test_old_gates_do_not_come_back_when_an_emptied_tab_is_resized(tmp_path):
    async with watching(write_run(tmp_path, [turn()])) as pilot:
        await sees(pilot, "hard_denied_count")
        tab = pilot.app.screen.tab
        tab.entries.show(())  # as for a run that can no longer be judged
        tab.styles.height = 5
        await until(pilot, lambda: tab.size.height == 5)
        await pilot.pause()
        assert not tab.entries.items
