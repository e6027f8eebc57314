import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hakotui.base.json_text import parse_json
from hakotui.runs.formats.decoder import FIELD_TYPES, GATED_FIELDS, decode_turn, turn_from
from hakotui.runs.turn import INTERNAL_FIELDS, Turn
from tests.builders import turn

OTHER_KEYS = ["turn", "trigger", "break_type", "total_latency_ms", "guidance_preview", "note"]
SPELLINGS = ["giveUp", "Denied Reason", "SUGGEST_RETRY", "\x7fattempts", 'a"b', ""]
KEYS = st.sampled_from([*FIELD_TYPES, *INTERNAL_FIELDS, *OTHER_KEYS, *SPELLINGS])
SCALARS = st.one_of(
    st.sampled_from([None, True, False, 0, 1, -1, 2**63, 10**30, 0.5, 1e300]),
    st.sampled_from(["", " ", "N/A", " null", "NONE", " D ", "a|b", "1", "TRUE", "a\r\nb", "[]"]),
    st.text(max_size=3),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("op"), inner),
    max_leaves=3,
)


def reading(read, record):
    try:
        result = read(json.dumps(record).encode())
    except ValueError as error:
        return str(error)
    return {name: getattr(result, name) for name in Turn.__struct_fields__}


def read_fast(data):
    for _ in range(2):  # a layout's decoder is built at its second record
        result = decode_turn(data)
    return result


def read_field_by_field(data):
    return turn_from(parse_json(data))


@settings(max_examples=300, deadline=None)
@given(
    st.dictionaries(KEYS, VALUES, max_size=3), st.sets(st.sampled_from(list(turn())), max_size=2)
)
def test_the_two_decoders_agree(changes, removed):
    record = turn(**dict.fromkeys(removed, ...)) | changes
    assert reading(read_fast, record) == reading(read_field_by_field, record)


def test_a_well_typed_record_takes_the_fast_way_and_an_ill_typed_one_does_not():
    assert type(read_fast(json.dumps(turn(trigger="none", note={"a": [1]})).encode())) is not Turn
    assert type(read_fast(json.dumps(turn(retry_steps="1")).encode())) is Turn


@pytest.mark.parametrize("latency", [1.0, float("nan")])
def test_a_reason_of_n_a_is_none_whatever_else_the_record_holds(latency):
    record = turn(allowed=False, denied_reason="N/A", condition=" D ", latency_ms=latency)
    fields = reading(read_fast, record)
    assert (fields["denied_reason"], fields["condition"]) == (None, "D")


def test_nesting_has_one_limit_in_a_field_that_is_not_read():
    reading(read_fast, turn(note=1))
    deep = json.loads("[" * 150 + "]" * 150)
    assert reading(read_fast, turn(note=deep)) == "nested more than 100 levels deep"


def test_a_log_cannot_set_an_internal_field():
    record = turn(attempts=[{"speech": "x"}], text_cut=True, is_passage=True, bad_values=["x"])
    for read in (read_fast, read_field_by_field):
        assert [reading(read, record)[name] for name in INTERNAL_FIELDS] == [False, False, None, ()]


@pytest.mark.parametrize("name", FIELD_TYPES)
def test_a_bad_value_damages_its_record_only_if_a_gate_reads_it(name):
    result = reading(read_fast, turn() | {name: [[1]]})
    if name in GATED_FIELDS:
        assert result.startswith(f"{name}: ")
    else:
        assert result[name] is None
        named = [(bad.field, str(bad.problem).split(":")[0]) for bad in result["bad_values"]]
        assert named == [(name, name)]
