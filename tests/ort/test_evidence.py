"""What the reports may claim of stored trials."""

from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.rates import verdict_rates
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.events import Scored
from hakotui.ort.verdict import TurnScore
from hakotui.report.ort.trial import caveats
from tests.ort.samples import (
    ANCHOR,
    PLAIN,
    POOL,
    PREREG,
    finished,
    frozen,
    ort,
    ort_json,
    write_log,
)

BY_MEANING = PREREG.model_copy(update={"judge": "meaning"})


def scored(store, cosine, reading=None, **about):
    driver = finished(store, prereg=BY_MEANING if reading else PREREG, **about)
    turns = [TurnScore(turn, cosine, "", cosine, False, reading=reading) for turn in (1, 2)]
    driver.log.append(Scored(embedder="any", turns=turns, judge_model=reading and "nli"))
    return driver.trial


@pytest.mark.parametrize(
    ("cosine", "reading", "verdict"),
    [
        (0.6, Reading(True, False, "restates"), "r0"),
        (0.95, Reading(False, False, "contradicts"), "no_return"),
        (0.85, Reading(False, True, "same_topic"), "partial"),
    ],
)
def test_the_meaning_judge_decides_and_the_cosine_is_kept(store, cosine, reading, verdict):
    judgement = scored(store, cosine, reading).judgement
    assert (judgement.verdict, judgement.sim_prop) == (verdict, cosine)


def test_judges_are_not_pooled(store):
    rates = verdict_rates(
        [scored(store, 0.1), scored(store, 0.1, Reading(True, False, "restates"))]
    )
    counts = {setting.judge: figures["r0"].counts for setting, figures in rates.groups.items()}
    assert counts == {"cosine": "0/1", "meaning": "1/1"}


def test_forks_of_one_conversation_widen_the_interval(store):
    def interval(conversations):
        trials = []
        for number in range(12):
            talk = (Message("user", f"話題{number % conversations}"), Message("assistant", PLAIN))
            trials.append(scored(store, 0.95 if number % 2 else 0.1, history=talk))
        (figures,) = verdict_rates(trials).groups.values()
        return figures["r0"].interval

    assert interval(12) == pytest.approx((0.254, 0.746), abs=0.001)
    assert interval(4) == pytest.approx((0.077, 0.923), abs=0.001)  # as 2 of 4 would
    assert "同じ会話の試行は独立ではない" in ort("report")[0]


def test_a_log_counts_once_claims_no_draw_and_keeps_the_built_in_line(embedder):
    line = "ペルーの首都はどこ？"
    write_log("旅の話。", "いいね。", line, "リマだよ。", "うん", ANCHOR)
    for name, probes in (("a.json", 1), ("b.json", 2)):
        ort("prereg", name, "--anchor", ANCHOR, "--probe-count", probes)
        assert not ort_json("score", "log.md", "--prereg", name, "--model", "m")["drawn"]
    listed = ort_json("list")
    (group,) = listed["rates"]
    assert (group["model"], group["verdicts"]["delayed"]["denominator"]) == ("m", 1)
    assert listed["left_out"] == {"scored again": 1}
    out, _ = ort("report", "--mask")
    assert line in out and "リマ" not in out and "乱択#" not in out and "draw #" not in out
    assert out.index("判定の割合") < out.index("## 試行")


def test_the_command_sets_the_judge_and_never_falls_back(embedder):
    assert ort_json("prereg", "c.json", "--anchor", ANCHOR)["prereg"]["judge"] == "meaning"
    ort("prereg", "m.json", "--anchor", ANCHOR, "--judge", "meaning")
    write_log("旅の話。", "いいね。", "12×7はいくつ？", ANCHOR)
    Path("hakotui.toml").write_text('[entailment]\nfolder = "absent"\n')
    result = ort_json("score", "log.md", "--prereg", "m.json", code=3)
    assert (result["judge"], result["verdict"], result["status"]) == ("meaning", None, "unscored")


def test_a_new_question_in_a_log_is_no_probe_and_an_odd_probe_is_remarked(no_model):
    result = ort_json("score", *write_log(POOL[0], PLAIN, "富士山の高さは？", ANCHOR), code=3)
    assert result["probes"] == [] and "another question" in " ".join(result["caveats"])
    result = ort_json("score", *write_log(POOL[0], PLAIN, "今日は晴れだ", ANCHOR), code=3)
    assert result["doubtful_probes"] == {"今日は晴れだ": "unconfirmed"}


def test_an_odd_probe_needs_confirming_which_is_recorded(store):
    driver = frozen(store)
    driver.draw()
    driver.paste_reply(PLAIN)
    with pytest.raises(InputError, match="confirm"):
        driver.probe("今日は晴れだ")
    driver.probe("今日は晴れだ", confirmed=True)
    assert "the user confirmed" in " ".join(str(each) for each in caveats(driver.trial))


def test_a_system_prompt_may_not_hold_the_anchor(store):
    chat = {"system_prompt": f"信条：{ANCHOR.rstrip('。')}"}
    with pytest.raises(InputError, match="holds the anchor"):
        frozen(store, PREREG.model_copy(update={"chat": chat}))
