import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.base.json_records import ArrayItems
from hakotui.base.limits import MAX_RECORD_BYTES
from tests.builders import append_turns, assessed, finding_counts, turn, write_json

TEXTS = st.text(alphabet='"\\[]{},aあ', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=6,
)


@given(VALUES, st.integers(1, 5), st.sampled_from([1, 1000]))
def test_an_items_end_is_found_however_it_is_chunked(value, size, limit):
    item = json.dumps(value).encode()

    def chunks(data):
        return (data[start : start + size] for start in range(0, len(data), size))

    whole = ArrayItems(chunks(item + b",1] x"), limit=limit)
    pieces = [piece for batch in whole for piece in batch]
    assert pieces == [(item if len(item) <= limit else None, 0), (b"1", len(item) + 1)]
    assert whole.rest == b"x"
    cut = ArrayItems(chunks(item), limit=limit)
    assert not any(data for batch in cut for data, _ in batch)
    assert cut.rest is None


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
