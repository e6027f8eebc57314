import copy
import zlib
from gettext import NullTranslations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.base.errors import InputError
from hakotui.base.messages import use_catalogue
from hakotui.config.settings import Settings
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Objects, audit_path
from hakotui.runs.world import World
from tests.matcher.helpers import audited, match

GENERIC = ("床", "壁", "天井", "空気", "部屋", "場所")
PIECES = (
    *GENERIC,
    "急須",
    "ケトル",
    "電気",
    "箱",
    "の",
    "から",
    "を",
    "、",
    "ー",
    "お",
    "lamp",
    "_",
    " of ",
)
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=4).map("".join)
methods = st.sampled_from(["baseline", "default", "embedding"])
thresholds = st.sampled_from([0.0, 0.7, 1.0])


@st.composite
def worlds(draw):
    names = draw(st.lists(texts | st.sampled_from(GENERIC), max_size=6))
    # Some aliases point outside the world.
    aliases = draw(st.dictionaries(texts, st.sampled_from([*names, "幽霊"]), max_size=3))
    return World({"props": {name: {"location": "台所"} for name in names}}, aliases)


@st.composite
def operations(draw):
    world = draw(worlds())
    query = draw(texts | st.sampled_from([*world.objects, *world.aliases, "幽霊"]))
    return world, Operation(query, Objects.of(world), draw(methods), draw(thresholds))


class CarelessEmbedder:
    """Finds a third of all texts identical, so that only the guardrails hold it back."""

    identity = "careless"

    def embed(self, texts):
        return np.eye(3, dtype=np.float32)[[zlib.crc32(text.encode()) % 3 for text in texts]]


@pytest.fixture(autouse=True)
def careless_model(monkeypatch):
    monkeypatch.setattr("hakotui.models.embedding.load_embedder", lambda *_: CarelessEmbedder())


@given(operations())
def test_candidates_are_members_of_the_world_best_first(drawn):
    world, operation = drawn
    result = Matcher(Settings(), "test").match(operation)
    scores = [each.score for each in result.candidates]
    assert {*result.mentioned, *(each.name for each in result.candidates)} <= set(world.objects)
    assert scores == sorted(scores, reverse=True)
    assert all(operation.threshold <= score <= 1 for score in scores)


@given(worlds(), texts, methods)
def test_no_world_is_modified(world, query, method):
    before = copy.deepcopy(world)
    Matcher(Settings(), "test").match(Operation(query, Objects.of(world), method, 0))
    assert world == before


@given(operations(), st.sampled_from(GENERIC), st.sampled_from(["{}", "「{}」", " {} "]))
def test_generic_nouns_match_nothing_and_are_never_suggested(drawn, noun, dress):
    _, operation = drawn
    names, aliases = operation.objects
    objects = Objects((*names, noun, f"子供{noun}"), (*aliases, (noun, f"子供{noun}")))
    matcher, operation = Matcher(Settings(), "test"), operation._replace(objects=objects)
    assert matcher.match(operation._replace(query=dress.format(noun))).candidates == ()
    assert not {each.name for each in matcher.match(operation).candidates} & set(GENERIC)


@given(st.lists(operations(), max_size=3))
def test_every_operation_is_audited_and_nothing_is_adopted(drawn):
    audit_path().unlink(missing_ok=True)
    matcher = Matcher(Settings(), "test")
    results = [matcher.match(operation) for _, operation in drawn]
    for entry, result in zip(audited(), results, strict=True):
        assert entry["adopted"] is None
        assert entry["timestamp"].endswith("Z")
        assert entry["input_query"] == result.query
        assert entry["world_objects"] == list(result.objects.names)
        assert entry["status"] == ("suggested" if result.candidates else "no_match")
        assert [(c["name"], c["score"], c["method"]) for c in entry["candidates"]] == [
            (c.name, c.score, c.method) for c in result.candidates
        ]


@given(st.lists(operations(), max_size=3))
def test_showing_a_match_again_is_no_new_operation(drawn):
    audit_path().unlink(missing_ok=True)
    matcher, asked = Matcher(Settings(), "test"), [operation for _, operation in drawn]
    assert matcher.match_once(asked * 2) == matcher.match_once(asked)
    assert len(audited()) == len(set(asked))


def test_without_its_audit_entry_there_is_no_result():
    audit_path().mkdir(parents=True)
    with pytest.raises(InputError, match=r"audit\.jsonl: cannot be written"):
        match("急須", ["急須"])


def test_a_reason_is_shown_in_the_users_language_and_audited_in_english():
    class Shouting(NullTranslations):
        def gettext(self, message):
            return message.upper()

    operation = Operation("マグ", Objects.named(["マグカップ"]), "default", 0.7)
    use_catalogue(Shouting())
    try:
        shown = str(Matcher(Settings(), "test").match(operation).candidates[0].reason)
    finally:
        use_catalogue(NullTranslations())
    assert shown == "A CLIPPING OF ITS NAME"
    assert '"reason":"a clipping of its name"' in audit_path().read_text("utf-8")
