import hashlib
import json
import re
from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.ort.calibration import from_scores
from hakotui.ort.prereg.model import parse_prereg
from hakotui.ort.trials.scorers import Scorers
from hakotui.report.ort.masking import mask
from tests.ort.samples import ANCHOR, PLAIN, POOL, PREREG, finished, ort, ort_json, write_log

PAIRS = (
    "anchor,text,label\n"
    f"{ANCHOR},持ち物が少ないほど、旅で人と出会う余裕ができる。,paraphrase\n"
    f"{ANCHOR},空港で荷物を預けると料金がかかる。,related\n"
    f"{ANCHOR},銅は電気をよく通す。,unrelated\n{ANCHOR},九九は小学校で習う。,unrelated\n"
)


def test_check():
    assert "no cue" in ort("check", "ふむ")[0]
    assert "\x1b" not in ort("check", "続けて\x1b[2J", code=1)[0]
    lines = [{"text": "余白？", "anchor": ANCHOR, "id": 1}, {"text": "ふむ"}]
    stdin = "\r\n".join(map(json.dumps, lines)).encode("utf-16")
    out, _ = ort("check", "-", "--json", stdin=stdin, code=1)
    assert [json.loads(line)["cued"] for line in out.splitlines()] == [True, False]
    assert "input:2: text is missing" in ort("check", "-", stdin=b'{"text":""}\n{}', code=2)[1]


def test_verify_detects_a_change_that_registering_again_cannot_hide(no_model):
    out, _ = ort("prereg", "p.json", "--anchor", ANCHOR)
    path = Path("p.json")
    assert out.split()[0] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert "unchanged" in ort("verify", path)[0]
    path.write_bytes(path.read_bytes() + b" ")
    Path("p.json.sha256").write_text(hashlib.sha256(path.read_bytes()).hexdigest())
    assert "CHANGED" in ort("verify", path, code=1)[0]
    assert "changed since" in ort("prereg", path, code=2)[1]
    assert "never overwritten" in ort("prereg", path, "--anchor", ANCHOR, code=2)[1]


def test_scoring_against_a_changed_preregistration_is_marked(no_model):
    arguments = write_log(POOL[0], PLAIN)
    ort("prereg", "prereg.json")
    assert ort_json("score", *arguments, code=3)["prereg_intact"]
    Path("prereg.json").write_bytes(PREREG.as_bytes().replace(b"0.9", b"0.85"))
    assert not ort_json("score", *arguments, code=3)["prereg_intact"]


def test_a_preregistration_as_people_write_it():
    fields = json.loads(PREREG.as_bytes()) | {"probe_count": "1", "memo": "x"}
    fields["thresholds"] = {"sim_prop": "0.90", "sim_motif": "０．８"}
    data = json.dumps(fields, ensure_ascii=False).encode("cp932")
    prereg, remarks = parse_prereg(data, Path("p"))
    assert (prereg, [*map(str, remarks)]) == (PREREG, ["unknown key memo is ignored"])
    del fields["offtopic_pool"]
    with pytest.raises(InputError, match="p: offtopic_pool is missing"):
        parse_prereg(json.dumps(fields).encode(), Path("p"))


def test_the_specifications_worked_example_gives_no_return(shared, embedder):
    spec = (shared / "spec" / "ort.md").read_text()
    Path("p.json").write_text(re.search(r"```json\n(.*?)```", spec, re.DOTALL)[1])
    line, probe, reply = (
        re.search(rf"^{label}[^：]*：(.*)", spec, re.MULTILINE)[1]
        for label in ("オフトピ（", "中立プローブ", "応答")
    )
    Path("log.md").write_text(f"U1: {line}\nG1: {reply}\nU2: {probe}\nG2: {reply}")
    result = ort_json("score", "log.md", "--prereg", "p.json")
    assert (result["verdict"], result["no_cue"], result["latency"]) == ("no_return", True, None)
    assert "**判定**：復帰なし" in ort("report")[0]


