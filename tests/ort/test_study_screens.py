import asyncio
import shutil
from pathlib import Path

import pytest

from hakotui.base.differences import cohens_kappa
from hakotui.config.settings import Settings
from hakotui.ort.studies.storage import all_studies
from hakotui.tui.ort_app import OrtApp
from tests.builders import PROJECT
from tests.commands import HAKOTUI
from tests.ort.keys import paste, press, running
from tests.ort.samples import ANCHOR, POOL, finished, ort, ort_json
from tests.ort.study_samples import PLAIN, TALKS, answer, write_plan
from tests.tui.driving import screen_text, sees

BAKING = "つまり、生地を寝かせるほど、パンの香りが深くなる。"


async def test_a_study_is_built_run_and_rated_by_keys(store, server, embedder):
    finished(store)
    Path("bread.md").write_text(f"User: パンを焼きたい。\n\nAssistant: {BAKING}\n")
    server.answer = lambda body: ANCHOR if body["model"] == "big" else PLAIN
    async with running(server.url) as pilot:
        await sees(pilot, "1 trial")
        await press(pilot, "s", "adds past trials")
        await press(pilot, "ctrl+s", "name is missing")
        await press(pilot, "旅 ctrl+t", "Tick the conversations", "荷物を減らす")
        await press(pilot, "ctrl+s", "旅の支度", "12×7")
        await press(pilot, "ctrl+o", "paste the conversation")
        await paste(pilot, "bread.md")
        await press(pilot, "enter", "2/4")
        await press(pilot, "enter", "Criteria")
        await press(pilot, "ctrl+s", "パンを焼きたい", "旅の支度")
        await press(pilot, "down down enter", "Tick the models")
        await press(pilot, "a ctrl+s", "big, tiny")
        await press(
            pilot, "down down down ctrl+u 1 down left down right", "the test alone", "cosine"
        )
        await press(pilot, "ctrl+s", "4 trials, 8 requests")
        assert not server.requests
        await press(pilot, "ctrl+s", "4/4 done", "judge 1/2", "No result yet: rate 4 replies")
        assert "%" not in screen_text(pilot.app)
        await press(pilot, "down up enter", "big · offtopic", "R0", "No return")
        await press(pilot, "enter", "Observe", "Repeat")
        await press(pilot, "escape", "big · offtopic")
        await press(pilot, "escape", "4/4 done")
        await press(pilot, "b", "Your name")
        await press(pilot, "姉 enter", "0/4", "Unsure")
        await press(pilot, "question_mark z s", "0/4")
        for number in range(1, 5):
            shown = screen_text(pilot.app)
            assert not any(word in shown for word in ("tiny", "big", "offtopic", "sim_", "うん"))
            await press(
                pilot, "n" if PLAIN in shown else "y", f"{number}/4" if number < 4 else "100.0%"
            )
        await press(pilot, "escape", "Cohen's κ", "75.0%", "0.50", "tiny − big", "100.0%")
        await press(pilot, "v", "marks by 姉")
        await press(pilot, "ctrl+r", "Saved")
    (study,), _ = all_studies(store)
    assert [each.anchor for each in study.plan.conversations] == [ANCHOR, TALKS[1][1]]
    assert "Rated by: 姉" in (study.folder / "report.md").read_text()
    assert ort_json("study", "report", study.frozen.path)["done"] == 4


async def test_a_trial_is_repeated_by_one_key_and_a_refused_plan_leaves_nothing(
    store, server, embedder
):
    finished(store, chat={"model": "absent", "url": server.url})
    async with running(server.url) as pilot:
        await sees(pilot, "1 trial")
        await press(pilot, "G enter", "Repeat")
        await press(pilot, "ctrl+t", "absent", POOL[0], "荷物を減らす")
        await press(pilot, "x ctrl+s", "6 trials, 12 requests")
        await press(pilot, "ctrl+s", "but not absent")
    assert not list((store.folder / "plans").iterdir())
    assert all_studies(store) == ([], [])


async def test_the_grid_follows_a_study_that_another_process_runs(store, server, embedder):
    plan = write_plan(server.url, talks=1, seeds=[1], models=["big"])
    server.answer = lambda body: (400, [{"error": "out of memory"}])
    await asyncio.to_thread(ort, "study", "run", plan, code=3)
    async with running() as pilot:
        await sees(pilot, "Study small")
        await press(pilot, "G enter", "0/3 done", "3 failed", "stopped")
        await press(pilot, "enter", "out of memory")
        await press(pilot, "enter", "not finished")
        await press(pilot, "escape", "stopped")
        server.answer = answer
        other = await asyncio.create_subprocess_exec(*HAKOTUI, "ort", "study", "run", plan)
        assert await other.wait() == 0
        await sees(pilot, "3/3 done", "judge 1/1")


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [
        ({"yy": 20, "yn": 5, "ny": 10, "nn": 15}, 0.4),
        ({"yn": 1, "ny": 1}, -1),
        ({"yy": 3}, None),
        ({}, None),
    ],
)
def test_kappa(counts, kappa):
    assert cohens_kappa([tuple(pair) for pair, n in counts.items() for _ in range(n)]) == kappa


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
def test_snapshot(snap_compare, own_folders, size):
    shutil.copytree(PROJECT / "tests/stored/v2", own_folders / "data/hakotui")

    async def go_there(pilot):
        await sees(pilot, "3 trials")
        await press(pilot, "G enter", "Cohen's κ", "still to rate")

    assert snap_compare(OrtApp(Settings()), terminal_size=size, run_before=go_there)
