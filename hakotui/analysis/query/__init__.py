"""The query language: a parsed query, and its answer for each turn.

`syntax` reads the text, `terms` says what each filter means, and `needles` finds text.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from hakotui.analysis.query.syntax import AllOf, Node, Not, Term, parse, spelled, terms_in
from hakotui.analysis.query.terms import (
    KEYS,
    NOT_READ,
    SCOPE_KEYS,
    Case,
    Meaning,
    Needs,
    Test,
    kinds,
    meaning_of,
)
from hakotui.analysis.query.texts import action_spans, has_text
from hakotui.base.errors import InputError
from hakotui.labelling.notes import Notes
from hakotui.runs.flags import Spans
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.outcome import Answer, Exempt
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

__all__ = ["Query", "kinds", "parse_query"]

_READ_AT_ONCE = 256  # turns


def parse_query(text: str, flags: Collection[str] = ()) -> "Query":
    """`flags` are the names that `is:` takes besides its own. Raises `InputError`."""
    return Query(text, flags)


@dataclass(frozen=True)
class _Condition:
    """One of the parts of a query that must all hold."""

    node: Node
    answer: Test
    lists: Test  # whether a search lists the turn: `-x` holds wherever x is not known to
    needs: Needs
    keys: frozenset[str]

    @property
    def is_scope(self) -> bool:
        return self.keys <= SCOPE_KEYS


class Query:
    """Its scope is the conditions that only say where to look, such as `speaker:x`.

    Whatever takes rows may read the disk, and raises `InputError` if a pattern runs out of time.
    """

    def __init__(self, text: str, flags: Collection[str]) -> None:
        self.text = text
        nodes = parse(text, KEYS)
        self.terms = list(terms_in(AllOf(nodes)))
        self._meanings = {term: meaning_of(term, flags) for term, _ in self.terms}
        self._conditions = [self._condition(node) for node in nodes]
        self._scope = [each for each in self._conditions if each.is_scope]
        self._rest = [each for each in self._conditions if not each.is_scope]
        self._of_run = [each for each in self._scope if each.keys <= {"run", "model"}]
        self._notes: dict[RunLocation, Notes] = {}

        meanings = self._meanings.values()
        self._needs = max((each.needs for each in meanings), default=Needs.OUTCOME)
        self.needs_only_outcomes = self._needs is Needs.OUTCOME  # and the run and condition
        self.reads_text = self._needs >= Needs.TEXT
        self.reads_notes = any(each.reads_notes for each in meanings)  # or tags
        self.names_notes = any(
            term.key and each.reads_notes for term, each in self._meanings.items()
        )
        self.flags_named = tuple(dict.fromkeys(each.flag for each in meanings if each.flag))
        self.has_scope = bool(self._scope)
        is_one_term = len(self._rest) == 1 and isinstance(self._rest[0].node, Term)
        self.sole_flag = self.flags_named[0] if is_one_term and self.flags_named else None
        # For a turn that is already in hand. The scope counts as any other condition.
        self.test = _all_of([each.answer for each in (*self._scope, *self._rest)])

    def _condition(self, node: Node) -> _Condition:
        terms = [term for term, _ in terms_in(node)]
        return _Condition(
            node,
            _answering(node, self._meanings),
            _listing(node, self._meanings),
            max(self._meanings[term].needs for term in terms),
            frozenset(term.key for term in terms),
        )

    def split_scope(self) -> tuple[str, str]:
        """As two queries: the rest, and the scope."""
        rest, scope = (
            " ".join(spelled(each.node) for each in part) for part in (self._rest, self._scope)
        )
        return rest, scope

    def spans(self, text: str, kind: str = "") -> Spans:
        """What it finds in one text, in order. Given its kind, only what it looks for there."""
        found: Spans = []
        for term, wanted in self.terms:
            needle = self._meanings[term].needle if wanted else None
            if needle and term.key == "action" and kind in ("", "speech"):
                for start, end in action_spans(text):
                    found += [(start + a, start + b) for a, b in needle.spans(text[start:end])]
            elif needle and (not kind or term.key in ("", kind)):
                found += needle.spans(text)
        return _merged(found)

    def covers(self, run: Run) -> bool:
        """False if `run:` or `model:` rule out all of its turns."""
        if not self._of_run:
            return True
        conditions = {None, *run.unlisted} if not run.sessions else set(run.unlisted)
        conditions |= {session.condition for session in run.sessions}
        conditions |= {row.session.condition for row in run.unsettled}
        outcome = cast(Any, None)
        cases = (
            Case(_stand_in(each), 0, None, outcome, {}, NOT_READ, run=run) for each in conditions
        )
        return any(all(each.lists(case) for each in self._of_run) for case in cases)

    def answers(self, run: Run, rows: Iterable[Row], *, scoped: bool = True) -> list[Answer]:
        """One for each row. A turn that could never match is exempt.

        So is one that is out of scope, unless `scoped` is false, when the answer for it is no.
        """
        if not scoped:
            return list(map(self.test, self._read(run, self._cases(run, rows))))
        in_scope = _in_scope([each.answer for each in self._scope])
        rest = _all_of([each.answer for each in self._rest])
        cases = self._cases(run, rows)
        answers: list[Answer] = [Exempt.TURN] * len(cases)
        inside_scope = [
            (at, inside) for at, case in enumerate(cases) if (inside := in_scope(case)) is not False
        ]
        read = self._read(run, [cases[at] for at, _ in inside_scope])
        for (at, inside), case in zip(inside_scope, read, strict=True):
            answer = rest(case)
            answers[at] = answer if inside or answer is Exempt.TURN else None
        return answers

    def matching(self, run: Run, rows: Iterable[Row]) -> list[Row]:
        """Those of `rows` that a search lists, in their order."""
        cases = self._cases(run, rows)
        for condition in self._conditions:
            if condition.needs < Needs.TEXT:
                cases = list(filter(condition.lists, cases))
        of_text = _each([each.lists for each in self._conditions if each.needs >= Needs.TEXT])
        return [case.row for case in self._read(run, cases) if case.row and of_text(case)]

    def matches(self, run: Run, row: Row) -> bool:
        return bool(self.matching(run, [row]))

    def among(self, run: Run, rows: Iterable[Row]) -> list[Row]:
        """Those of `rows` that it asks about: in scope, and able to match. Reads no turn."""
        if self.reads_text and not has_text(run):
            return []
        cases = (case for case in self._cases(run, rows) if self._can_match(case))
        return [
            case.row for case in cases if case.row and all(each.lists(case) for each in self._scope)
        ]

    def asks_about_unlisted(self, run: Run) -> bool:
        """Whether it may ask about quiet turns that the log leaves out."""
        known = [each for each in self._scope if each.needs is Needs.OUTCOME]
        for condition, (outcome, _) in run.unlisted.items():
            case = Case(_stand_in(condition), 0, None, outcome, run.flags, NOT_READ, run=run)
            if self._can_match(case) and all(each.lists(case) for each in known):
                return True
        return False

    def _can_match(self, case: Case) -> bool:
        return all(
            isinstance(each.answer(case), bool)
            for each in self._rest
            if each.needs < Needs.TEXT and not isinstance(each.node, Not)
        )

    def _cases(self, run: Run, rows: Iterable[Row]) -> list[Case]:
        flags, outcome_of = run.flags, run.outcome_of
        cases = [
            Case(
                row.session,
                row.number,
                row.speaker,
                outcome_of(row),
                flags,
                NOT_READ,
                None,
                run,
                row,
            )
            for row in rows
        ]
        if self.reads_notes and cases:
            notes = self._notes.get(run.location) or Notes(run.location)
            self._notes[run.location] = notes.load()
            for case in cases if notes.texts or notes.tags else ():
                if case.row:
                    case.note, case.tags = notes.of(case.row), notes.tags_of(case.row)
        return cases

    def _read(self, run: Run, cases: Sequence[Case]) -> Iterator[Case]:
        """Each with its turn, if that is needed. Few are held at once."""
        if not self.reads_text:
            yield from cases
            return
        # Most turns are whole in the log, which is much quicker to read alone.
        joins = any(side.sees_gm_turns_only for side in run.sides) or (
            bool(run.sides) and self._needs is Needs.WHOLE_TURN
        )
        for start in range(0, len(cases), _READ_AT_ONCE):
            batch = cases[start : start + _READ_AT_ONCE]
            rows = [cast(Row, case.row) for case in batch]
            whole = [row for row in rows if row.text_hash and not joins]
            logged = dict(zip(whole, run.logged_turns(whole), strict=True))
            for case, row in zip(batch, rows, strict=True):
                turn = logged.get(row)
                if not turn or (run.sides and None in (turn.guidance_cards, turn.fact_cards)):
                    with suppress(InputError):
                        turn = run.turn(row)
                case.turn = turn or NOT_READ
                yield case
                case.turn = NOT_READ


def _in_scope(tests: Sequence[Test]) -> Test:
    """One condition is enough to put a turn outside, whatever is unknown of the others."""
    every = _all_of(tests)
    return lambda case: all(test(case) is not False for test in tests) and every(case)


def _stand_in(condition: str | None) -> Session:
    return Session("", condition, None, None)


def _listing(node: Node, meanings: dict[Term, Meaning]) -> Test:
    if isinstance(node, Term):
        return meanings[node].finds or meanings[node].test
    if isinstance(node, Not):
        test = _listing(node.part, meanings)
        return lambda case: not test(case)
    tests = [_listing(part, meanings) for part in node.parts]
    return _each(tests) if isinstance(node, AllOf) else lambda case: any(t(case) for t in tests)


def _each(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda case: all(test(case) for test in tests)


def _answering(node: Node, meanings: dict[Term, Meaning]) -> Test:
    """The whole is unknown if a part is, even where the others decide it.

    Otherwise, with x never logged, `x y` would be known only where it is false: a rate of 0%.
    """
    if isinstance(node, Term):
        return meanings[node].test
    if isinstance(node, Not):
        test = _answering(node.part, meanings)
        return lambda case: None if (answer := test(case)) is None else not answer
    tests = [_answering(part, meanings) for part in node.parts]
    return _all_of(tests) if isinstance(node, AllOf) else _any_of(tests)


def _all_of(tests: Sequence[Test]) -> Test:
    def test(case: Case) -> Answer:
        answers = [each(case) for each in tests]
        if Exempt.TURN in answers:
            return Exempt.TURN
        return None if None in answers else all(answers)

    return tests[0] if len(tests) == 1 else test if tests else lambda _: True


def _any_of(tests: Sequence[Test]) -> Test:
    def test(case: Case) -> Answer:
        answers = [each(case) for each in tests]
        if None in answers:
            return None
        return any(answers) or (False if False in answers else Exempt.TURN)

    return test


def _merged(spans: Spans) -> Spans:
    merged: Spans = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
