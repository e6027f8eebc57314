"""The query language: words regardless of width, case and kana type, and `key:value` filters."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from hakotui.analysis.issues import ISSUES, issue_of
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.language.folding import fold
from hakotui.language.quick_search import finder_of
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn

_Test = Callable[[Row], object]
_RunTest = Callable[[Run], bool]
_TERM = re.compile(r'(-?)(?:([a-z_]+):)?(?:"([^"]*)"?|(\S+))')

# The kinds of text that `searched_texts` names.
TEXT_KINDS = {
    "speech": msg("speech"),
    "thought": msg("thought"),
    "first try": msg("first try"),
    "raw output": msg("raw output"),
    "card": msg("card"),
    "attempt": msg("attempt"),
}
_KINDS: dict[str, _Test] = {
    "issue": lambda row: issue_of(row.outcome),
    "give_up": lambda row: row.outcome.give_up,
    "retry": lambda row: row.outcome.retried,
    "silent": lambda row: row.outcome.silent_correction,
    "blocked": lambda row: row.outcome.still_blocked,
    "denied": lambda row: row.outcome.allowed is False,
    "format_break": lambda row: row.outcome.format_break,
    "stall": lambda row: row.outcome.stalled,
    "violation": lambda row: row.outcome.violation_raw or row.outcome.violation_final,
    "move": lambda row: row.moves or row.outcome.move_blocked,
}
_FAULTS: dict[str, _Test] = {
    "crash": lambda row: ISSUES["Crash"](row.outcome),
    "schema": lambda row: ISSUES["Schema"](row.outcome),
}
_NOTE = "note"
# The outcome's field without which a kind is unknown, and the kinds that only a GM gives.
_MEASURED_BY = {
    "retry": "retried",
    "silent": "silent_correction",
    "blocked": "still_blocked",
    "denied": "allowed",
    "stall": "stalled",
    "violation": "violation_raw",
    "give_up": "give_up",
    "format_break": "format_break",
}
_NEEDS_GM = ("blocked", "denied", "stall", "move", "crash", "schema", "reason")
_NAMES: dict[str, Callable[[Row], str | None]] = {
    "scenario": lambda row: row.session.scenario,
    "speaker": lambda row: row.speaker,
    "session": lambda row: row.session.id,
    "reason": lambda row: " ".join(row.outcome.block_codes),
}
_EXACT: dict[str, Callable[[Row], object]] = {
    "condition": lambda row: row.session.condition,
    "seed": lambda row: row.session.seed,
    "turn": lambda row: row.number,
}
_OF_RUN: dict[str, Callable[[Run], str | None]] = {
    "run": lambda run: run.name,
    "model": lambda run: run.info.model,
}


@dataclass(frozen=True)
class Query:
    """Every term must hold. Each is paired with False if a leading `-` reverses it."""

    run_filters: tuple[tuple[_RunTest, bool], ...]
    filters: tuple[tuple[_Test, bool], ...]
    words: tuple[tuple[str, bool], ...]
    places: tuple[tuple[str, _Test, bool], ...]  # the filters that say where to look, by key
    kinds: tuple[str, ...]  # that a turn must be of
    flags: tuple[tuple[str, bool], ...]

    @property
    def highlights(self) -> list[str]:
        return [word for word, wanted in self.words if wanted]

    def covers(self, run: Run) -> bool:
        return all(test(run) == wanted for test, wanted in self.run_filters)

    def among(self, run: Run, rows: Iterable[Row]) -> list[Row]:
        """Those of `rows` that the query asks about: where it looks, and able to match."""
        if not self.covers(run) or (self.words and not has_text(run)):
            return []
        for _, test, wanted in self.places:
            rows = [row for row in rows if bool(test(row)) == wanted]
        return [row for row in rows if self._can_match(run.outcome_of(row))]

    def asks_about_unlisted(self, run: Run) -> bool:
        """Whether it may ask about quiet turns that the log leaves out."""
        tests = [(test, wanted) for key, test, wanted in self.places if key == "condition"]
        for condition, (outcome, _) in run.unlisted.items() if self.covers(run) else ():
            row = Row(Session("", condition, None, None), 0, None, outcome, cast(Any, None), None)
            if self._can_match(outcome) and all(bool(test(row)) == is_so for test, is_so in tests):
                return True
        return False

    def _can_match(self, outcome: Outcome) -> bool:
        answers = (outcome.answer(name) for name, wanted in self.flags if wanted)
        return all(isinstance(answer, bool) for answer in answers) and all(
            (outcome.gm_on or kind not in _NEEDS_GM)
            and (kind not in _MEASURED_BY or getattr(outcome, _MEASURED_BY[kind]) is not None)
            for kind in self.kinds
        )

    def matches(self, run: Run, row: Row) -> bool:
        return bool(self.matching(run, [row]))

    def matching(self, run: Run, rows: Iterable[Row]) -> list[Row]:
        """Those of `rows` that match, in their order. Reads the disk if there are words."""
        if not self.covers(run):
            return []
        for test, wanted in self.filters:
            rows = [row for row in rows if bool(test(row)) == wanted]
        for name, wanted in self.flags:
            rows = [row for row in rows if bool(run.answer(row, name)) == wanted]
        if not self.words:
            return list(rows)
        found = list(_texts(run, list(rows)))
        for word, wanted in self.words:
            holds = finder_of(word)
            found = [(row, text) for row, text in found if holds(text) == wanted]
        return [row for row, _ in found]


def kinds(flags: Iterable[str]) -> list[str]:
    """What `is:` takes, besides `note`."""
    return [*_KINDS, *flags, *_FAULTS]


def parse_query(text: str, has_note: _Test = lambda _: False, flags: Collection[str] = ()) -> Query:
    """`flags` are the names that `is:` takes besides its own.

    Raises `InputError` for an unknown filter: as plain words it would quietly find nothing.
    """
    run_filters, filters, words, places, required, flagged = [], [], [], [], [], []
    for minus, key, quoted, bare in _TERM.findall(fold(text)):
        value, wanted = quoted or bare, not minus
        kind = _kind_named(value, flags) if key == "is" else key
        if key in _OF_RUN:
            run_filters.append((_run_filter(key, value), wanted))
        elif key == "is" and kind in flags:
            flagged.append((kind, wanted))
        elif key:
            test = (_KINDS | _FAULTS).get(kind, has_note) if key == "is" else _filter(key, value)
            filters.append((test, wanted))
            if key not in ("is", "reason"):
                places.append((key, test, wanted))
            elif wanted:
                required.append(kind)
        elif value:
            words.append((value, wanted))
    return Query(
        tuple(run_filters),
        tuple(filters),
        tuple(words),
        tuple(places),
        tuple(required),
        tuple(flagged),
    )


def has_text(run: Run) -> bool:
    return any(row.preview_hash is not None for row in run.rows)


def searched_texts(turn: Turn) -> dict[str, str]:
    """Each text that words are looked for in, with what it is. The final speech comes first."""
    texts = {turn.speech: "speech"}
    texts.setdefault(turn.parsed_thought, "thought")
    texts.setdefault(turn.raw_speech, "first try")
    texts.setdefault(turn.raw_output, "raw output")
    for card in turn.cards:
        texts.setdefault(card, "card")
    for attempt in turn.attempts or ():
        for text in (attempt.speech, attempt.thought, *attempt.guidance_cards):
            texts.setdefault(text, "attempt")
    texts.pop(None, None)
    texts.pop("", None)
    return cast(dict[str, str], texts)


def _run_filter(key: str, value: str) -> _RunTest:
    return lambda run: value in fold(_OF_RUN[key](run) or "")


def _kind_named(value: str, flags: Iterable[str]) -> str:
    spelled = {re.sub("[-_]", "", fold(name)): name for name in (*kinds(flags), _NOTE)}
    if name := spelled.get(re.sub("[-_]", "", value)):
        return name
    known = listed(spelled.values())
    raise InputError(msg("is:{kind} is unknown; use one of {kinds}", kind=value, kinds=known))


def _filter(key: str, value: str) -> _Test:
    if name_of := _NAMES.get(key):
        return lambda row: value in fold(name_of(row) or "")
    if value_of := _EXACT.get(key):
        return lambda row: value == fold(str(value_of(row)))
    keys = listed(f"{name}:" for name in (*_OF_RUN, *_NAMES, *_EXACT, "is"))
    raise InputError(
        msg("{key}: is not a filter; use {keys} or put the text in quotes", key=key, keys=keys)
    )


def _texts(run: Run, rows: list[Row]) -> Iterator[tuple[Row, str]]:
    """Most turns are whole in the log, which is much quicker to read alone."""
    has_attempts_beside = any(side.sees_gm_turns_only for side in run.sides)
    for row, turn in zip(rows, run.logged_turns(rows), strict=True):
        is_whole = turn and row.text_hash and not has_attempts_beside
        if not is_whole or (run.sides and turn and None in (turn.guidance_cards, turn.fact_cards)):
            with suppress(InputError):
                turn = run.turn(row)
        yield row, _all_text(turn) if turn else ""


def _all_text(turn: Turn) -> str:
    """The raw output mostly holds the speech and thought, which need not be read twice."""
    raw = turn.raw_output or ""
    return "\n".join([raw, *[text for text in searched_texts(turn) if text not in raw]])
