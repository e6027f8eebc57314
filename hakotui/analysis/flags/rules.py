"""Rules: the flags that the config defines by a query."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from hakotui.analysis.query import Query, parse_query
from hakotui.analysis.query.needles import TooSlowError
from hakotui.analysis.query.terms import Case
from hakotui.analysis.query.texts import cards_of
from hakotui.base.errors import BadValueError, InputError, at_place
from hakotui.base.messages import Words, msg
from hakotui.config.flags import FlagSettings, check_flag_names
from hakotui.config.settings import Settings
from hakotui.runs.flags import Flag, Flags, Subject, Why
from hakotui.runs.outcome import Answer, Exempt
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said

_MOST_TIMEOUTS = 3  # after these a rule is given up, or each turn could cost a second
_QUOTED_MATCHES = 3
_LONGEST_QUOTE = 40


@lru_cache(maxsize=8)
def rule_flags(
    tables: tuple[tuple[str, FlagSettings], ...], built_in: tuple[Flag, ...]
) -> tuple[Flag, ...]:
    """In the config's order, but each after those that it names. Raises `InputError`.

    The questions among the tables are checked too.
    """
    flags = {flag.name: flag for flag in built_in}
    questions = {name for name, table in tables if table.question}
    names = [*flags, *dict(tables)]
    rules: dict[str, _Rule] = {}
    named: dict[str, tuple[str, ...]] = {}
    for name, table in tables:
        query, among = (
            _parsed(f"flags.{name}.{key}", text, names, questions, is_rule=bool(table.query))
            for key, text in (("query", table.query), ("among", table.among))
        )
        named[name] = (*query.flags_named, *among.flags_named)
        if table.query:
            rules[name] = _Rule(query, among, flags)
    for name in _each_after_those_it_names(named):
        if rule := rules.get(name):
            waits = any(flags[other].costly for other in named[name] if other in flags)
            flags[name] = replace(rule.as_flag(name), costly=waits)
    return tuple(flag for name, flag in flags.items() if name in rules)


def rule_lines(name: str, text: str, settings: Settings) -> str:
    """The table that makes a rule of a search. Raises `InputError` if it cannot be one."""
    from hakotui.analysis.flags import flag_names, flags_for  # they import this module

    query, among = parse_query(text, flags=flag_names(settings)).split_scope()
    if not among or not query:
        query, among = text.strip(), ""
    if name in settings.flags:
        raise InputError(msg("flags.{name} is in the config already; use another name", name=name))
    try:
        check_flag_names([*settings.flags, name])
        table = FlagSettings(query=query, among=among or None)
    except BadValueError as error:
        raise InputError(error.message) from None
    flags_for(replace(settings, flags={**settings.flags, name: table}))
    lines = [f"[flags.{name if name.isascii() else _toml(name)}]", f"query = {_toml(query)}"]
    return "\n".join([*lines, f"among = {_toml(among)}"] if among else lines) + "\n"


def _toml(text: str) -> str:
    if text.isprintable() and "'" not in text:
        return f"'{text}'"  # keeps a pattern's backslashes single
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _parsed(
    place: str,
    text: str | None,
    names: list[str],
    questions: set[str],
    *,
    is_rule: bool,
) -> Query:
    try:
        query = parse_query(text or "", flags=names)
    except InputError as error:
        raise InputError(at_place(place, error.message)) from None
    for problem in _beyond_a_rule(query, questions) if is_rule else ():
        raise InputError(at_place(place, problem))
    return query


def _beyond_a_rule(query: Query, late: set[str]) -> Iterator[Words]:
    """A rule is judged once, from the turn alone, as the turn is read."""
    for term, _ in query.terms:
        if term.key in ("run", "model"):
            yield msg("a rule is the same for every run and model; compare them by hakotui rate")
    if query.names_notes:
        yield msg(
            "a rule cannot use tags or notes, which change after a turn is read; "
            "give this query to hakotui rate, or save it as a search"
        )
    for name in late.intersection(query.flags_named):
        yield msg(
            "a rule cannot use is:{name}, which is answered after a turn is read; "
            "give this query to hakotui rate, or save it as a search",
            name=name,
        )


def _each_after_those_it_names(named: Mapping[str, tuple[str, ...]]) -> list[str]:
    try:
        TopologicalSorter(named).prepare()
    except CycleError as error:
        circle = " → ".join(reversed(error.args[1]))
        raise InputError(
            msg("flags name each other in a circle: {circle}", circle=circle)
        ) from None
    ordered: dict[str, None] = {}

    def place(name: str) -> None:
        if name in named and name not in ordered:
            for earlier in named[name]:
                place(earlier)
            ordered[name] = None

    for name in named:
        place(name)
    return list(ordered)


class _Rule:
    def __init__(self, query: Query, among: Query, flags: Flags) -> None:
        self._query, self._among, self._flags = query, among, flags
        self._timeouts: list[Words] = []

    def as_flag(self, name: str) -> Flag:
        query, among = _on_one_line(self._query.text), _on_one_line(self._among.text)
        meaning = msg("Turns that match {query}.", query=query)
        if among:
            meaning = msg("Turns that match {query}, among {among}.", query=query, among=among)
        return Flag(
            name,
            name,
            meaning,
            lambda: self.judge,
            self.explain,
            quotes=lambda _run, _row, turn: self.quotes(turn),
            failure=lambda: next(iter(self._timeouts), None),
        )

    def judge(self, subject: Subject) -> Answer:
        if len(self._timeouts) >= _MOST_TIMEOUTS:
            return None
        turn = subject.turn
        case = Case(
            subject.session,
            turn.turn_number,
            turn.speaker,
            subject.outcome,
            self._flags,
            turn,
            subject.answers,
        )
        try:
            is_among = self._among.test(case)
            if is_among:
                return self._query.test(case)
            return None if is_among is None else Exempt.TURN
        except TooSlowError as error:
            self._timeouts.append(error.message)
            return None

    def explain(self, run: Run, row: Row, turn: Turn) -> Why:
        speech = said(turn).speech
        spans = self._query.spans(speech, "speech")
        if found := [*dict.fromkeys(speech[start:end] for start, end in spans), *self.quotes(turn)]:
            shown = map(_shortened, list(dict.fromkeys(found))[:_QUOTED_MATCHES])
            return msg("has {matches}", matches=" · ".join(shown)), spans
        named = [name for name in self._query.flags_named if run.answer(row, name)]
        for name in named:
            spans += run.flags[name].explain(run, row, turn)[1]
        query = " ".join(f"is:{name}" for name in named) or _on_one_line(self._query.text)
        return msg("matches {query}", query=query), sorted(spans)

    def quotes(self, turn: Turn) -> tuple[str, ...]:
        texts = [("thought", said(turn).thought), *(("card", card) for card in cards_of(turn))]
        found = (text[a:b] for kind, text in texts for a, b in self._query.spans(text, kind))
        return tuple(dict.fromkeys(found))


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _shortened(text: str) -> str:
    line = _on_one_line(text)
    return line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + "…"
