"""The query language: words regardless of width, case and kana type, and `key:value` filters."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import cast

from hakotui.errors import InputError
from hakotui.language.folding import fold
from hakotui.language.quick_search import finder_of
from hakotui.review.issues import ISSUES, issue_of
from hakotui.runs.dialogue.flags import FLAGS
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn

_Test = Callable[[Row], object]
_RunTest = Callable[[Run], bool]
_TERM = re.compile(r'(-?)(?:([a-z_]+):)?(?:"([^"]*)"?|(\S+))')

KINDS: dict[str, _Test] = {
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
    **{flag: attrgetter(f"outcome.{flag}") for flag in FLAGS},
    "crash": lambda row: ISSUES["Crash"](row.outcome),
    "schema": lambda row: ISSUES["Schema"](row.outcome),
}
_NOTE = "note"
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

    @property
    def highlights(self) -> list[str]:
        return [word for word, wanted in self.words if wanted]

    def covers(self, run: Run) -> bool:
        return all(test(run) == wanted for test, wanted in self.run_filters)

    def matches(self, run: Run, row: Row) -> bool:
        return bool(self.matching(run, [row]))

    def matching(self, run: Run, rows: Iterable[Row]) -> list[Row]:
        """Those of `rows` that match, in their order. Reads the disk if there are words."""
        if not self.covers(run):
            return []
        for test, wanted in self.filters:
            rows = [row for row in rows if bool(test(row)) == wanted]
        if not self.words:
            return list(rows)
        found = list(_texts(run, list(rows)))
        for word, wanted in self.words:
            holds = finder_of(word)
            found = [(row, text) for row, text in found if holds(text) == wanted]
        return [row for row, _ in found]


def parse_query(text: str, has_note: _Test = lambda _: False) -> Query:
    """Raises `InputError` for an unknown filter: as plain words it would quietly find nothing."""
    run_filters, filters, words = [], [], []
    for minus, key, quoted, bare in _TERM.findall(fold(text)):
        value = quoted or bare
        if key in _OF_RUN:
            run_filters.append((_run_filter(key, value), not minus))
        elif key:
            filters.append((_filter(key, value, has_note), not minus))
        elif value:
            words.append((value, not minus))
    return Query(tuple(run_filters), tuple(filters), tuple(words))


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


def _filter(key: str, value: str, has_note: _Test) -> _Test:
    if key == "is":
        kinds = KINDS | {_NOTE: has_note}
        spelled = {name.replace("_", ""): test for name, test in kinds.items()}
        if test := spelled.get(re.sub("[-_]", "", value)):
            return test
        raise InputError(f"is:{value} is unknown; use one of {', '.join(kinds)}")
    if name_of := _NAMES.get(key):
        return lambda row: value in fold(name_of(row) or "")
    if value_of := _EXACT.get(key):
        return lambda row: value == fold(str(value_of(row)))
    keys = ", ".join(f"{name}:" for name in (*_OF_RUN, *_NAMES, *_EXACT, "is"))
    raise InputError(f"{key}: is not a filter; use {keys} or put the text in quotes")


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
