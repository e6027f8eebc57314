import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.runs.cards import Listing, parse_card

CLAUSE = "棚へ歩き、青い湯のみ"
SHAPES = [
    ("Hint: [{}] does not exist here. Try [another].", "MISSING_OBJECT"),
    ("[SYSTEM_ERROR] ACTION_FAILED: Target object '{}' not found. RETRY.", "MISSING_OBJECT"),
    (
        "<<<SYSTEM_SIGNAL>>>\n[ERROR_CODE] NOT_OWNED\n[BLOCKED_TARGET] {}\n<<<END_SIGNAL>>>",
        "NOT_OWNED",
    ),
    ("[ERROR_CODE] BRAND_NEW [BLOCKED_TARGET] {} [REASON] because", "BRAND_NEW"),
    ("FACT: {}は存在しない。", "MISSING_OBJECT"),
    ("{}を持っていない。", "NOT_OWNED"),
    ("FACT: {}は現在地にない。", "WRONG_LOCATION"),
    ("FACT: 「{}」→「湯のみ」で解釈。", None),
    ("「{}」→「湯のみ」で生成。", None),
]


@pytest.mark.parametrize(("shape", "code"), SHAPES)
@given(target=st.just(CLAUSE) | st.text("あ亜ア、。の'a", min_size=1, max_size=30))
def test_every_shape_gives_its_code_and_whole_target(shape, code, target):
    card = parse_card(shape.format(target))
    assert (card.code, card.target) == (code, target)


def test_listings():
    card = parse_card(
        "[ERROR_CODE] X\n[SUGGESTED_FIX] 座る\nOBJECTS_HERE: 机, 椅子 (+3 more)\n"
        "HOLDING: (none)\nAVAILABLE_EXITS: 庭"
    )
    assert card.fix == "座る"
    assert card.listings == {
        "objects_here": Listing(("机", "椅子"), 3),
        "holding": Listing(()),
        "exits": Listing(("庭",)),
    }


@pytest.mark.parametrize(
    ("preview", "code", "target"),
    [
        ("<<<SYSTEM_SIGNAL>>>\n[ERROR_CODE] WRONG_L", "WRONG_LOCATION", None),
        ("[SYSTEM_ERROR] ACTION_FAILED: Target obj", "MISSING_OBJECT", None),
        ("Hint: [やかん] does not e", "MISSING_OBJECT", "やかん"),
    ],
)
def test_cut_previews_give_what_is_left(preview, code, target):
    card = parse_card(preview)
    assert (card.code, card.target) == (code, target)


@given(shape=st.sampled_from(SHAPES), cut=st.integers(0, 90), noise=st.text(max_size=20))
def test_no_card_is_refused_or_given_a_target_it_does_not_hold(shape, cut, noise):
    text = shape[0].format(CLAUSE)[:cut] + noise
    assert (parse_card(text).target or "") in text
