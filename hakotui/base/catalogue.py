"""Choosing the language, and loading its catalogue."""

import os
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Literal

from hakotui.base.messages import use_catalogue

Language = Literal["ja", "en"]

JAPANESE_CATALOGUE = Path(__file__).parents[1] / "locale/ja/LC_MESSAGES/hakotui.mo"

_language: Language = "en"


def language_of_locale() -> Language:
    """Read from the variables, since the system need not have the locale installed."""
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), "C")
    return "ja" if name.replace("_", ".").replace("-", ".").split(".")[0].lower() == "ja" else "en"


def current_language() -> Language:
    return _language


def use_language(language: Language) -> None:
    """For this process alone: the environment, which wrapped commands inherit, stays as it is."""
    global _language
    _language = language
    if language == "en":
        use_catalogue(NullTranslations())
    else:
        with JAPANESE_CATALOGUE.open("rb") as file:
            use_catalogue(GNUTranslations(file))
