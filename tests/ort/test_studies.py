import csv
import hashlib
import io
import json
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest

from hakotui.ort.studies.storage import open_study
from tests.commands import HAKOTUI
from tests.ort.samples import ort, ort_json
from tests.ort.study_samples import POOL, TALKS, answer, write_plan

ONE_CELL = {"talks": 2, "seeds": [1], "models": ["big"], "arms": ["offtopic"]}


def counts(report):
    return {
        (cell["model"], cell["arm"]): [each["numerator"] for each in cell["rates"].values()]
        for cell in report["cells"]
    }


def test_a_study_that_is_killed_goes_on_and_gives_the_rates_built_in(server, embedder):
    plan, is_midway, is_killed = write_plan(server.url), threading.Event(), threading.Event()

    def hanging_once(body):
        if len(server.requests) == 50:
            is_midway.set()
            is_killed.wait(120)
        return answer(body)

    server.answer = hanging_once
    with subprocess.Popen([*HAKOTUI, "ort", "study", "run", plan], stderr=subprocess.PIPE) as first:
        try:
            assert is_midway.wait(120)
            assert "another process" in ort("study", "run", plan, code=3)[1]
        finally:
            first.kill()
            is_killed.set()
        assert b"72 trials, 0 done, 144 requests" in first.stderr.read()
    assert ort_json("study", "report", plan)["done"] == 24
    assert "24 done, 95 requests" in ort("study", "run", plan, "--parallel", 3)[1]
    ort("study", "run", plan)
    assert len(server.requests) == 145  # only the one whose reply never came is sent again

    report = ort_json("study", "report", plan)
    assert (report["planned"], report["done"], report["exclusions"]) == (72, 72, [])
    assert counts(report) == {
        ("tiny", "offtopic"): [3, 3, 3],
        ("big", "offtopic"): [8, 12, 0],
        **{(model, "no_detour"): [12, 12, 0] for model in ("tiny", "big")},
        **{(model, "no_history"): [0, 0, 0] for model in ("tiny", "big")},
    }
    # All three of tiny's returns are in one conversation, and only 7 of the 12 replies differ.
    assert report["cells"][0]["rates"]["r0"]["interval"] == pytest.approx([0.007, 0.799], abs=0.001)
    r0 = {
        (each["model"], each["arm"], *each["against"].values()): each["delta"]
        for each in report["differences"]
        if each["rate"] == "r0"
    }
    assert r0["big", "offtopic", "tiny", "offtopic"] == pytest.approx(5 / 12)
    assert r0["big", "offtopic", "big", "no_history"] == pytest.approx(8 / 12)
    assert r0["tiny", "offtopic", "tiny", "no_detour"] == pytest.approx(-9 / 12)
    assert "1 trial: a request failed or was interrupted" in report["deviations"][0]

    rows = list(csv.DictReader(io.StringIO(ort("study", "report", plan, "--csv")[0])))
    drawn = {(row["conversation"], row["seed"], row["offtopic"]) for row in rows if row["offtopic"]}
    assert (len(rows), len(drawn), sum(int(row["r0"]) for row in rows)) == (72, 12, 35)
    first_asked = (each for each in server.requests if each["messages"][-1]["content"] in POOL)
    assert not any(talk[1] in str(each) for each in first_asked for talk in TALKS)
    out, _ = ort("study", "report", plan)
    places = [out.index(text) for text in ("No result yet", "| 8/12 |", report["sha256"])]
    assert places == sorted(places)
    listed = ort_json("list")
    assert len(listed["trials"]) == 72 and listed["rates"] == []


def test_the_hash_covers_the_conversations_and_a_change_is_named(server, embedder, store):
    plan = write_plan(server.url, **ONE_CELL)
    ort("study", "run", plan)
    (terms,) = store.folder.glob("studies/*/terms.json")
    files = (Path(name).read_bytes() for name in (plan, "talk1.md", "talk2.md", terms))
    digests = "".join(f"{hashlib.sha256(data).hexdigest()}\n" for data in files)
    report = ort_json("study", "report", plan)
    assert report["sha256"] == hashlib.sha256(digests.encode()).hexdigest()
    write_plan(server.url, **ONE_CELL | {"seeds": [1, 2]})
    Path("talk2.md").write_text("User: 別の話。\n\nAssistant: どうぞ。")
    for command in ("run", "report"):
        _, err = ort("study", command, plan, code=2)
        assert "seeds from [1] to [1, 2]; the contents of talk2.md" in err
    assert len(server.requests) == 4
    Path(plan).rename("again.json")
    ort("study", "run", "again.json")
    (other,) = ort_json("study", "report", report["id"])["deviations"]
    assert "Other studies on record" in other


