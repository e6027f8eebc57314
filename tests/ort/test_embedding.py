import numpy as np
import pytest

from hakotui.config.settings import EmbeddingSettings
from hakotui.language.sentences import reply_sentences, within
from hakotui.models.embedding import ModelUnavailable, load_embedder
from hakotui.models.embedding_local import EMBEDDING
from hakotui.models.model_files import model_folder
from hakotui.ort.scoring import score_turns
from tests.ort.samples import ANCHOR, MOTIFS, PLAIN, read_cases


def test_agrees_with_the_reference_model(shared, embedder):
    for case in read_cases(shared / "cases" / "similarity.jsonl"):
        vector, _ = embedder.embed_in_one_pass(case["text"])
        cosine = embedder.embed([case["anchor"]])[0] @ vector
        assert cosine == pytest.approx(case["whole_text_cosine"], abs=0.001)


def test_rows_are_unit_length_and_independent_of_their_batch(embedder):
    rows = embedder.embed([ANCHOR, "", PLAIN * 30, "Lighter luggage leaves room for encounters."])
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert rows[0] == pytest.approx(embedder.embed([ANCHOR])[0], abs=1e-5)
    assert rows[0] @ rows[3] > rows[0] @ rows[2] + 0.3


def test_the_end_of_a_long_text_counts(embedder):
    start = PLAIN * 12
    without, with_end, anchor = embedder.embed([start, start + ANCHOR * 5, ANCHOR])
    assert with_end @ anchor > without @ anchor + 0.1
    (score,) = score_turns([start + ANCHOR], ANCHOR, MOTIFS, embedder)
    assert (score.sim_prop, score.passage, score.whole_is_cut) == (1, ANCHOR, True)
    assert score.sim_whole < 0.3


def test_a_folder_copy_has_the_same_identity(embedder, tmp_path):
    for file in model_folder(EMBEDDING, EmbeddingSettings(), None).iterdir():
        (tmp_path / file.name).symlink_to(file)
    assert load_embedder(EmbeddingSettings(folder=str(tmp_path))).identity == embedder.identity


def test_an_absent_or_damaged_model_says_so(tmp_path):
    with pytest.raises(ModelUnavailable, match=r"lacks config\.json"):
        load_embedder(EmbeddingSettings(folder=str(tmp_path)))
    for name in ("config.json", "sentence_bert_config.json", "sentencepiece.bpe.model"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "model.safetensors").write_text("")
    with pytest.raises(ModelUnavailable, match="damaged"):
        load_embedder(EmbeddingSettings(folder=str(tmp_path)))
    with pytest.raises(ModelUnavailable, match="not downloaded"):
        load_embedder(EmbeddingSettings(model="example/absent", download=False))


def test_a_server_gets_all_of_a_long_text_in_short_parts(server):
    served = load_embedder(EmbeddingSettings(model="m", url=server.url, window_characters=50))
    rows = served.embed(["a" * 100 + "b" * 100, "b"])
    assert rows[:, :2] == pytest.approx(np.array([[0.707, 0.707], [0, 1]]), abs=0.01)
    assert max(map(len, server.requests[-1]["input"])) == 50
    assert served.identity == f"m@{server.url}/v1"


def test_reasoning_markup_and_filler_are_dropped():
    reply = (
        "<think>旅の話かな。</think>なるほど！\n---\n## **答え**\n- 「晴れ。」と言った。次は雨？"
        " 😊\nDr. Who paid 3.5 pounds. See [this](https://example.com)."
    )
    assert reply_sentences(reply) == [
        *("答え", "「晴れ。」と言った。", "次は雨？", "Dr. Who paid 3.5 pounds.", "See this."),
    ]
    assert "".join(within(PLAIN * 9, 25)) == PLAIN * 9
