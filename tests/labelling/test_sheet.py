import csv
import io

import pytest

from hakotui.base.errors import InputError
from hakotui.labelling.sample import Card
from hakotui.labelling.sheet import read_sheet, sheet_csv

IDS = ["12e4", "00ab", "77"]


def test_a_sheet_is_safe_in_a_spreadsheet():
    data = sheet_csv([Card("12e4", "あ\nい", "=1+1")])
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["id", "context", "text", "answer"],
        ["t12e4", "あ\nい", "'=1+1", ""],
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('id,text,answer\r\nt12e4,"あ\nい",y\r\nt00ab,う,?\r\nt77,え,\r\n', "cp932"),
        ('id,text,answer\rt12e4,"あ\nい",y\rt77,え\rt00ab,う,?\r', "utf-8-sig"),
        ('Labels\rid,text,answer\rt12e4,"あ\nい",y\rt00ab,"う\rえ",?', "utf-8"),
        ('id,text,answer\rt12e4,"あ\nい",y\rt00ab,う,?\r', "cp932"),
        ("Labels\n\nAnswer;ID;note\n Ｙ ;T12E4;x\n？;t00ab;\n;;\n", "utf-8"),
        ("id\ttext\tanswer\nt77\tえ\nt00ab\tう\tUnsure\nt12e4\tあ\tはい", "utf-16"),
    ],
)
def test_it_is_read_however_it_was_saved(tmp_path, text, encoding):
    (path := tmp_path / "s.csv").write_bytes(text.encode(encoding))
    assert read_sheet(path, IDS) == {"12e4": "y", "00ab": "?"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("t77,a,maybe\n", '"maybe" is none of'),
        ("t78,a,y\n", "was not drawn"),
        ("t77,a,y\nt77,a,n\n", "another answer"),
        ("t77,a,b,y\n", "4 cells"),
        ('t77,a,y\nt00ab,"cut', "2 cells"),
        ("t77,a,\n", "no answer yet"),
    ],
)
def test_a_fault_is_named(tmp_path, rows, cause):
    (path := tmp_path / "s.csv").write_text(f"id,text,answer\n{rows}")
    with pytest.raises(InputError, match=cause):
        read_sheet(path, IDS)
