"""Reading a query's text into a tree. `terms` gives each leaf its meaning."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.messages import msg

_DEEPEST = 40
# Each character becomes one other, so a position is the same in the text as typed.
_PLAIN_MARKS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("−“”", '-""')
_OPERATORS = {"≥": ">=", "≧": ">=", "≤": "<=", "≦": "<=", "≠": "!=", "==": "="}
_SIGN = "[<>=!]=|[<>=≥≧≤≦≠]"
_MARK = re.compile(
    r"(?P<OR>\|\|?|(?i:or)(?![^\s(\"]))|(?P<AND>(?:&&?|(?i:and))(?![^\s(\"]))"
    # A Japanese input method gives ー for the minus key.
    r"|(?P<NOT>-(?=\S)|NOT(?![^\s(\"])|[ー!](?=[A-Za-z_]+:))"
)
_KEY = re.compile(r"([A-Za-z_]+):")
_COMPARISON = re.compile(rf"([A-Za-z_]+)(?P<gap>:?\s*)({_SIGN})\s*([^\s()|]*)")
_QUOTED = {
    False: re.compile(r'["＂]((?:[^"＂]|"")*)["＂]'),
    True: re.compile(r'[“”]([^"“”]*)["“”]'),
}
_PATTERN = re.compile(r"/((?:\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[^/\\])*)/([A-Za-z]*)", re.DOTALL)
_ASIDE = re.compile(r'（[^\s()（）|｜:：<>=＜＞＝/／"＂“”]+）')  # （笑） groups nothing: it is text
_STRAY = re.compile(rf"-|(?:{_SIGN})[\d.]*")


@dataclass(frozen=True)
class Term:
    key: str  # empty for a plain word
    value: str  # as typed
    operator: str = ":"  # or a comparison's
    pattern_flags: str | None = None  # `None` unless it is a regular expression


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Node", ...]


Node = Term | Not | AllOf | AnyOf


class Token(NamedTuple):
    kind: str  # ( ) OR AND NOT, or term
    start: int
    end: int
    term: Term = Term("", "")  # of an opening parenthesis, only the key before it


def parse(text: str, keys: Collection[str]) -> tuple[Node, ...]:
    """The conditions that must all hold. `keys` are the words that need a value after a colon."""
    parser = _Parser(text, list(tokens(text, keys)))
    parts = parser.conditions("", 0)
    if parser.peek():
        raise InputError(msg(") closes no parenthesis; put text that holds one in quotes"))
    return parts


def terms_in(node: Node, *, wanted: bool = True) -> Iterator[tuple[Term, bool]]:
    """Each leaf, with False if the query asks for its absence."""
    if isinstance(node, Term):
        yield node, wanted
    elif isinstance(node, Not):
        yield from terms_in(node.part, wanted=not wanted)
    else:
        for part in node.parts:
            yield from terms_in(part, wanted=wanted)


def spelled(node: Node) -> str:
    """Text that `parse` reads as this node, whatever stands beside it."""
    match node:
        case Not(part):
            return f"-{spelled(part)}"
        case AllOf(parts):
            return f"({' '.join(map(spelled, parts))})"
        case AnyOf(parts):
            return f"({' OR '.join(map(spelled, parts))})"
    opening = node.key and node.key + node.operator
    if node.pattern_flags is not None:
        return f"{opening}/{node.value}/{node.pattern_flags}"
    is_plain = re.fullmatch(r"\w[\w.-]*", node.value) and not _MARK.match(_plain(node.value))
    if is_plain or node.operator != ":":
        return opening + node.value
    return opening + '"' + re.sub('["＂]', '""', node.value) + '"'


def tokens(text: str, keys: Collection[str] = ()) -> Iterator[Token]:
    marks, at, last_key = _plain(text), 0, ""
    while at < len(text):
        if marks[at].isspace():
            at, last_key = at + 1, ""
            continue
        token = _token_at(text, marks, at, keys)
        if token.kind == "term" and not token.term.key and marks[at - 1 : at] == "|":
            token = token._replace(term=replace(token.term, key=last_key))  # speaker:a|b
        if token.kind != "OR":
            last_key = token.term.key if token.kind == "term" else ""
        yield token
        at = token.end


def _plain(text: str) -> str:
    return text.translate(_PLAIN_MARKS)


def _token_at(text: str, marks: str, start: int, keys: Collection[str]) -> Token:
    if marks[start] == ")":
        return Token(")", start, start + 1)
    if mark := _MARK.match(marks, start):
        return Token(mark.lastgroup or "", start, mark.end())
    if found := _COMPARISON.match(marks, start):
        name, gap, sign, number = found.groups()
        is_number = re.fullmatch(r"-?[\d.,]+", number)
        if is_number or (not gap and (number or name.lower() in keys)):
            term = Term(name.lower(), number, _OPERATORS.get(sign, sign))
            return Token("term", start, found.end(), term)
    key, at = "", start
    if named := _KEY.match(marks, start):
        if marks[named.end() : named.end() + 1].strip(" \t\n　)|"):
            key, at = named[1].lower(), named.end()
        elif named[1].lower() in keys:
            raise InputError(
                msg(
                    "{key} needs a value right after the colon; as text, put it in quotes",
                    key=named[0],
                )
            )
    if marks[at] == "(" and not _ASIDE.match(text, at):
        return Token("(", start, at + 1, Term(key, ""))
    read = {'"': _quoted, "/": _pattern}.get(marks[at], _word)
    term, end = read(text, marks, at)
    return Token("term", start, end, replace(term, key=key))


def _quoted(text: str, marks: str, start: int) -> tuple[Term, int]:
    found = _QUOTED[text[start] in "“”"].match(text, start)
    if not found:
        raise InputError(msg("the quotation {text} is not closed", text=text[start:]))
    if not found[1]:
        raise InputError(msg("there is nothing between the quotes"))
    return Term("", found[1].replace('""', '"')), found.end()


def _pattern(text: str, marks: str, start: int) -> tuple[Term, int]:
    # Between the slashes the text counts as typed: （ is a character there, and ( a group.
    found = _PATTERN.match(text.replace("／", "/") if text[start] == "／" else text, start)
    if not found or found[2].strip("ims") or marks[found.end() :][:1].strip(" \t\n　)|"):
        raise InputError(
            msg(
                "{text} is not a /regular expression/; close it, write \\/ for a slash inside it, "
                "or put plain text in quotes",
                text=text[start:],
            )
        )
    if not found[1]:
        raise InputError(msg("there is nothing between the slashes"))
    return Term("", found[1], pattern_flags=found[2]), found.end()


def _word(text: str, marks: str, start: int) -> tuple[Term, int]:
    """Parentheses that open within a word are part of it."""
    end, depth = start, 0
    while end < len(marks) and not (marks[end].isspace() or marks[end] == "|"):
        if marks[end] == ")" and not depth:
            break
        depth += {"(": 1, ")": -1}.get(marks[end], 0)
        end += 1
    if depth or _STRAY.fullmatch(marks, start, end):
        raise InputError(
            msg("{text} cannot be understood; as text, put it in quotes", text=text[start:end])
        )
    return Term("", text[start:end]), end


class _Parser:
    def __init__(self, text: str, found: list[Token]) -> None:
        self._text, self._tokens, self._next = text, found, 0

    def peek(self) -> str:
        return self._tokens[self._next].kind if self._next < len(self._tokens) else ""

    def _take(self, kind: str) -> bool:
        is_next = self.peek() == kind
        self._next += is_next
        return is_next

    def conditions(self, key: str, depth: int) -> tuple[Node, ...]:
        """Up to a closing parenthesis. `key` is that of `key:(…)`."""
        choices: list[list[Node]] = []
        has_and = False
        while self.peek() not in ("", ")"):
            has_and |= bool(choices) and self._take("AND")
            choices.append([self._operand(key, depth)])
            while self._take("OR"):
                choices[-1].append(self._operand(key, depth))
        if _reads_two_ways(choices, has_and=has_and):
            raise InputError(
                msg("this OR can be read in two ways; add parentheses, as in (a b) OR c")
            )
        parts = (each[0] if len(each) == 1 else AnyOf(tuple(each)) for each in choices)
        return tuple(p for part in parts for p in (part.parts if type(part) is AllOf else [part]))

    def _operand(self, key: str, depth: int) -> Node:
        if depth > _DEEPEST:
            raise InputError(msg("the query is nested too deeply"))
        if self._take("NOT"):
            return Not(self._operand(key, depth + 1))
        if self._take("term"):
            term = self._tokens[self._next - 1].term
            return replace(term, key=term.key or key)
        if not self._take("("):
            token = self._tokens[self._next - (self.peek() in ("", ")"))]
            raise InputError(
                msg(
                    "a term is missing beside {operator}; as a word, put it in quotes",
                    operator=self._text[token.start : token.end],
                )
            )
        parts = self.conditions(self._tokens[self._next - 1].term.key or key, depth + 1)
        if not self._take(")"):
            raise InputError(msg("( is not closed; put text that holds one in quotes"))
        if not parts:
            raise InputError(msg("there is nothing between the parentheses"))
        return parts[0] if len(parts) == 1 else AllOf(parts)


def _reads_two_ways(choices: list[list[Node]], *, has_and: bool) -> bool:
    """Search boxes bind OR first, and logic binds AND first.

    `speaker:x a OR b` is plainly the former. `a b OR c d` and `is:x a OR is:y b` may be either.
    """
    keys = [{term.key for node in each for term, _ in terms_in(node)} for each in choices]
    for place, each in enumerate(choices):
        if len(each) > 1 and len(choices) > 1:
            is_flanked = place > 0 and keys[place - 1 : place + 2] == [keys[place]] * 3
            if has_and or is_flanked or len(keys[place]) > 1:
                return True
    return False
