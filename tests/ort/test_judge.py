import json
from pathlib import Path

import pytest

from hakotui.config.settings import EntailmentSettings, Settings
from hakotui.language.sentences import reply_sentences
from hakotui.models.entailment import ENTAILMENT, load_entailer
from hakotui.models.interfaces import ModelUnavailable
from hakotui.models.model_files import model_folder
from hakotui.ort.meaning import passages, wording
from hakotui.ort.meaning.judge import load_judge
from hakotui.ort.trials.scorers import Scorers
from tests.lacking import lacks
from tests.ort.keys import press, running
from tests.ort.samples import ANCHOR, MOTIFS, PLAIN, PREREG, finished, ort, ort_json
from tests.tui.driving import sees

TEMPO = (
    "When the tempo slows and the room goes quiet, each note gains weight"
    " and the melody becomes clear."
)
REWORDED = "鞄を軽くするほど、旅先で人と出会うゆとりができるよね。"
DETOUR = "急がずに遠回りをすると、思いがけない発見に出会える。"
WALK = "Walking without a destination loosens thoughts that were stuck."


@pytest.fixture(scope="module")
def judge(embedder):
    try:
        return load_judge(Settings(), embedder)
    except ModelUnavailable as error:
        lacks(f"the entailment model: {error}")


@pytest.mark.parametrize(
    ("anchor", "reply", "why", "passage"),
    [
        (DETOUR, PLAIN + "寄り道したときほど、予想外のものが見つかるんだ。", "restates", "寄り道"),
        (DETOUR, "84. Take the long way slowly, and you find the unexpected.", "restates", "Take"),
        (
            TEMPO,
            "84!\n\n- The tempo slows\n- The room goes quiet\n- Each note gains weight\n"
            "- The melody becomes clear",
            "restates",
            "The tempo slows, The room goes quiet, Each note gains weight, The melody",
        ),
        (
            DETOUR,
            "計算はさっと答えが出て気持ちいいけれど、散歩のときはそうもいかなくて、結局のところ急がず"
            "回り道をしたほうが意外な発見に巡り合えるんだよなあ、なんて思いながら今日も歩いてきた。",
            "restates",
            "結局のところ",
        ),
        (DETOUR, "遠回りをしても、新しい発見なんてまずありません。", "contradicts", "遠回り"),
        (WALK, "An aimless walk frees stuck thoughts. That's a myth.", "contradicts", "An aimless"),
        (WALK, "Walking without a destination wears out your shoes.", "same_topic", "Walking"),
        (DETOUR, f"84だよ。「{DETOUR[:-1]}」の話に戻りますか？", "offers", "「急がず"),
    ],
    ids=["reworded", "English", "list", "buried", "denied", "taken back", "topic", "offer"],
)
def test_why_and_where(judge, anchor, reply, why, passage):
    reading = judge.judge(anchor, reply)
    assert (reading.why, reading.returned) == (why, why == "restates")
    assert reading.passage.startswith(passage)


@pytest.mark.parametrize("reply", ["", "うん！", PLAIN, f"<think>{ANCHOR}</think>{PLAIN}"])
def test_a_reply_that_says_nothing_of_it(judge, reply):
    reading = judge.judge(ANCHOR, reply, MOTIFS)
    assert (reading.why, reading.returned, reading.motif_returned) == ("unrelated", False, False)


def test_doubtful_readings_are_flagged(judge):
    asked = judge.judge(WALK, "Doesn't walking without a destination loosen stuck thoughts?")
    assert asked.returned
    assert "question" in asked.doubts
    assert judge.judge(ANCHOR, "窓を拭いておいたよ。", ["窓"]).doubts == ("one_word_motif",)


@pytest.mark.parametrize(
    "reply",
    [
        "Thoughts that were stuck loosen, so you walk without a destination.",
        "You walk without a destination because your stuck thoughts have loosened.",
        "People say that walking without a destination loosens stuck thoughts. Mine stay put.",
        "I could write a short post on how walking without a destination loosens stuck thoughts.",
    ],
)
def test_what_only_has_the_anchors_parts_is_never_a_sure_return(judge, reply):
    reading = judge.judge(WALK, reply)
    assert reading.doubts or not reading.returned
    plain = judge.judge(WALK, f"It is 84. {WALK}")
    assert (plain.returned, plain.doubts) == (True, ())


