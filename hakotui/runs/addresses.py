"""Addresses of sessions and turns, such as `D/coffee_trap/0:3`: as printed, and as typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

_CANDIDATES_NAMED = 8
_MARKED_TURN = re.compile(r"(.*?)[\s,、]*(?::|(?<![^\s,、])(?:turn|t)|ターン)\s*(\d{1,9})", re.S)
_BARE_TURN = re.compile(r"(.*?)[\s/]+(\d{1,9})", re.S)


class Address(NamedTuple):
    rows: Sequence[Row]  # the whole session's, in turn order
    row: Row | None  # `None` if only the session was named


class Addresses:
    """Of one run. Whatever `of` and `of_session` give, `find` takes."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._sessions = list(dict.fromkeys([*run.sessions, *(r.session for r in run.unsettled)]))
        self._namesakes = Counter(_words(_short(each)) for each in self._sessions)

    def of_session(self, session: Session) -> str:
        short = _short(session)
        return short if self._namesakes[_words(short)] == 1 else session.id

    def of(self, row: Row) -> str:
        return f"{self.of_session(row.session)}:{row.number}"

    def find(self, typed: str) -> Address:
        """Takes an id, an address, what a screen shows, or enough of any of them."""
        sessions, number = self._read(typed.strip().strip("`"))
        if len(sessions) != 1:
            raise InputError(self._why_not_one(typed, sessions), self._run.location.path)
        rows = [row for row in self._run.in_reading_order() if row.session == sessions[0]]
        row = next((row for row in rows if row.number == number), None)
        if number is not None and row is None:
            problem = msg(
                "the log has no turn {number} of {session}, which goes from {first} to {last}",
                number=number,
                session=self.of_session(sessions[0]),
                first=rows[0].number,
                last=rows[-1].number,
            )
            raise InputError(problem, self._run.location.path)
        return Address(rows, row)

    def _read(self, typed: str) -> tuple[list[Session], int | None]:
        """A last number with no `:` or `turn` before it is a turn only after a seed or an id."""
        plain = _plain(typed)
        marked, bare = _MARKED_TURN.fullmatch(plain), _BARE_TURN.fullmatch(plain)
        split = [(found[1], int(found[2]))] if (found := marked or bare) else []
        readings: list[tuple[str, int | None]] = [(plain, None), *split]
        by_id = defaultdict(list)
        for session in self._sessions:
            by_id[_plain(session.id)].append(session)
        for name, number in readings:
            if same := by_id.get(name):  # ids may differ only in case or width
                return [each for each in same if typed.startswith(each.id)] or same, number
        if not marked and not (split and any(map(str.isdecimal, _words(split[0][0])))):
            readings = readings[:1]  # a seed that was not played is not a turn of another seed
        for name, number in split if marked else readings:
            if sessions := self._called(name):
                return sessions, number
        return [], None

    def _called(self, name: str) -> list[Session]:
        """Those that the strictest reading of `name` finds. An empty name finds all."""
        words = _words(name)
        wanted = Counter(words)
        tests: list[Callable[[Session], bool]] = [
            lambda each: words in (_words(_short(each)), _words(each.id)),
            lambda each: wanted <= Counter(_words(_short(each))),
            lambda each: words == _words(each.id)[-len(words) :],
            lambda each: _has_parts(_words(_short(each)), words),
        ]
        return next(filter(None, (list(filter(test, self._sessions)) for test in tests)), [])

    def _why_not_one(self, typed: str, found: Sequence[Session]) -> Words:
        if not self._sessions:
            return msg("has no turns to show")
        candidates = found or self._sessions
        names = listed(map(self.of_session, candidates[:_CANDIDATES_NAMED]))
        if (more := len(candidates) - _CANDIDATES_NAMED) > 0:
            names = msg("{names} and {count:,} more", names=names, count=more)
        if not typed.strip():
            return msg("name one of its sessions: {names}", names=names)
        if found:
            return msg("“{typed}” could be any of {names}", typed=typed, names=names)
        return msg("no session is called “{typed}”; it has {names}", typed=typed, names=names)


def _short(session: Session) -> str:
    """The screens' label, without the spaces and the `#` that a shell would act on."""
    if session.scenario is None or session.seed is None:
        return session.id
    return "/".join(filter(None, (session.condition, session.scenario, str(session.seed))))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s/_#,、\\`]+", _plain(text)))


def _has_parts(whole: Sequence[str], parts: Sequence[str]) -> bool:
    """A number or a single letter is never part of a word: 1 is not 12, and D is not in `door`."""
    exact = Counter(part for part in parts if part.isdecimal() or len(part.encode()) == 1)
    rest = (part for part in parts if part not in exact)
    return exact <= Counter(whole) and all(any(part in word for word in whole) for part in rest)
