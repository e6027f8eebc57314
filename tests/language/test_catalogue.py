"""The Japanese catalogue is whole, sound and fresh. `make catalogue` mends a stale one."""

import io
from gettext import GNUTranslations
from pathlib import Path

import click
import pytest
from babel.messages import Catalog
from babel.messages.extract import extract_from_dir

from hakotui.cli.wording import CLICK_WORDS
from tools import catalogue
from tools.catalogue import Found, entries, fault_in, translation_of


@pytest.fixture(scope="module")
def found():
    return catalogue.every_message()


@pytest.fixture(scope="module")
def fresh(found):
    return catalogue.updated(catalogue.stored(), found)


def test_every_message_has_a_translation(fresh):
    assert [message.id for message in entries(fresh) if not translation_of(message)] == []


def test_every_translation_has_the_arguments_of_its_message(found, fresh):
    assert [*catalogue.clashes(found), *filter(None, map(fault_in, entries(fresh)))] == []


def test_the_po_is_fresh(fresh):
    is_fresh = catalogue.PO.read_bytes() == catalogue.as_po(fresh)
    assert is_fresh, "run `make catalogue`"


def test_the_mo_is_fresh():
    is_fresh = catalogue.MO.read_bytes() == catalogue.as_mo(catalogue.stored())
    assert is_fresh, "run `make catalogue`"


@pytest.mark.parametrize(
    ("text", "is_sound"),
    [
        ("{run}: {count:,}件", True),
        ("{count:,}件", False),
        ("{run}: {count}件", False),
        ("{run}: {count:,}件 {more}", False),
        ("{run: {count:,}件", False),
        ("｛run｝: {count:,}件", False),
    ],
)
def test_other_arguments_and_broken_formats_are_faults(text, is_sound):
    message = Catalog("ja").add(("one turn in {run}", "{count:,} turns in {run}"), (text,))
    assert (fault_in(message) is None) == is_sound


def test_messages_that_would_share_a_translation_must_share_their_arguments():
    assert catalogue.clashes(
        [Found("a.py", "one turn"), Found("b.py", "one turn", "{count} turns")]
    )


def test_nested_messages_are_found_and_one_that_is_no_literal_is_refused():
    source = """msg("a {b}", b=plural("c", "cs", 2)); f"{msg_in('sense', 'd')}" """
    assert set(catalogue.in_source(source, "f")) == {
        Found("f", "a {b}"),
        Found("f", "c", "cs"),
        Found("f", "d", context="sense"),
    }
    with pytest.raises(ValueError, match=r"f:1: msg\(\) needs literal text"):
        list(catalogue.in_source("msg(name)", "f"))


def test_keys_made_by_helpers_and_help_and_config_descriptions_are_found(found):
    wanted = {"Next GIVE_UP", "Freeze and run", "Print JSON, and nothing else."}
    assert wanted | {"The chat model's temperature"} <= {each.text for each in found}


def test_an_update_keeps_translations_drops_what_is_gone_and_leaves_the_rest_english():
    old = Catalog("ja")
    old.add("kept", "残る")
    old.add("gone", "消える")
    new = catalogue.updated(old, [Found("f", "kept"), Found("f", "a turn", "turns")])
    assert b"gone" not in catalogue.as_po(new)
    compiled = GNUTranslations(io.BytesIO(catalogue.as_mo(new)))
    assert (compiled.gettext("kept"), compiled.ngettext("a turn", "turns", 2)) == ("残る", "turns")


def test_click_still_says_the_words_that_are_translated_for_it():
    said = {"required"}  # looked up through a variable
    for _, _, forms, *_ in extract_from_dir(Path(click.__file__).parent):
        said.update(forms if isinstance(forms, tuple) else [forms])
    assert CLICK_WORDS - said == set()
