"""What hakotui says: whole sentences with named arguments, put into words only when shown.

`str(message)` is in the user's language, for a screen, a terminal or a report. `english(message)`
is for whatever programs read or hakotui stores.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from gettext import NullTranslations
from string import Formatter

_ENGLISH = NullTranslations()
_catalogue = _ENGLISH


def use_catalogue(catalogue: NullTranslations) -> None:
    """Chooses the language in which `str` words every message from now on."""
    global _catalogue
    _catalogue = catalogue


class Message(ABC):
    """It is no `str`, so that code cannot cut, search or extend a sentence."""

    @abstractmethod
    def in_words(self, catalogue: NullTranslations) -> str: ...

    def __str__(self) -> str:
        return self.in_words(_catalogue)

    def __format__(self, layout: str) -> str:
        return format(str(self), layout)

    def __repr__(self) -> str:
        return f"<Message {english(self)!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and english(self) == english(other)

    def __hash__(self) -> int:
        return hash(english(self))


Words = str | Message  # a plain `str` is data, such as a name or a user's text, and stays as it is


class WordedError(Exception):
    """An error whose text is a message. As an argument of another message, it stays one."""

    def __init__(self, message: Words) -> None:
        super().__init__(message)
        self.message = message


@dataclass(frozen=True, eq=False, repr=False)
class _Sentence(Message):
    template: str
    arguments: Mapping[str, object]
    context: str | None = None
    plural: tuple[str, int] | None = None  # the template for many, and how many there are

    def in_words(self, catalogue: NullTranslations) -> str:
        if self.plural:
            template = catalogue.ngettext(self.template, *self.plural)
        elif self.context:
            template = catalogue.pgettext(self.context, self.template)
        else:
            template = catalogue.gettext(self.template)
        values = {name: _worded(value, catalogue) for name, value in self.arguments.items()}
        return template.format_map(values)


@dataclass(frozen=True, eq=False, repr=False)
class _Series(Message):
    parts: tuple[Words, ...]
    separator: Message

    def in_words(self, catalogue: NullTranslations) -> str:
        words = (str(_worded(part, catalogue)) for part in self.parts)
        return self.separator.in_words(catalogue).join(words)


def _worded(value: object, catalogue: NullTranslations) -> object:
    if isinstance(value, WordedError):
        value = value.message
    return value.in_words(catalogue) if isinstance(value, Message) else value


def english(words: Words | WordedError) -> str:
    return str(_worded(words, _ENGLISH))


def msg(template: str, /, **arguments: object) -> Message:
    """`msg("{run} has ended.", run=name)`. The template is a literal, as `str.format` reads it."""
    return _Sentence(template, arguments)


def plural(one: str, many: str, count: int, /, **arguments: object) -> Message:
    """`plural("{count} turn", "{count:,} turns", n)`."""
    return _Sentence(one, {"count": count, **arguments}, plural=(many, count))


def msg_in(context: str, template: str, /, **arguments: object) -> Message:
    """For a word that English uses in several senses: `msg_in("to a screen", "Return")`."""
    return _Sentence(template, arguments, context)


def recognised(text: str, forms: Iterable[Message]) -> Words:
    """Stored English as the first of `forms` that it fits, or else as it is.

    A form's arguments are functions that read their part: `msg("{run} has ended.", run=str)`.
    """
    for form in forms:
        assert isinstance(form, _Sentence)
        pattern = "".join(
            re.escape(literal) + (f"(?P<{name}>.+?)" if name else "")
            for literal, name, _, _ in Formatter().parse(form.template)
        )
        if match := re.fullmatch(pattern, text, re.DOTALL):
            readers = form.arguments.items()
            parts = {name: read(match[name]) for name, read in readers if callable(read)}
            return replace(form, arguments=parts)
    return text


def translated(literal: str) -> Message:
    """For text that a library must hold as a `str`: a key's description, or an option's help."""
    return _Literal(literal)


@dataclass(frozen=True, eq=False, repr=False)
class _Literal(Message):
    text: str

    def in_words(self, catalogue: NullTranslations) -> str:
        return self.text and catalogue.gettext(self.text)


def _series(parts: Iterable[Words | None], separator: Message) -> Words:
    present = tuple(part for part in parts if part)
    return _Series(present, separator) if len(present) > 1 else next(iter(present), "")


def sentences(parts: Iterable[Words | None]) -> Words:
    """Whole sentences, one after another. Here and below, empty parts are left out."""
    return _series(parts, msg_in("two sentences", "{first} {second}", first="", second=""))


def listed(parts: Iterable[Words | None]) -> Words:
    """`a, b, c`"""
    return _series(parts, comma())


def comma() -> Message:
    """What stands between the items of a list."""
    return msg_in("two items", "{first}, {second}", first="", second="")


def clauses(parts: Iterable[Words | None]) -> Words:
    """`a; b; c`"""
    return _series(parts, msg_in("two clauses", "{first}; {second}", first="", second=""))
