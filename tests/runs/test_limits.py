import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.base.json_text import length_of_item
from hakotui.base.limits import MAX_RECORD_BYTES
from tests.builders import append_turns, assessed, finding_counts, turn, write_json

TEXTS = st.text(alphabet='"\\[]{},aあ', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=6,
)


@given(VALUES, st.integers(1, 5), st.sampled_from([b",1]", b"]"]))
def test_an_items_end_is_found_however_it_is_chunked(value, size, rest):
    item = json.dumps(value).encode()

    def chunks(data):
        return (data[start : start + size] for start in range(0, len(data), size))

    assert length_of_item(chunks(item + rest)) == len(item)
    assert length_of_item(chunks(item)) is None


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("size", [MAX_RECORD_BYTES, MAX_RECORD_BYTES + 200_000])
def test_an_oversized_record_in_an_array_costs_only_itself(tmp_path, indent, size):
    huge = 'x"}],' + "x" * size
    records = [turn(0), turn(1, raw_output=huge), turn(2), turn(3, raw_output=huge)]
    write_json(tmp_path / "turns_log.json", records, indent)
    run = assessed(tmp_path)
    assert [run.run.turn(row).turn_number for row in run.run.rows] == [0, 2]
    assert (run.state, finding_counts(run)) == ("complete", {"damaged_records": 2})


@pytest.mark.parametrize("field", ["note", "world_delta"])
@pytest.mark.parametrize(("levels", "kept"), [(100, 3), (101, 2)])
def test_a_record_may_be_nested_100_levels_deep(tmp_path, field, levels, kept):
    deep = json.loads("[" * (levels - 3) + "]" * (levels - 3))
    records = [turn(n, **{field: [{"value": value}]}) for n, value in enumerate([1, 1, deep])]
    assert assessed(append_turns(tmp_path, records)).turns == kept
