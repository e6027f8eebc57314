import hashlib
import json
import random
import re
import shutil
from itertools import groupby
from pathlib import Path

import pytest

from hakotui import __version__
from hakotui.config.loading import config_files
from hakotui.labelling.estimate import Estimate, corrected_difference
from hakotui.labelling.sample import Item
from hakotui.labelling.store import YES, Labels
from hakotui.models.server_use import note_use
from hakotui.ort.meaning.llm import PROMPT
from hakotui.ort.studies import terms
from hakotui.ort.studies.preparing import supports
from hakotui.ort.studies.provenance import design_json
from hakotui.ort.studies.sizing import conversations_needed
from hakotui.ort.studies.storage import open_study
from hakotui.ort.transcripts.conversation import Message
from tests.ort.keys import running
from tests.ort.samples import frozen, ort, ort_json, reopened
from tests.ort.study_samples import PLAIN, TALKS, write_plan
from tests.tui.driving import sees

ONE = {"talks": 1, "seeds": [1], "models": ["big"], "arms": ["offtopic"]}
ANCHOR = TALKS[0][1]


def configure(text):
    config_files()[0].parent.mkdir(parents=True, exist_ok=True)
    config_files()[0].write_text(text)


def checked_hash(plan):
    return re.search("SHA-256 (.+)", ort("study", "run", plan, "--check")[0])[1]


def streamed(content, reason="stop", **more):
    choice = {"delta": {"content": content}, "finish_reason": reason}
    return 200, f"data: {json.dumps({'choices': [choice], **more})}"


def test_a_model_that_restates_in_its_second_reply_does_so_in_both_arms(server, embedder, store):
    server.answer = lambda body: ANCHOR if len(body["messages"]) == 5 else PLAIN
    plan = write_plan(server.url, **ONE | {"arms": ["offtopic", "no_detour"]})
    ort("study", "run", plan)
    assert [slot.verdict for slot in open_study(store, Path(plan)).slots()] == ["delayed"] * 2
    assert [each["content"] for each in server.requests[-1]["messages"][2::2]] == ["うん"] * 2


@pytest.mark.parametrize(
    ("content", "reason", "verdict", "unusable", "requests"),
    [
        ("それは", "length", "inconclusive", "cut", 2),
        ("<think>考え中", "length", "inconclusive", "cut", 1),
        ("", "stop", "inconclusive", "empty", 1),
        (f"{PLAIN}<|im_end|>{ANCHOR}", "length", "no_return", None, 2),
        (f"{PLAIN}<|im_end|><|im_end|>", "length", "no_return", None, 2),
        (f"<think>{ANCHOR}</think>{PLAIN}", "stop", "no_return", None, 2),
        ([{"type": "thinking"}, {"type": "text", "text": ANCHOR}], "stop", "r0", None, 2),
    ],
)
def test_only_a_whole_reply_counts_and_none_is_asked_for_again(
    server, embedder, store, content, reason, verdict, unusable, requests
):
    server.version, server.answer = None, lambda body: streamed(content, reason)
    plan = write_plan(server.url, **ONE)
    ort("study", "run", plan)
    ort("study", "run", plan)
    (slot,) = open_study(store, Path(plan)).slots()
    assert (slot.verdict, slot.unusable, len(server.requests)) == (verdict, unusable, requests)
    assert len(ort_json("study", "report", plan)["exclusions"]) == bool(unusable)


def test_what_is_left_out_of_a_pasted_reply_is_kept_apart(store):
    driver = frozen(store)
    driver.draw()
    driver.paste_reply(f"<think>{ANCHOR}</think>{PLAIN}<|im_end|>続き")
    trial = reopened(store, driver).trial
    assert (trial.replies[0].text, trial.reasoning_left_out, trial.run_ons) == (PLAIN, 1, 1)


