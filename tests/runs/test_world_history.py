from copy import deepcopy

import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.runs.run import Run
from hakotui.runs.world import patched
from hakotui.runs.world_history import world_at
from tests.builders import assessed, move, turn, write_run

ROOMS = ("居間", "台所", "庭")
KEYS = st.sampled_from(["a", "b", "c/d"])
PARTS = st.recursive(
    st.integers(0, 3), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)
)
PATHS = st.lists(st.sampled_from(["/a", "/b", "/0", "/1"]), min_size=1, max_size=3).map("".join)
OPERATIONS = st.sampled_from(["add", "remove", "replace", "copy"])
STEPS = st.fixed_dictionaries({"op": OPERATIONS, "path": PATHS, "from": PATHS, "value": PARTS})


@given(st.dictionaries(KEYS, PARTS), st.lists(STEPS, max_size=3))
def test_patching_agrees_with_the_library_and_leaves_the_old_state_alone(state, delta):
    untouched = deepcopy(state)
    try:
        expected = jsonpatch.apply_patch(state, deepcopy(delta))
    except Exception:
        with pytest.raises(ValueError):
            patched(state, delta)
    else:
        assert patched(state, delta) == expected
    assert state == untouched


def test_a_move_out_of_a_list_leaves_the_old_state_alone():
    state = {"held": ["cup", {"in": []}]}
    moved = patched(state, [{"op": "move", "from": "/held/0", "path": "/held/0/in/-"}])
    assert (moved, state) == ({"held": [{"in": ["cup"]}]}, {"held": ["cup", {"in": []}]})


@pytest.fixture
def long_session(tmp_path):
    records = [
        turn(
            n,
            world_delta=[
                *move("みお", ROOMS[n % 3]),
                {"op": "add", "path": f"/events/{n}", "value": n},
            ],
        )
        for n in range(300)
    ]
    return assessed(write_run(tmp_path, records)).run


def test_any_order_of_visits_gives_each_turn_its_own_world(long_session):
    for number in (299, 298, 64, 63, 65, 1, 200, 299):
        found = world_at(long_session, long_session.rows[number])
        rooms = found.before.room_of("みお"), found.after.room_of("みお")
        assert (rooms, found.doubt) == ((ROOMS[(number - 1) % 3], ROOMS[number % 3]), None)


def test_walking_a_session_reads_each_turn_once_and_a_step_back_only_a_few(
    long_session, monkeypatch
):
    reads, read = [], Run.turn
    monkeypatch.setattr(Run, "turn", lambda run, row: reads.append(row) or read(run, row))
    for row in long_session.rows:
        world_at(long_session, row)
    assert len(reads) == 300
    world_at(long_session, long_session.rows[-2])
    assert len(reads) <= 300 + 16
