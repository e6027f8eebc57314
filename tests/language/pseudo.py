"""A language in which every message differs from English, and a search for what did not change."""

import re
from contextlib import contextmanager
from functools import cache
from gettext import NullTranslations
from string import ascii_letters

import click

from hakotui.base.messages import use_catalogue
from hakotui.cli.main import cli
from hakotui.cli.wording import subcommands_of
from tests.builders import DEMO_RUNS

_CYRILLIC = "абцдефгхийклмнопщрстувшжыз"  # as wide as the English, so that no more is cut off
_LETTERS = str.maketrans(ascii_letters, _CYRILLIC + _CYRILLIC.upper())
_ARGUMENT = re.compile(r"((?<!\{)\{\w+[^{}]*\})")
_WORD = r"(?<![\w./:=-])[A-Za-z][a-z]+(?![\w/=-]|\.\w)"
_PHRASE = re.compile(rf"{_WORD}(?:,? (?:a |\d+ )?{_WORD})+")


class Pseudo(NullTranslations):
    def __init__(self):
        super().__init__()
        self.asked = set()

    def pgettext(self, context, message):
        self.asked.add((context, message))
        parts = _ARGUMENT.split(message)
        parts[::2] = (part.translate(_LETTERS) for part in parts[::2])
        changed = "".join(parts)
        return changed if changed != message else f"{message}¡"

    def gettext(self, message):
        return self.pgettext(None, message)

    def ngettext(self, one, many, count):
        self.asked.add((None, one))
        return Pseudo().gettext(many)


@contextmanager
def pseudo_language():
    use_catalogue(catalogue := Pseudo())
    try:
        yield catalogue
    finally:
        use_catalogue(NullTranslations())


@cache
def _demo_text():
    return " ".join(path.read_text("utf-8") for path in DEMO_RUNS.rglob("*") if path.is_file())


def english_in(text):
    """Runs of two or more English words, but for those that the demo's runs hold themselves."""
    return sorted(phrase for phrase in set(_PHRASE.findall(text)) if phrase not in _demo_text())


def every_command(command=cli, name=""):
    """By the words that follow `hakotui`."""
    found = {name: command}
    for word, subcommand in subcommands_of(click.Context(command)).items():
        found |= every_command(subcommand, f"{name} {word}".strip())
    return found
