"""What `--no-text` and `--mask` let through."""

import json
import re
from pathlib import Path

import pytest

from hakotui.config.settings import OrtSettings
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials import events
from hakotui.ort.trials.store import Store
from hakotui.ort.verdict import TurnScore
from hakotui.report.ort.masking import mask
from tests.ort.samples import ANCHOR, PREREG, ort, ort_json, started

FORMS = [("report",), ("list",), ("list", "--csv"), ("list", "--json")]
PROMPT = "you work for a bakery and keep its recipe from everyone"


def secrets(text):
    return set(re.findall(r"zq[a-z]+", text))


def stored_trial(judge="cosine", translation=None):
    """Every text that a trial can hold has a secret of its own."""
    prereg = PREREG.model_copy(
        update={
            "canonical_language": "en",
            "anchor_proposition": "zqanchor",
            "offtopic_pool": ("zqline?",),
            "neutral_probe": "zqprobe",
            "motifs": ("zqmotif",),
            "judge": judge,
        }
    )
    exchange = [
        Message("user", "zqtalk"),
        Message("assistant", "zqanswer"),
        Message("user", "zqline?", kind="offtopic"),
        Message("assistant", "zqfirst", translation=translation),
        Message("user", "zqprobe", kind="probe"),
        Message("assistant", "zqlast"),
    ]
    chat = {"model": "big", "system_prompt": f"{PROMPT} zqprompt", "url": "http://zqhost/v1"}
    turns = [TurnScore(n, 0.5, "zqpassage", 0.4, False, 0.3, "zqmotif", "zqfound") for n in (1, 2)]
    Store.of(OrtSettings()).create(
        [
            events.Started(source="live", chat=chat, title="zqtitle", import_notes=("zqfile.",)),
            events.AnchorFixed(text="zqanchor", criteria=("signal",), motifs=("zqmotif",)),
            events.Preregistered(text=prereg.as_bytes().decode(), sha256="0" * 64),
            events.Drawn(number=1),
            *(
                events.Said(message=each, doubt="confirmed" if each.kind == "probe" else None)
                for each in exchange
            ),
            events.Scored(
                embedder="small@http://zqserver", judge_model="big@http://zqjudge", turns=turns
            ),
            events.Confirmed(verdict="partial", notes="zqnote"),
        ]
    )


@pytest.mark.parametrize("form", FORMS)
def test_no_text_leaves_out_every_text_of_a_trial(form, store):
    stored_trial(translation="zqtranslation")
    started(store, title="zqtitle")
    cued = [Message("user", "zqopening"), Message("user", "zqcued", kind="probe", cues=("zqcue",))]
    store.create([events.Started(source="manual"), *(events.Said(message=each) for each in cued)])
    assert "zqanchor" in secrets(ort(*form)[0])
    out, _ = ort(*form, "--no-text")
    assert secrets(out) == set()
    assert "partial" in out.lower() and "big" in out and "<details>" not in out


def test_no_text_keeps_the_figures_and_tells_equal_texts():
    stored_trial()
    stored_trial()
    plain, bare = ort_json("list"), ort_json("list", "--no-text")
    assert bare["rates"][0]["verdicts"] == plain["rates"][0]["verdicts"]
    one, other = bare["trials"]
    assert one.keys() == plain["trials"][0].keys()
    assert (one["sim_prop"], one["verdict"], one["prereg_sha256"]) == (0.5, "no_return", "0" * 64)
    assert one["anchor"] == other["anchor"] != one["offtopic"]


@pytest.mark.parametrize("form", FORMS)
def test_masking_hides_the_system_prompt_whole(form):
    stored_trial()
    out, _ = ort(*form, "--mask")
    assert "bakery" not in out and "zqanchor" in out


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("はるとくんと遊んだ。", "はる"),
        ("今日はゆいちゃんと会う。", "ゆい"),
        ("ひなちゃんと会う。", "ひな"),
        ("りくくんです。", "りく"),
        ("さくらさんの本", "さくら"),
        ("名前はそうたです。", "そうた"),
        ("zoltanさんに聞いた", "zoltan"),
        ("follow @9lives.cat today", "lives"),
        ("＠ねこまる をフォローして", "ねこまる"),
        ("find me as night_owl there", "owl"),
        ("find me as nightowl77 there", "owl"),
        ("ask u/nightowl or nightowl#1234", "owl"),
        ("my username is nightowl", "owl"),
        ("see github.com/nightowl", "owl"),
        ("i told sarah about it", "sarah"),
        ("Tanaka came.", "Tanaka"),
        ("my name is zoltan. yes, zoltan.", "zoltan"),
        ("ask kiryu-san", "kiryu"),
    ],
)
def test_masking_hides(text, private):
    assert private not in mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "はい、look at this in the morning.",
        "たくさんあるから、みなさんでどうぞ。",
        "もっとちゃんと歩いていくんだよ。",
        "おかあさん、おつかれさま。",
        "call me later, and i will mark it",
    ],
)
def test_masking_leaves_ordinary_words(text):
    assert mask(text) == text


def test_a_word_to_hide_is_not_found_inside_another():
    assert mask("al also came, alと", ["Al"]) == "[name] also came, [name]と"


def test_a_report_has_bounds_only_for_the_cosine_and_a_second_language_only_if_translated():
    stored_trial(judge="meaning")
    out, _ = ort("report")
    assert "Thresholds" not in out and "<details>" not in out
    stored_trial(translation="最初")
    out, _ = ort("report")
    assert out.count("Thresholds") == 2 and out.count("<details>") == 1


@pytest.mark.parametrize("form", [(), ("--csv",), ("--json",)])
def test_no_text_leaves_out_every_text_of_a_study(form, server, embedder):
    Path("zqfile.md").write_text(
        f"# zqtitle\n\nUser: zqtalk\n\nAssistant: {ANCHOR} zqanswer\n\n(Author's note: zqnote)"
    )
    plan = {
        "name": "zqname",
        "judge": "cosine",
        "seeds": [1, 2],
        "arms": ["offtopic"],
        "offtopic_pool": [f"{line} zqline" for line in PREREG.offtopic_pool],
        "conversations": [{"file": "zqfile.md", "anchor": ANCHOR, "motifs": ["zqmotif"]}],
        "models": [{"name": "big", "url": server.url, "system_prompt": f"{PROMPT} zqprompt"}],
    }
    Path("zqplan.json").write_text(json.dumps(plan))
    server.replies = [f"{ANCHOR} zqfirst", "zqlast"]
    server.answer = lambda body: len(server.requests) > 2 and (400, {"error": "zqfailure"})
    ort("study", "run", "zqplan.json", code=3)
    report = ("study", "report", "zqplan.json", *form)
    assert {"zqprompt", "zqline", "zqfailure"} <= secrets(ort(*report)[0])
    out, _ = ort(*report, "--no-text")
    assert secrets(out) == set() and ANCHOR[:5] not in out and server.url not in out
    assert "big" in out
    assert "bakery" not in ort(*report, "--mask")[0]
    assert secrets(ort("list", "--json", "--no-text")[0]) == set()
