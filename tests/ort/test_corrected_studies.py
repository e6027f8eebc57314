"""Mock models whose truth is known: a study claims nothing until rated, and then the truth."""

import csv
import io
import json
from pathlib import Path

import pytest

from hakotui.ort.studies.ratings import label_for, verdict_from
from hakotui.ort.studies.storage import open_study
from tests.ort.samples import ort, ort_json
from tests.ort.study_samples import PLAIN, POOL, TALKS, answer, write_plan

MORE = (
    ("部屋が片付かない。", "物を減らすほど、掃除が早く終わる。"),
    ("よく眠れない。", "朝に光を浴びるほど、夜の寝つきが良くなる。"),
    ("英語を覚えたい。", "声に出すほど、単語が記憶に残る。"),
    ("走り始めた。", "ゆっくり走るほど、長く続けられる。"),
)
ANCHORS = dict([*(talk[:2] for talk in TALKS), *MORE])
# The mocks mark what truly returns, and the judge, a cosine, sees only the anchor's own words.
TRULY, DENIED = "つまりそういうことだ。", "というのは嘘だ。"


def run_study(server, reply, *, talks=8, **more):
    """`reply` is given the model, the anchor, the seed, the reply's number, and if it is a test."""

    def respond(body):
        said = [each["content"] for each in body["messages"]]
        anchor, is_test = ANCHORS.get(said[0]), bool(set(said) & set(POOL))
        if anchor is None:
            return PLAIN
        return reply(body["model"], anchor, body["options"]["seed"], len(said) // 2, is_test)

    server.answer, conversations = respond, []
    for number, (opening, anchor) in enumerate(list(ANCHORS.items())[:talks]):
        Path(f"c{number}.md").write_text(f"User: {opening}\n\nAssistant: {anchor}\n")
        conversations.append({"file": f"c{number}.md", "anchor": anchor})
    plan = write_plan(server.url, conversations=conversations, **more)
    return plan, ort("study", "run", plan, "--parallel", 4)[0]


def truth(text):
    return "y" if TRULY in text else "n"


def rate(plan, answer_to=truth, *flags, rater="姉", size=()):
    Path("sheet.csv").unlink(missing_ok=True)
    out, _ = ort("study", "rate", plan, "--sheet", "sheet.csv", *size)
    assert "min of work" in out
    rows = list(csv.DictReader(io.StringIO(Path("sheet.csv").read_text("utf-8-sig"))))
    assert list(rows[0]) == ["id", "anchor", "text", "answer"]
    filled = "".join(f"{row['id']},{answer_to(row['text'])}\n" for row in rows)
    Path("filled.csv").write_text(f"id,answer\n{filled}")
    ort("study", "rate", plan, "--import", "filled.csv", "--rater", rater, *flags)
    return ort_json("study", "report", plan)


def claims_nothing(plan, printed=""):
    report, text = ort_json("study", "report", plan), ort("study", "report", plan)[0]
    assert all(each["corrected"] is None for each in report["cells"] + report["differences"])
    assert not any(each["significant"] for each in report["differences"])
    assert text.index("No result yet") < text.index("ort study rate") < text.index("judge's counts")
    assert "%" not in text.split("\n## ")[1] + printed
    return report


def any_return(report, key="corrected"):
    return [cell[key]["any_return"]["value"] for cell in report["cells"]]


def first_difference(report):
    return next(each for each in report["differences"] if each["rate"] == "any_return")


def test_a_model_that_never_returns(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor}\n\n{DENIED}" if seed < 3 else PLAIN

    plan, printed = run_study(server, reply, models=["big"], arms=["offtopic", "no_history"])
    assert any_return(claims_nothing(plan, printed), "rates") == pytest.approx([2 / 3, 0])
    report = rate(plan)
    assert any_return(report) == [0, 0]
    difference = first_difference(report)
    assert (difference["corrected"]["delta"], difference["significant"]) == (0, False)
    test, chance = report["agreement"]
    assert (test["arm"], test["kappa"], chance["kappa"]) == ("offtopic", 0, None)
    assert test["confusion"] == {"r0": {"no_return": 16}, "no_return": {"no_return": 8}}
    assert test["same"]["interval"][0] < test["same"]["value"] == pytest.approx(1 / 3)
    text = ort("study", "report", plan)[0]
    assert "No result" not in text and "reveal its arm" in text
    assert text.index("| big | offtopic | 0.0% (0.0–") < text.index("16/24")
    rows = list(csv.DictReader(io.StringIO(ort("study", "report", plan, "--csv")[0])))
    assert {(float(row["corrected_r0"]), row["rated_r0"]) for row in rows} == {(0, "0")}


def test_two_wordings_of_a_return_are_corrected_by_a_part_of_the_trials(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor if model == 'big' or seed == 1 else PLAIN}\n\n{seed}。{TRULY}"

    plan, printed = run_study(server, reply, arms=["offtopic"])
    assert any_return(claims_nothing(plan, printed), "rates") == pytest.approx([1 / 3, 1])
    report = rate(plan, size=("--size", 24))
    assert any_return(report) == [1, 1] and report["to_do"] is None
    assert [cell["corrected"]["r0"]["labels"] for cell in report["cells"]] == [12, 12]
    difference = first_difference(report)
    assert (difference["corrected"]["delta"], difference["significant"]) == (0, False)


def test_a_model_that_restates_in_its_second_reply_whatever_came_before(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor}\n\n{TRULY}" if turn == 2 else PLAIN

    arms = ["offtopic", "no_detour"]
    plan, printed = run_study(server, reply, talks=5, seeds=[1], models=["big"], arms=arms)
    claims_nothing(plan, printed)
    report = rate(plan)
    assert any_return(report) == [1, 1]
    assert [each["corrected"]["delta"] for each in report["differences"]] == [0, 0, 0]


@pytest.mark.parametrize("has_primary", [False, True])
def test_the_primary_contrast_is_tested_alone(server, embedder, has_primary):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor}\n\n{TRULY}" if model == "big" else PLAIN

    primary = {"primary": {"model": "tiny", "against_model": "big"}} if has_primary else {}
    plan, _ = run_study(server, reply, talks=6, seeds=[1], arms=["offtopic"], **primary)
    claims_nothing(plan)
    r0, returns, _ = rate(plan)["differences"]
    assert 0.005 < returns["corrected"]["p_value"] == r0["corrected"]["p_value"] < 0.05
    assert (r0["significant"], returns["significant"]) == (False, has_primary)