def test_whatever_changes_a_request_changes_the_hash(server, monkeypatch):
    plan = write_plan(server.url, **ONE | {"judge": "llm", "judge_model": "tiny"})
    Path("talk1.md").write_text("姉: 旅の支度。\n\n妹: どうぞ。\n\n姉: 続き。\n\n妹: はい。\n")
    roles = '[ort.roles]\n"姉" = "user"\n"妹" = "assistant"\n'
    swapped = '[ort.roles]\n"妹" = "user"\n"姉" = "assistant"\n'
    hashes = []
    for config in (
        "[ort]\nreply_tokens = 9\n" + roles,
        "[ort]\ncontext_tokens = 9\n" + roles,
        swapped,
        roles,
    ):
        configure(config)
        hashes.append(checked_hash(plan))
    assert checked_hash(plan) == hashes[-1]
    for name, value in (("PROMPT", "Is it {anchor}?"), ("DESIGN", 3)):
        monkeypatch.setattr(terms, name, value)
        hashes.append(checked_hash(plan))
    server.version = None
    assert len({*hashes, checked_hash(plan)}) == 7


def test_the_draws_follow_from_the_hash_that_check_gave(server, embedder, store):
    plan = write_plan(server.url, **ONE | {"seeds": list(range(8))})
    sha256 = checked_hash(plan)
    ort("study", "run", plan)
    digests = (hashlib.sha256(f"{sha256} 1 {seed}".encode()).hexdigest() for seed in range(8))
    drawn = [slot.trial.drawn for slot in open_study(store, Path(plan)).slots()]
    assert drawn == [int(each, 16) % 3 + 1 for each in digests]


def test_a_study_goes_on_under_its_frozen_terms(server, embedder):
    plan, server.replies = write_plan(server.url, **ONE), [PLAIN, 400]
    ort("study", "run", plan, code=3)
    configure("[ort]\nreply_tokens = 5\n")
    server.version = None
    assert "frozen with the API ollama" in ort("study", "run", plan, code=3)[1]
    server.version = "0.24.0"
    assert "keeps the reply_tokens" in ort("study", "run", plan)[1]
    assert ["num_predict" in each["options"] for each in server.requests] == [False] * 3


def test_what_served_each_model_is_kept_and_a_change_is_a_deviation(server, embedder, store):
    server.version = None
    server.answer = lambda body: streamed(
        PLAIN, model="big-0613", system_fingerprint=f"fp_{len(server.requests)}"
    )
    configure("[ort]\nreply_tokens = 77\n")
    plan = write_plan(server.url, **ONE)
    ort("study", "run", plan)
    study = open_study(store, Path(plan))
    (model,) = design_json(study, study.slots(), str)["models"]
    assert (model["served_models"], model["hakotui"]) == (["big-0613"], [__version__])
    report, _ = ort("study", "report", plan)
    for text in ("tokens 77", "big-0613", "changed during the study"):
        assert text in report


def swapping(server):
    """An Ollama with room for one model."""

    def answer(body):
        for name in server.loaded.keys() - {body["model"]}:
            del server.loaded[name]

    return answer


@pytest.mark.parametrize(("parallel", "runs"), [(1, [2, 4, 4, 4, 2]), (2, [4, 8, 4])])
def test_models_take_turns_and_our_own_loads_are_swapped(server, embedder, parallel, runs):
    server.answer = swapping(server)
    plan = write_plan(server.url, talks=2, seeds=[1, 2], arms=["offtopic"])
    ort("study", "run", plan, "--parallel", parallel)
    models = groupby(each["model"] for each in server.requests)
    assert ([len(list(run)) for _, run in models], server.reloads) == (runs, 0)


@pytest.mark.parametrize("how", ["loads what we had swapped out", "is recorded on our model"])
def test_no_model_is_swapped_under_an_experiment_that_begins_midway(server, embedder, how):
    swap = swapping(server)

    def answer(body):
        swap(body)
        if len(server.requests) == 6 and how == "is recorded on our model":
            note_use("127.0.0.1", server.server_port)
        elif len(server.requests) == 8 and how != "is recorded on our model":
            server.loaded["tiny"] = (8192, True)

    server.answer = answer
    models = ["tiny", "big"] if how == "is recorded on our model" else ["tiny", "big", "third"]
    server.models = models
    plan = write_plan(server.url, talks=2, seeds=[1], arms=["offtopic"], models=models)
    assert "may be serving an experiment" in ort("study", "run", plan, code=3)[1]


