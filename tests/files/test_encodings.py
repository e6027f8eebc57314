import pytest

from hakotui.base.files import SAMPLE_BYTES, Utf8File, read_text
from tests.builders import assessed


def test_a_short_shift_jis_csv_with_one_kanji_speakers(tmp_path):
    text = "condition,turn_number,speaker,allowed\nD,0,姉,True\nD,1,妹,True\n"
    (tmp_path / "examples_index.csv").write_bytes(text.encode("cp932"))
    assert [row.speaker for row in assessed(tmp_path).run.rows] == ["姉", "妹"]


@pytest.mark.parametrize("text", ["…", '{"text": "お茶é"}\n', "草\x1b[2J\x07—°C", "×"])
def test_utf8_is_utf8_however_odd_its_text(tmp_path, text):
    (tmp_path / "text").write_bytes(text.encode())
    assert read_text(tmp_path / "text") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_file_is_read_wherever_its_sample_ends(tmp_path, encoding, shift):
    text = " " * shift + '"今日は良い天気なので、姉と妹は庭でお茶を飲むことにした。"\n' * 5000
    (tmp_path / "log").write_bytes(text.encode(encoding))
    source = Utf8File(tmp_path / "log")
    assert (tmp_path / "log").stat().st_size > SAMPLE_BYTES
    assert source.read(0, source.size()).decode() == text
