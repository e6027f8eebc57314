import ast
import json
import re
import string
from gettext import NullTranslations

import pytest

from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import english, listed, msg, plural, sentences, use_catalogue
from hakotui.language.csv_table import tidy_csv
from tests.builders import PROJECT

TEMPLATES_AT = {"msg": [0], "plural": [0, 1], "msg_in": [1]}
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in (PROJECT / "hakotui").rglob("*.py")}


class Bracketing(NullTranslations):
    def gettext(self, message):
        return f"<{message}>"


@pytest.fixture
def other_language():
    use_catalogue(Bracketing())
    yield
    use_catalogue(NullTranslations())


def test_a_plural_follows_its_count():
    counted = [str(plural("{count} turn", "{count:,} turns", n)) for n in (0, 1, 1200)]
    assert counted == ["0 turns", "1 turn", "1,200 turns"]


def test_an_argument_is_never_read_as_a_template():
    assert str(msg("Said: {text}", text="{count} %s {")) == "Said: {count} %s {"


def test_empty_parts_are_left_out():
    assert str(listed(["a", None, "", msg("b")])) == "a, b"
    assert sentences([None, ""]) == ""


def test_people_get_their_language_and_programs_get_english(other_language):
    error = InputError(msg("is empty"), "log.json", 3)
    message = msg("Skipped {error}", error=error)
    assert str(error) == "<log.json:3: <is empty>>"
    assert str(message) == "<Skipped <log.json:3: <is empty>>>"
    assert english(message) == "Skipped log.json:3: is empty"
    assert json.loads(json_bytes([message])) == [english(message)]
    assert tidy_csv(["why"], [[message]]).decode().split("\r\n")[1] == english(message)


def test_every_template_is_a_literal_whose_arguments_are_given():
    wrong = []
    for path, tree in SOURCES.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            name = getattr(call.func, "id", None)
            given = {keyword.arg for keyword in call.keywords}
            given |= {"count"} if name == "plural" else set()
            for template in (call.args[index] for index in TEMPLATES_AT.get(name, ())):
                is_literal = isinstance(template, ast.Constant)
                fields = string.Formatter().parse(template.value) if is_literal else ()
                used = {field for _, field, _, _ in fields if field is not None}
                if not is_literal or (None not in given and not used <= given):
                    wrong.append(f"{path.name}:{call.lineno}")
    assert wrong == []


def test_no_plural_is_left_to_the_reader():
    texts = (
        node.value
        for tree in SOURCES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
    )
    assert [
        t for t in texts if isinstance(t, str) and re.search(r"[a-z]\((e?s|ies)\)(?!\?)", t)
    ] == []