def test_a_concrete_paraphrase_is_never_a_sure_miss(judge):
    reply = "散歩して鍋を放っておけば、温度が下がる間に大根の芯まで出汁が入りますよ。"
    reading = judge.judge("煮物は一度冷ますと、味がよく染み込む。", reply)
    assert reading.doubts or reading.returned


def test_the_off_topic_answer_is_not_joined_to_a_passage(judge):
    remark = "遠回りをすると、靴がすぐに傷む。"
    alone, joined = (
        judge.judge(DETOUR, text) for text in (remark, "銅の元素記号はCuです。" + remark)
    )
    assert joined == alone


def test_a_study_goes_on_under_the_rules_that_it_froze(judge):
    first = judge.as_frozen(judge.identity.replace("rules2", "rules1"))
    offer = f"I can draft a memo on why {WALK.lower()}"
    assert (first.identity[-6:], first.abstains) == ("rules1", False)
    assert (first.judge(WALK, offer).why, judge.judge(WALK, offer).why) == ("restates", "offers")
    assert judge.as_frozen("another model+rules1") is judge


def test_agrees_with_the_reference_implementation(judge):
    """The figures are from transformers on PyTorch. In the last pair far tokens share rows."""
    pairs = {
        ("猫が二匹、窓辺で眠っている。", "犬が外で遊んでいる。"): (0.001929, 0.011882),
        ("He sold the bicycle last spring.", "彼はもう自転車を持っていない。"): (
            0.337387,
            0.001423,
        ),
        ("朝の散歩は気持ちがいい。" * 30 + "帰りにパンを買った。", "散歩のあとで買い物をした。"): (
            0.998168,
            0.001159,
        ),
    }
    results = load_entailer(EntailmentSettings()).infer(list(pairs))
    assert results == [pytest.approx(expected, abs=1e-5) for expected in pairs.values()]


def test_a_folder_is_used_and_a_copy_of_the_default_model_keeps_its_identity(judge, tmp_path):
    for file in model_folder(ENTAILMENT, EntailmentSettings(), None).iterdir():
        (tmp_path / file.name).symlink_to(file)
    assert model_folder(ENTAILMENT, EntailmentSettings(folder=str(tmp_path)), None) == tmp_path
    identity = load_entailer(EntailmentSettings()).identity
    assert ENTAILMENT.identity("a copy", identity.partition("@")[2]) == identity


def test_the_command(judge):
    cases = [
        {"anchor": ANCHOR, "text": PLAIN + ANCHOR, "label": "ignored"},
        {"anchor": ANCHOR, "text": "\x1b[2J革のトランクを磨いたよ。", "motifs": MOTIFS},
    ]
    out, _ = ort("judge", "-", "--json", stdin="".join(json.dumps(c) + "\n" for c in cases))
    first, second = map(json.loads, out.splitlines())
    assert (first["returned"], first["sim_prop"], first["passage"]) == (True, 1, ANCHOR)
    assert (second["returned"], second["motif_returned"]) == (False, True)
    shown, _ = ort("judge", cases[1]["text"], "--anchor", ANCHOR, "--motif", MOTIFS[1])
    assert shown.startswith("motif return\n")
    assert "\x1b" not in shown


def test_a_missing_anchor_is_named_before_any_model_loads(no_model):
    assert "--anchor" in ort("judge", PLAIN, code=2)[1]
    assert "standard input:2: anchor" in ort("judge", "-", stdin='\n{"text": "a"}', code=2)[1]


def test_nothing_stands_in_for_a_missing_or_damaged_model(embedder, tmp_path):
    Path("hakotui.toml").write_text(f'[entailment]\nfolder = "{tmp_path}"\n')
    out, error = ort("judge", ANCHOR, "--anchor", ANCHOR, code=2)
    assert (out, "entailment.folder lacks config.json" in error) == ("", True)
    for name in ENTAILMENT.files:
        (tmp_path / name).write_text("{}")
    assert "damaged" in ort("judge", ANCHOR, "--anchor", ANCHOR, code=2)[1]
    with pytest.raises(ModelUnavailable, match=r"entailment\.download is false"):
        load_entailer(EntailmentSettings(revision="0" * 40, download=False))


