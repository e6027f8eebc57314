"""What each term of a query asks of a turn. A new filter is an entry in one of these tables."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from hakotui.analysis.issues import ISSUES, issue_of
from hakotui.analysis.query.needles import Needle, Word, needle_of
from hakotui.analysis.query.syntax import Term
from hakotui.analysis.query.texts import (
    action_spans,
    all_text,
    cards_of,
    searched_texts,
)
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.config.flags import spelling_of
from hakotui.language.folding import fold
from hakotui.runs.flags import Flags
from hakotui.runs.outcome import Answer, Exempt, Numbers, Outcome, numbers_of
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn, is_text_whole, said
from hakotui.runs.world import moves_in

NOT_READ = Turn(turn_number=0)


class Case(Struct, gc=False):
    """One turn as a term gets it. While its run is being read, it has no run or row yet."""

    session: Session
    number: int
    speaker: str | None
    outcome: Outcome
    flags: Flags
    turn: Turn  # `NOT_READ` unless the term needs it
    answers: Mapping[str, Answer] | None = None  # if they are not in the outcome yet
    run: Run | None = None
    row: Row | None = None
    note: str | None = None
    tags: Sequence[str] = ()


Test = Callable[[Case], Answer]


class Needs(IntEnum):
    """What must be at hand for a term. Each includes those before it."""

    OUTCOME = 0  # and the run and condition
    ROW = 1
    TEXT = 2  # the turn as its own file has it
    WHOLE_TURN = 3  # joined from all of the run's files


class Meaning(NamedTuple):
    test: Test
    needs: Needs = Needs.OUTCOME
    needle: Needle | None = None  # to highlight
    flag: str | None = None
    reads_notes: bool = False
    finds: Test | None = None  # for a search, if it lists a match in what `test` calls unknown


def _with_gm(test: Test) -> Test:
    return lambda case: test(case) if case.outcome.gm_on else Exempt.TURN


def _either(*answers: object) -> bool | None:
    """Yes if one is; otherwise unknown if the first is."""
    return True if any(answers) else None if answers[0] is None else False


def _has_issue(case: Case) -> bool | None:
    turn = case.outcome
    is_logged = not turn.gm_on or (turn.retried, turn.give_up, turn.allowed) != (None, None, None)
    return _either(False if is_logged else None, issue_of(turn))


def _moves(case: Case) -> bool | None:
    delta = case.turn.world_delta
    moves = case.row.moves if case.row else None if delta is None else moves_in(delta)
    return _either(moves, case.outcome.move_blocked)


def _is_denied(case: Case) -> Answer:
    allowed = case.outcome.allowed
    return allowed is False or (None if allowed is None else False)


def _unless_gm_is_off(test: Test) -> Test:
    """For a field that a log may fill without the GM as well."""
    return lambda case: test(case) if case.outcome.gm_on else test(case) or Exempt.TURN


_KINDS: dict[str, Test] = {
    "issue": _has_issue,
    "give_up": _with_gm(attrgetter("outcome.give_up")),
    "retry": _with_gm(attrgetter("outcome.retried")),
    "silent": _with_gm(attrgetter("outcome.silent_correction")),
    "blocked": _with_gm(attrgetter("outcome.still_blocked")),
    "denied": _unless_gm_is_off(_is_denied),
    "format_break": _with_gm(attrgetter("outcome.format_break")),
    "stall": _unless_gm_is_off(attrgetter("outcome.stalled")),
    "violation": lambda case: _either(case.outcome.violation_raw, case.outcome.violation_final),
    "move": _unless_gm_is_off(_moves),
}
_FAULTS: dict[str, Test] = {
    "crash": _with_gm(lambda case: bool(ISSUES["Crash"](case.outcome))),
    "schema": _with_gm(lambda case: bool(ISSUES["Schema"](case.outcome))),
}
_MARKED: dict[str, Test] = {
    "note": lambda case: bool(case.note),
    "tag": lambda case: bool(case.tags),
}

_NAMES: dict[str, Callable[[Case], str | None]] = {
    "run": lambda case: case.run.name if case.run else None,
    "model": lambda case: case.run.info.model_of(case.session.condition) if case.run else None,
    "scenario": attrgetter("session.scenario"),
    "speaker": attrgetter("speaker"),
    "session": attrgetter("session.id"),
    "condition": attrgetter("session.condition"),
}


def _logged(name: str) -> Callable[[Case], float | None]:
    value_of: Callable[[Numbers], float | None] = attrgetter(name)
    return lambda case: value_of(case.row.numbers if case.row else numbers_of(case.turn, None))


def _length(case: Case) -> int | None:
    speech, is_whole = _speech(case)
    return len(speech[0]) if is_whole else None


class _Number(NamedTuple):
    value_of: Callable[[Case], float | None]
    needs: Needs = Needs.ROW
    needs_gm: bool = False


_NUMBERS = {
    "turn": _Number(attrgetter("number")),
    "seed": _Number(attrgetter("session.seed")),
    "length": _Number(_length, Needs.TEXT),
    **{
        name: _Number(attrgetter(f"outcome.{name}"), Needs.OUTCOME, needs_gm=True)
        for name in ("retry_steps", "generation_calls", "repair_steps")
    },
    "stall_score": _Number(attrgetter("turn.stall_score"), Needs.WHOLE_TURN, needs_gm=True),
    "latency_ms": _Number(_logged("total_latency_ms")),
    "gm_latency_ms": _Number(_logged("gm_latency_ms"), needs_gm=True),
    **{
        name: _Number(_logged(name))
        for name in (
            *("llm_latency_ms", "prompt_tokens", "reply_tokens", "tokens_per_second"),
            *("cut_replies", "failed_llm_calls"),
        )
    },
}
_AS_LOGGED = {"turn_number": "turn", "total_generation_calls": "generation_calls"}
_COMPARISONS = {
    ":": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMERAL = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|-?\.\d+")

_Texts = tuple[Sequence[str], bool]  # and whether they are all that there was


def _speech(case: Case) -> _Texts:
    turn = case.turn
    speech = said(turn).speech
    return [speech], not turn.text_cut if speech else is_text_whole(turn)


def _thought(case: Case) -> _Texts:
    turn = case.turn
    thought = said(turn).thought
    is_logged = bool(thought) or (turn.parsed_thought, turn.raw_output) != (None, None)
    return [thought], is_logged and not turn.text_cut


def _actions(case: Case) -> _Texts:
    (speech,), is_whole = _speech(case)
    return [speech[start:end] for start, end in action_spans(speech)], is_whole


def _cards(case: Case) -> _Texts:
    return cards_of(case.turn), None not in (case.turn.guidance_cards, case.turn.fact_cards)


def _intents(case: Case) -> _Texts:
    turn = case.turn
    return turn.intents or (), (turn.final_action_intents, turn.action_intents) != (None, None)


def _reasons(case: Case) -> _Texts:
    turn = case.outcome
    is_lost = turn.allowed is None or (turn.retried or not turn.allowed)
    return [*turn.block_codes], bool(turn.block_codes) or not is_lost


class _Text(NamedTuple):
    texts_of: Callable[[Case], _Texts]
    needs: Needs
    needs_gm: bool = False
    is_shown: bool = True  # so that a match can be highlighted
    has_previews: bool = False


_TEXTS = {
    "speech": _Text(_speech, Needs.TEXT, has_previews=True),
    "thought": _Text(_thought, Needs.TEXT, has_previews=True),
    "action": _Text(_actions, Needs.TEXT),
    "card": _Text(_cards, Needs.TEXT, needs_gm=True),
    "note": _Text(lambda case: ([case.note] if case.note else [], True), Needs.ROW),
    "intent": _Text(_intents, Needs.WHOLE_TURN, needs_gm=True, is_shown=False),
    "reason": _Text(_reasons, Needs.OUTCOME, needs_gm=True, is_shown=False),
}

SCOPE_KEYS = frozenset({*_NAMES, "seed", "turn", "turn_number"})  # they say where to look
_FILTERS = (*_NAMES, "seed", "turn", *_TEXTS, "tag", "is")
KEYS = frozenset({*_FILTERS, *_NUMBERS, *_AS_LOGGED, "saved"})


def kinds(flags: Iterable[str]) -> list[str]:
    """What `is:` takes, besides `note` and `tag`."""
    return [*_KINDS, *flags, *_FAULTS]


def meaning_of(term: Term, flags: Collection[str]) -> Meaning:
    """Raises `InputError` for a term that has none: as words it would quietly find nothing."""
    key = _AS_LOGGED.get(term.key, term.key)
    if key in _NUMBERS or term.operator != ":":
        return _comparison(key, term)
    if key == "is":
        return _kind(term.value, flags)
    if key in _NAMES:
        is_named, name_of = _name_test(term, is_exact=key == "condition"), _NAMES[key]
        needs = Needs.OUTCOME if key in ("run", "model", "condition") else Needs.ROW
        return Meaning(lambda case: is_named(name_of(case)), needs)
    if key == "tag":
        is_tag = _name_test(term, is_exact=True)
        return Meaning(lambda case: any(map(is_tag, case.tags)), Needs.ROW, reads_notes=True)
    if key in _TEXTS:
        return _in_text(_TEXTS[key], needle_of(term))._replace(reads_notes=key == "note")
    if not key:
        return _anywhere(needle_of(term))
    if key == "saved":
        raise InputError(msg("saved: works only in a search of all runs"))
    keys = listed(f"{name}:" for name in _FILTERS)
    raise InputError(
        msg("{key}: is not a filter; use {keys} or put the text in quotes", key=key, keys=keys)
    )


def _kind(value: str, flags: Collection[str]) -> Meaning:
    names = {spelling_of(fold(name)): name for name in (*kinds(flags), *_MARKED)}
    name = names.get(spelling_of(fold(value)))
    if name is None:
        known = listed(names.values())
        raise InputError(msg("is:{kind} is unknown; use one of {kinds}", kind=value, kinds=known))
    if name in _MARKED:
        return Meaning(_MARKED[name], Needs.ROW, reads_notes=True)
    if test := (_KINDS | _FAULTS).get(name):
        return Meaning(test, Needs.ROW if name == "move" else Needs.OUTCOME)

    def is_flagged(case: Case) -> Answer:
        if not case.outcome.gm_on and name in case.flags and case.flags[name].needs_gm:
            return Exempt.TURN
        return case.outcome.answer(name) if case.answers is None else case.answers.get(name)

    return Meaning(is_flagged, flag=name)


def _name_test(term: Term, *, is_exact: bool) -> Callable[[str | None], bool | None]:
    needle = needle_of(term)

    @lru_cache(maxsize=1024)
    def is_named(name: str | None) -> bool | None:
        if name is None:
            return None
        if isinstance(needle, Word):
            return needle.folded == fold(name) if is_exact else needle.folded in fold(name)
        return needle.is_in(name)

    return is_named


def _comparison(key: str, term: Term) -> Meaning:
    if key not in _NUMBERS:
        if key in KEYS:
            raise InputError(msg("{key} is no number; write {key}:VALUE", key=key))
        raise InputError(
            msg(
                "{key} cannot be compared; use {keys} or put the text in quotes",
                key=key,
                keys=listed(_NUMBERS),
            )
        )
    numeral = fold(term.value)
    if term.pattern_flags is not None or not _NUMERAL.fullmatch(numeral):
        raise InputError(msg("{key} takes one number, as in {key}:2 or {key}>=2", key=key))
    value_of, needs, needs_gm = _NUMBERS[key]
    compare, bound = _COMPARISONS[term.operator], float(numeral.replace(",", ""))
    wanted = int(numeral) if numeral.isdecimal() and len(numeral) < 30 else bound  # a long seed

    def test(case: Case) -> bool | None:
        value = value_of(case)
        return None if value is None else compare(value, wanted)

    return Meaning(_with_gm(test) if needs_gm else test, needs)


def _in_text(text: _Text, needle: Needle) -> Meaning:
    """In a preview even a match is unknown: if only matches were known, the rate would be 100%."""
    texts_of = text.texts_of

    def test(case: Case) -> bool | None:
        texts, is_whole = texts_of(case)
        return any(map(needle.is_in, texts)) if is_whole else None

    def finds(case: Case) -> bool:
        texts, is_whole = texts_of(case)
        if is_whole or not text.has_previews:
            return any(map(needle.is_in, texts))
        return any(map(needle.is_in_start, filter(None, texts)))

    shown = needle if text.is_shown else None
    return Meaning(
        _unless_gm_is_off(test) if text.needs_gm else test, text.needs, shown, finds=finds
    )


def _anywhere(needle: Needle) -> Meaning:
    def finds(case: Case) -> bool:
        turn = case.turn
        if case.note and needle.is_in(case.note):
            return True
        if isinstance(needle, Word):
            return needle.is_in(all_text(turn))
        is_in = needle.is_in_start if turn.text_cut else needle.is_in
        # Text by text, for the sake of ^ and $.
        return any(map(is_in, filter(None, {*said(turn), *searched_texts(turn)})))

    def test(case: Case) -> bool | None:
        return finds(case) if is_text_whole(case.turn) else None

    return Meaning(test, Needs.TEXT, needle, reads_notes=True, finds=finds)
