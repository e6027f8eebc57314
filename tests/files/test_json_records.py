import pytest

from hakotui.base.errors import InputError
from hakotui.base.json_records import is_json, json_document, json_records


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ('[{"a": 1}, {"a": 2}]', [(None, {"a": 1}), (None, {"a": 2})]),
        ('{"a": 1}\n\n\ufeff{"a": 2}\n\x1a', [(1, {"a": 1}), (3, {"a": 2})]),
        ('\n{\n  "a": 1\n}\n', [(2, {"a": 1})]),
        ("\n", []),
    ],
)
def test_an_array_lines_or_a_lone_value(text, records):
    assert json_records(text, "file") == records


def test_a_document_is_a_list_unless_it_is_a_lone_value():
    texts = ('{"a": 1}', '[{"a": 1}]', '{"a": 1}\n{}')
    assert [json_document(text, "file") for text in texts] == [{"a": 1}, [{"a": 1}], [{"a": 1}, {}]]


@pytest.mark.parametrize(("text", "line"), [('{"a": 1}\n{"a": }', 2), ('{\n"a": 1,\n"b": }', 3)])
def test_damage_is_named_by_its_line(text, line):
    with pytest.raises(InputError, match=f"file:{line}: not valid JSON"):
        json_records(text, "file")


def test_prose_in_brackets_is_no_json():
    assert [is_json(text) for text in ("[User] hello", "a,b", ' [{"a"')] == [False, False, True]
