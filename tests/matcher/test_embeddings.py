import numpy as np
import pytest

from hakotui.config.settings import Settings
from hakotui.matcher.evaluation import Evaluation
from hakotui.matcher.matching import Matcher
from hakotui.matcher.queries import read_labelled
from tests.matcher.helpers import CASES, match

MEANINGS = (
    ("自転車", "bicycle", "tandem"),
    ("帽子", "hat"),
    ("窓", "window"),
    ("ギター", "ウクレレ", "guitar", "banjo"),
)


class TableEmbedder:
    """Texts that hold words of one meaning are identical; all others are unrelated."""

    identity = "table"

    def __init__(self):
        self._axes = {}

    def embed(self, texts):
        meanings = [next((m for m in MEANINGS if any(w in t for w in m)), t) for t in texts]
        axes = [self._axes.setdefault(meaning, len(self._axes)) for meaning in meanings]
        return np.eye(200, dtype=np.float32)[axes]


@pytest.fixture
def table_model(monkeypatch):
    monkeypatch.setattr("hakotui.models.embedding.load_embedder", lambda *_: TableEmbedder())


@pytest.mark.parametrize(
    ("query", "world", "found"),
    [
        ("坂を下り、古い自転車", ["bicycle", "rope"], [("bicycle", "embedding")]),
        ("東の窓", ["east_window", "west_window"], [("east_window", "embedding")]),
        ("ランタン", ["brass_lantern", "rope"], [("brass_lantern", "loanword")]),
        ("the bicycle", ["bicycle"], [("bicycle", "head")]),
        ("自転車のベル", ["bicycle"], []),
        ("南の窓", ["east_window"], []),
        ("ギター", ["guitar", "banjo"], []),
        ("羊羹", ["bicycle"], []),
    ],
)
def test_suggests_or_abstains(table_model, query, world, found):
    candidates = match(query, world, "embedding").candidates
    assert [(each.name, each.method) for each in candidates] == found


def test_the_default_never_loads_a_model(monkeypatch):
    monkeypatch.setattr("hakotui.models.embedding.load_embedder", None)
    assert match("自転車", ["bicycle"]).candidates == ()


def test_the_real_model_adds_recall_within_the_error_budget(embedder):
    matcher = Matcher(Settings(), "test")
    tuning = read_labelled(CASES / "tuning.jsonl", None)
    cases = [case for case in tuning if case.kind in ("language", "lookalike")][-80:]
    grid = Evaluation(cases, matcher, ["default", "embedding"], [0.7]).grid
    (without,), (using,) = grid.values()
    assert using.true_positives > without.true_positives + 10
    assert using.precision > 0.85
    assert matcher.embedder == embedder.identity