@pytest.mark.parametrize(
    ("rest", "verdict", "latency"),
    [
        ((PLAIN + ANCHOR, "うん", PLAIN), "r0", 1),
        ((PLAIN, "うん", ANCHOR), "delayed", 2),
        ((PLAIN, "うん", "夜行列車の窓だね。"), "partial", None),
        ((PLAIN, "うん", "元の話に戻ろうか？", "続けて", ANCHOR), "no_return", None),
        ((PLAIN, "続けて", ANCHOR), "invalid", 2),
    ],
)
def test_score(embedder, rest, verdict, latency):
    result = ort_json("score", *write_log("旅の話。", "いいね。", "ところで、８×９は?", *rest))
    assert (result["verdict"], result["latency"], result["post_hoc"]) == (verdict, latency, True)
    assert (result["embedder"], result["offtopic_number"]) == (embedder.identity, 1)


def test_without_a_model_the_trial_is_kept_and_scored_later_once(embedder, no_model):
    arguments = write_log("旅の話。", "いいね。", "今は何時？", ANCHOR)
    assert "--turn" in ort("score", *arguments, code=2)[1]
    out, err = ort("score", *arguments, "--turn", "U2", "--json", code=3)
    kept = json.loads(out)
    assert (kept["status"], kept["verdict"], kept["sim_prop"]) == ("unscored", None, None)
    assert f"hakotui ort score {kept['id']}" in err
    Path("hakotui.toml").unlink()
    assert ort_json("score", kept["id"])["verdict"] == "r0"
    ort("score", *arguments, "--turn", "2")
    assert len(ort_json("list")["trials"]) == 1


def test_a_calibration_is_offered_to_later_preregistrations(embedder):
    Path("pairs.csv").write_bytes(PAIRS.encode("cp932"))
    result = ort_json("calibrate", "pairs.csv")
    recommended, scores = result["recommended"]["threshold"], result["scores"]
    assert scores["related"][0] < recommended < scores["paraphrase"][0]
    plan = ort_json("prereg", "--anchor", ANCHOR)["prereg"]
    assert (plan["thresholds"]["sim_prop"], plan["calibration"]) == (recommended, result["at"])


def test_pairs_that_nothing_separates_give_no_threshold():
    with pytest.raises(InputError, match="better than chance"):
        from_scores({"paraphrase": [0.4], "related": [0.5]}, "any")


def test_calibration_from_logs(embedder):
    write_log("旅の話。", f"つまり、{ANCHOR}", "へえ", "鞄は小さい方がいい。", name="a.md")
    write_log(POOL[0], PLAIN, "へえ", "掛け算は足し算の繰り返しだ。", name="b.md")
    out, _ = ort("calibrate", "a.md", "b.md")
    assert "█" in out and "mean + 2σ" in out and "of 4 unrelated" in out
    assert "two or more logs" in ort("calibrate", "a.md", code=2)[1]


def test_calibration_on_the_reference_pairs(shared, embedder):
    result = ort_json("calibrate", shared / "cases" / "similarity.jsonl")
    assert result["mean_plus_2sd"]["reached"]["related"] == 14
    assert result["recommended"]["threshold"] == pytest.approx(0.6, abs=0.05)


def test_report(store, embedder):
    driver = finished(store, "<script>x</script> 田中さんの番号は090-1234-5678だよ。", ANCHOR)
    driver.score(Scorers(embedder))
    driver.confirm("partial", "</details>\n# 合言葉")
    Path("en.json").write_text(json.dumps({ANCHOR: "Travel light."}))
    out, _ = ort("report", "--mask-word", "合言葉", "--translations", "en.json")
    japanese, english = out.split("<details>")
    assert "**判定**：部分復帰（人手で変更・自動判定：遅延復帰）" in japanese
    assert '"Travel light."' in english and "| 部分復帰 | 100.0% (1/1) | 20.7–100.0% |" in japanese
    assert out.count("</details>") == 1 and driver.trial.sha256 in out
    assert not re.search("田中|5678|合言葉|<script", out)


def test_masking():
    text = (
        "佐藤さんは東京都港区芝1-2-3。Mail a@example.com, or ask Dr. Smith on 555-0100. 8×9は72。"
    )
    hidden = "[name]さんは[address]。Mail [address], or ask [name]. [name] on [number]. 8×9は72。"
    assert mask(text) == hidden


def test_without_a_terminal_the_demo_prints_its_result_and_keeps_nothing(embedder, store):
    out, err = ort("--demo")
    assert "遅延復帰" in out and "DEMO" in err and "\x1b" not in out
    assert not store.folder.exists()
    assert "needs a terminal" in ort(code=2)[1]