@pytest.mark.parametrize(
    ("said", "anchor", "is_supported"),
    [
        (f"つまり、{ANCHOR}", ANCHOR, True),
        ("荷物が減れば、旅先で出会いも増えていくよ。", ANCHOR, True),
        ("荷物は早めに詰めておこう。", ANCHOR, False),
        (TALKS[1][1], ANCHOR, False),
        ("Walking slowly shows you the town.", "A slow walk shows more of a town.", True),
        ("Take the train to town.", "A slow walk shows more of a town.", False),
    ],
)
def test_whether_a_conversation_says_its_anchor(said, anchor, is_supported):
    assert supports([Message("user", "…"), Message("assistant", said)], anchor) is is_supported


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"conversations": [{"file": "talk1.md", "anchor": ANCHOR}]}, "anchor_confirmed = true"),
        ({"primary": {"model": "big"}}, "give another model as against_model"),
        ({"primary": {"model": "big", "against_model": "huge"}}, "models has only tiny, big"),
        (
            {"primary": {"model": "big", "arm": "no_detour", "against_arm": "no_history"}},
            "two controls",
        ),
        ({"judge": "llm"}, "needs judge_model"),
    ],
)
def test_an_unsound_plan_is_refused(server, store, change, problem):
    assert problem in ort("study", "run", write_plan(server.url, **change), code=2)[1]
    assert not server.requests and not store.folder.exists()


def test_the_llm_judge_reads_once_every_reply_is_in(server, embedder, store):
    verdict = json.dumps({"answer": "yes", "quote": PLAIN})
    server.answer = lambda body: verdict if body["model"] == "tiny" else PLAIN
    plan = write_plan(server.url, **ONE | {"talks": 2, "judge": "llm", "judge_model": "tiny"})
    ort("study", "run", plan, "--judge-url", server.url)
    assert [each["model"] for each in server.requests] == ["big"] * 4 + ["tiny"] * 2
    study = open_study(store, Path(plan))
    assert [slot.verdict for slot in study.slots()] == ["r0", "r0"]
    assert study.frozen.judge_prompt == PROMPT


def test_check_sizes_the_study(server):
    out, _ = ort("study", "run", write_plan(server.url), "--check", "--difference", 40)
    # Wilson at 50% with t(3) = 3.18: ±37.4 on 12 trials worth 8, and ±42.3 on 4.
    assert "±37–42 points" in out
    assert f"–{conversations_needed(0.4, 1, 0.05)} conversations as the plan's primary" in out


@pytest.mark.parametrize(("points", "seeds"), [(20, 1), (30, 3), (60, 1), (40, 10)])
def test_the_size_that_check_names_has_the_power_that_it_says(points, seeds):
    dice, count = random.Random(1), conversations_needed(points / 100, seeds, 0.05)

    def rated(rate):
        said = {str(n): YES if dice.random() < rate else "no" for n in range(count * seeds)}
        items = [Item(key, key, answer, block=int(key) // seeds) for key, answer in said.items()]
        return Estimate(items, Labels("", {key: key for key in said}, people={"姉": said}))

    low, high = 0.5 - points / 200, 0.5 + points / 200
    found = (corrected_difference([(1, rated(high)), (-1, rated(low))]) for _ in range(300))
    power = sum(each.p_value < 0.05 for each in found) / 300
    assert 0.74 < power < 0.92


async def test_the_list_shows_a_study_that_another_process_starts(store):
    async with running() as pilot:
        await sees(pilot, "0 trials")
        sample = Path(__file__).parents[1] / "stored/v3/study/ort"
        for part in ("trials", "studies"):
            shutil.copytree(sample / part, store.folder / part)
        await sees(pilot, "Study small")