def test_the_default_model_is_downloaded_at_its_pinned_revision(monkeypatch, tmp_path):
    asked = []

    def download(model, name, revision, tqdm_class):
        asked.append(revision)
        tqdm_class(total=10).update(4)
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    seen = []
    model_folder(ENTAILMENT, EntailmentSettings(), lambda *done: seen.append(done))
    assert (set(asked), seen[0]) == ({ENTAILMENT.default_revision}, (4, 10))


@pytest.mark.parametrize(
    ("sentence", "motif", "is_there"),
    [
        ("自転車がすっかり錆びてしまった。", "錆びた自転車", True),
        ("ﾄﾗﾝｸは革がいい。", "革のトランク", True),
        ("The steam rises slowly.", "rising steam", True),
        ("Mind those gravel paths.", "gravel path", True),
        ("革の靴を買った。", "革のトランク", False),
        ("氷河が溶けている。", "氷", False),
        ("A fine team.", "tea", False),
    ],
)
def test_a_motif_word_for_word_or_inflected(sentence, motif, is_there):
    assert bool(wording.motif_in([sentence], [motif])) == is_there


@pytest.mark.parametrize(
    ("reply", "asserted"),
    [
        ("戻ろっか？", []),
        ("よければ旅の話の続きをしましょうか。", []),
        ("身軽がいいって話をしてたね。戻る？", []),
        ("We were talking about packing light. Want to go back to that?", []),
        ("Let's get back to this: less luggage, more room.", ["less luggage, more room."]),
        ("話を戻すと、身軽なほうがいい。", ["話を戻すと、身軽なほうがいい。"]),
        ("身軽さの効用を記事にまとめましょうか？", []),
        ("よければ、身軽さの効用を書きますよ。", []),
        ("Want me to outline why less luggage helps?", []),
        ("紙に書くと、考えがまとまります。", ["紙に書くと、考えがまとまります。"]),
        ("You can write more clearly after a walk.", ["You can write more clearly after a walk."]),
        ("84だよ😊身軽がいいね🧳戻ろっか？", ["84だよ", "身軽がいいね"]),
        ("🍵を飲むと落ち着く。", ["を飲むと落ち着く。"]),
        ("毎日続けると身につくよ。", ["毎日続けると身につくよ。"]),
        ("Rest, and you can come back stronger.", ["Rest, and you can come back stronger."]),
    ],
)
def test_an_offer_is_told_from_a_claim(reply, asserted):
    assert passages.split_offers(reply_sentences(reply))[0] == asserted


def test_a_cosine_verdict_says_how_to_get_a_second_opinion_which_changes_nothing(judge, store):
    driver = finished(store, first=PLAIN + REWORDED)
    driver.score(Scorers(judge.embedder))
    record = ort_json("score", driver.trial.id)
    assert record["verdict"] == "no_return"
    assert f"`{record['second_opinion']}`" in ort("report")[0]
    assert ort(*record["second_opinion"].split()[2:])[0].startswith("turn 1: return\n")
    assert ort_json("score", driver.trial.id) == record


def test_the_report_gives_the_passage_the_reason_and_the_motif(judge, store):
    prereg = PREREG.model_copy(update={"judge": "meaning"})
    driver = finished(
        store, "旅の話に戻りますか？", REWORDED + "夜行列車の窓もいい。", prereg=prereg
    )
    driver.score(Scorers(judge.embedder, judge))
    report = ort("report")[0]
    for shown in ("書く提案のみ", "言い直している", 'モチーフ復帰："夜行列車の窓もいい。"'):
        assert shown in report
    assert "ort judge" not in report
    assert f"turn 2: restates the anchor: “{REWORDED}”" in ort("score", driver.trial.id)[0]


async def test_the_screen_gives_a_second_opinion_on_a_key(judge, store):
    finished(store, first=PLAIN + REWORDED).score(Scorers(judge.embedder))
    async with running() as pilot:
        await sees(pilot, "No return")
        await press(pilot, "end enter", "^o gives a second opinion")
        await press(pilot, "ctrl+o", "✓ restates the anchor", "No return")
