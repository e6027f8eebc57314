"""In a stored file only a cut last line is passed over."""

import pytest

from hakotui.base.errors import InputError
from hakotui.base.storage import append_records, read_records

WHOLE = '{"n": 1, "text": "お茶", "ok": true}\n'.encode()


@pytest.mark.parametrize("zeros", [b"", b"\0\0\0"])
def test_a_last_line_cut_anywhere_is_passed_over_and_kept_aside(tmp_path, zeros):
    for length in range(1, len(WHOLE) - 1):
        path = tmp_path / f"{length}.jsonl"
        path.write_bytes(WHOLE + WHOLE[:length] + zeros)
        assert len(list(read_records(path, 1))) == 1
        append_records(path, {"n": 2})
        assert [record["n"] for record in read_records(path, 1)] == [1, 2]
        assert (tmp_path / f"{length}.jsonl.cut").read_bytes() == WHOLE[:length] + zeros + b"\n"


def test_a_whole_last_line_without_its_newline_counts(tmp_path):
    (tmp_path / "log").write_bytes(WHOLE.strip())
    append_records(tmp_path / "log", {"n": 2})
    assert [record["n"] for record in read_records(tmp_path / "log", 1)] == [1, 2]


@pytest.mark.parametrize(
    "rest", [b'{"n": \n' + WHOLE, b"[1]\n" + WHOLE, b"oops\n", b"oops", b'{"n": 1,, "m": 2}']
)
def test_any_other_damage_is_named(tmp_path, rest):
    (tmp_path / "log").write_bytes(WHOLE + rest)
    with pytest.raises(InputError, match=r"log:2: .*restore this line"):
        list(read_records(tmp_path / "log", 1))
    damage = []
    assert len(list(read_records(tmp_path / "log", 1, damage.append))) == 1 + rest.count(WHOLE)
    assert [error.line for error in damage] == [2]