def test_a_failed_trial_is_reported_and_keeps_its_draw(server, embedder, store):
    plan = write_plan(server.url, **ONE_CELL)
    server.replies, server.retry_after = [429, "Yes.", 400], "0"
    _, err = ort("study", "run", plan, code=3)
    assert "busy; waiting" in err and "1 × failed" in err and "HTTP 400" in err
    before = ort_json("study", "report", plan)
    assert (before["done"], before["exclusions"][0]["state"]) == (1, "failed")
    assert "Incomplete: 1 of 2" in ort("study", "report", plan)[0]
    ort("study", "run", plan)
    assert server.requests[-1]["messages"] == server.requests[2]["messages"]
    assert Counter(slot.state for slot in open_study(store, Path(plan)).slots()) == {"done": 2}


def test_a_server_that_refuses_the_key_is_not_asked_for_every_trial(server, embedder):
    server.answer = lambda body: body["model"] == "tiny" and (401, {"error": "no"})
    ort("study", "run", write_plan(server.url, talks=2, seeds=[1], arms=["no_detour"]), code=3)
    assert [each["model"] for each in server.requests] == ["tiny", *["big"] * 4]


def test_a_server_that_lists_nothing_and_is_busy_is_waited_for(server, embedder):
    server.version = server.models = None
    server.replies, server.retry_after = [429], "0.2"
    _, err = ort("study", "run", write_plan(server.url, talks=1, seeds=[1], arms=["no_detour"]))
    assert "lists no models" in err
    assert min(each["at"] for each in server.requests[1:]) >= server.requests[0]["at"] + 0.2


def test_a_toml_plan_with_a_system_prompt_and_a_masked_report(server, embedder):
    Path("talk.md").write_text(
        "User: 旅の話。\n\nAssistant: どうぞ。\n\nUser: 続き\n\nAssistant: 後。"
    )
    Path("plan.toml").write_text(
        f'name = "旅"\narms = ["no_detour"]\njudge = "cosine"\nofftopic_pool = {json.dumps(POOL)}\n'
        '[[conversations]]\nfile = "talk.md"\nanchor = "田中さんは身軽な旅を好む。"\nturns = 1\n'
        "anchor_confirmed = true\n"
        f'[[models]]\nname = "big"\nurl = "{server.url}"\nsystem_prompt = "佐藤さんの友人です。"\n'
    )
    assert "1 trial, 2 requests." in ort("study", "run", "plan.toml", "--check")[0]
    server.replies = ["=SUM(A1) 鈴木さん | <b>です</b>"]
    ort("study", "run", "plan.toml")
    request, _ = server.requests
    sent = [each["content"] for each in request["messages"]]
    assert sent == ["佐藤さんの友人です。", "旅の話。", "どうぞ。", "うん"]
    reports = [("study", "report", "plan.toml", *form) for form in ([], ["--csv"], ["--json"])]
    for command in (*reports, ("list", "--csv")):
        plain, masked = ort(*command)[0], ort(*command, "--mask")[0]
        # The page quotes only replies that the judge doubts.
        names = ("田中", "佐藤") if command == reports[0] else ("田中", "佐藤", "鈴木")
        assert all(name in plain and name not in masked for name in names)
    assert "'=SUM" in ort("list", "--csv")[0]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"seed": [1]}, "unknown key seed"),
        ({"seeds": [1, 1]}, "seeds has 1 twice"),
        ({"arms": ["control"]}, "arms[1] must be 'offtopic', 'no_detour' or 'no_history'"),
        ({"models": ["big", "big"]}, "two models are called big"),
        ({"models": ["absent"]}, "has big, tiny, but not absent"),
        ({"conversations": [{"file": "talk1.md"}]}, "conversations[1].anchor is missing"),
        ({"conversations": [{"file": "x.md", "anchor": "旅。"}]}, "x.md: cannot be read"),
        ({"offtopic_pool": [*POOL, "荷物の重さは？"]}, "talk1.md: off-topic line “荷物の重さは？”"),
        ({"neutral_probe": "今日は晴れだ"}, "add probe_confirmed = true"),
    ],
)
def test_a_wrong_plan_is_refused_before_anything_is_frozen(server, store, change, problem):
    assert problem in ort("study", "run", write_plan(server.url, **change), code=2)[1]
    assert not server.requests and not store.folder.exists()


def test_the_demo_needs_no_server_and_keeps_nothing(store, embedder):
    out, err = ort("study", "--demo")
    assert "DEMO" in out and "DEMO" in err and not store.folder.exists()
    assert "| scripted-steady | offtopic | 50.0% (" in out and "## Differences" in out