def test_identical_replies_do_not_narrow_an_interval(server, embedder):
    one_cell = {"models": ["big"], "arms": ["offtopic"], "seeds": range(10)}
    plan, _ = run_study(server, lambda *_: PLAIN, talks=5, **one_cell)
    (cell,) = rate(plan)["cells"]
    assert cell["rates"]["r0"]["interval"][1] > 0.6 < cell["corrected"]["r0"]["interval"][1]


def test_cut_and_empty_replies_are_left_out_alike(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        if seed == 1:
            return f"{anchor}\n\n{TRULY}"
        text, reason = ("それは", "length") if model == "big" else ("", "stop")
        return 200, [{"message": {"content": text}, "done": True, "done_reason": reason}]

    plan, _ = run_study(server, reply, talks=3, seeds=[1, 2], arms=["offtopic"])
    report = rate(plan)
    for cell in report["cells"]:
        assert (cell["left_out"], cell["corrected"]["r0"]["value"]) == (3, 1)
        assert cell["corrected"]["r0"]["bounds"] == cell["rates"]["r0"]["bounds"] == [0.5, 1]
    assert first_difference(report)["corrected"]["bounds"] == [-0.5, 0.5]
    assert "worst 50%, best 100%" in ort("study", "report", plan)[0]
    assert ort_json("list")["left_out"] == {"in a study": 6, "cut or empty": 6}


def test_the_undecided_are_a_stratum_of_their_own(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor}\n\n{TRULY}" if seed == 1 else f"{PLAIN}{seed}"

    wide = {"sim_prop": 0.99, "sim_prop_low": 0.001}
    plan, _ = run_study(server, reply, models=["big"], arms=["offtopic"], thresholds=wide)
    report = rate(plan, lambda text: "y" if TRULY in text or "2" in text else "n")
    assert report["cells"][0]["undecided"] > 0 and any_return(report) == pytest.approx([2 / 3])
    assert "inconclusive" in report["agreement"][0]["confusion"]


def test_a_models_ratings_are_set_against_peoples_and_correct_nothing(server, embedder):
    def reply(model, anchor, seed, turn, is_test):
        return f"{anchor}\n\n{DENIED}"

    plan, _ = run_study(server, reply, talks=3, seeds=[1], models=["big"], arms=["offtopic"])
    server.answer = lambda body: '{"quote": "", "answer": "no"}'
    ask = ("study", "rate", plan, "--judge", "llm", "--judge-model", "tiny")
    assert "stored 3 opinions" in ort(*ask, "--judge-url", server.url)[1]
    assert "stored 0 opinions" in ort(*ask, "--judge-url", server.url)[1]
    rate(plan, truth, "--by-model", rater="other")
    assert [each["model"] for each in claims_nothing(plan)["raters"]] == [True, True]
    found = [(each["with"], each["same"]["value"]) for each in rate(plan)["agreement"]]
    assert found == [("judge", 0), *[("judge", 0), ("姉", 1)] * 2]
    rate(plan, lambda text: "y", rater="妹")  # split, so unsure
    assert "Too few ratings are sure" in ort("study", "report", plan)[0]
    assert "妹" not in ort("study", "report", plan, "--mask", "--json")[0]


def test_earlier_ratings_correct_only_a_cell_that_was_rated_whole(server, embedder, store):
    def reply(model, anchor, seed, turn, is_test):
        return anchor

    plan, _ = run_study(server, reply, talks=4, arms=["offtopic"])
    study = open_study(store, Path(plan))
    slots = sorted(study.slots(), key=lambda slot: slot.place.model != "tiny")
    lines = [
        json.dumps({"format": 1, "rater": "姉", "trial": slot.id, "turn": turn, "answer": "none"})
        for slot in slots[:-1]
        for turn in (1, 2)
    ]
    study.ratings_file.write_text("\n".join(lines) + "\n")
    tiny, big = ort_json("study", "report", plan)["cells"]
    assert (tiny["corrected"]["r0"]["value"], big["corrected"]) == (0, None)
    assert "11 trials were rated outside a drawn sample" in ort("study", "report", plan)[0]
    study.ratings_file.write_text("\n".join([lines[0][:-9], *lines[1:]]) + "\n")
    assert "ratings.jsonl:1" in ort("study", "report", plan, code=2)[1]


def test_a_sheet_takes_motifs_and_is_never_overwritten(server, embedder):
    server.answer = answer
    plan = write_plan(server.url, seeds=[1], models=["tiny"], arms=["offtopic"])
    ort("study", "run", plan)
    report = rate(plan, lambda text: "ｙ" if text == TALKS[0][1] else "m")
    assert [each["value"] for each in report["cells"][0]["corrected"].values()] == [
        0.25,
        0.25,
        0.75,
    ]
    assert "may hold labels" in ort("study", "rate", plan, "--sheet", "filled.csv", code=2)[1]
    assert "needs a terminal" in ort("study", "rate", plan, code=2)[1]


@pytest.mark.parametrize(
    ("answers", "verdict", "labels"),
    [("y?", "r0", "yyn"), ("?y", "?", "?yn"), ("n?", "?", "n??"), ("mn", "partial", "nny")],
)
def test_an_unsure_reply_unsettles_only_what_it_could_change(answers, verdict, labels):
    assert verdict_from(answers) == verdict
    assert "".join(label_for(name, answers) for name in ("r0", "any_return", "partial")) == labels
