"""The `/` search: words regardless of width, case and kana type, and `key:value` filters."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hakotui.errors import InputError
from hakotui.language.folding import fold
from hakotui.review.issues import ISSUES, issue_of
from hakotui.runs.run import Row, Run

_Test = Callable[[Row], object]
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


@dataclass(frozen=True)
class Query:
    """Every term must hold; a leading `-` reverses one."""

    filters: tuple[tuple[_Test, bool], ...]
    words: tuple[tuple[str, bool], ...]

    @property
    def highlights(self) -> list[str]:
        return [word for word, wanted in self.words if wanted]

    def matches(self, run: Run, row: Row) -> bool:
        if any(bool(test(row)) != wanted for test, wanted in self.filters):
            return False
        text = _text_of(run, row) if self.words else ""
        return all((word in text) == wanted for word, wanted in self.words)


def parse_query(text: str, has_note: _Test = lambda _: False) -> Query:
    """Raises `InputError` for an unknown filter: as plain words it would quietly find nothing."""
    filters, words = [], []
    for minus, key, quoted, bare in _TERM.findall(fold(text)):
        value = quoted or bare
        if key:
            filters.append((_filter(key, value, has_note), not minus))
        elif value:
            words.append((value, not minus))
    return Query(tuple(filters), tuple(words))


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
    keys = ", ".join(f"{name}:" for name in (*_NAMES, *_EXACT, "is"))
    raise InputError(f"{key}: is not a filter; use {keys} or put the text in quotes")


def _text_of(run: Run, row: Row) -> str:
    try:
        turn = run.turn(row)
    except InputError:
        return ""
    texts = [turn.parsed_thought, turn.speech, turn.raw_speech, turn.raw_output, *turn.cards]
    for attempt in turn.attempts or ():
        texts += [attempt.speech, attempt.thought, *attempt.guidance_cards]
    return fold("\n".join(filter(None, dict.fromkeys(texts))))
