"""The config's questions: which turns each is about, and what a model has answered."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hakotui.analysis.query import Query, parse_query
from hakotui.base.errors import InputError
from hakotui.base.messages import listed, msg
from hakotui.base.storage import data_folder, sha256_of
from hakotui.config.flags import FlagSettings, spelling_of
from hakotui.config.settings import Settings
from hakotui.labelling.answers import AnswerFile
from hakotui.labelling.shown import Shown, shown_turns
from hakotui.models.yes_or_no import Verdict
from hakotui.runs.flags import Flag, Flags, Why
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row, Run, TurnKey
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn, said


class _SessionTurns(NamedTuple):
    state: tuple[object, ...]  # of the session when it was read
    turns: dict[TurnKey, Shown | None]


class Question:
    """One `[flags.NAME]` with a `question`. Its methods may read the disk."""

    def __init__(self, name: str, table: FlagSettings) -> None:
        self.name, self.text = name, (table.question or "").strip()
        self.among, self.context, self.thought = table.among, table.context, table.thought
        self.key = sha256_of(self.text.encode())[:24]  # context and Thought are in a turn's id
        self.file = AnswerFile(self.key, self.text)
        self.flag = Flag(
            name,
            name,
            self.text,
            lambda: lambda _: None,
            self._explain,
            costly=True,
            quotes=self._quotes,
        )
        self._sessions: dict[tuple[RunLocation, Session], _SessionTurns] = {}

    @property
    def model(self) -> str | None:
        """Whose answers count."""
        return self.file.load().model

    def verdicts(self) -> Mapping[str, Verdict]:
        """That model's, by `Shown.id`."""
        return self.file.load().counted

    def shown(self, run: Run) -> dict[TurnKey, Shown]:
        """The turns that it is about."""
        sessions = self.by_session(run)
        return {key: each for turns in sessions for key, each in turns.items() if each}

    def by_session(self, run: Run) -> Iterator[Mapping[TurnKey, Shown | None]]:
        """The turns that may be in `among`. Only a session that has changed is read again.

        One with no whole text gives `None`, as does one whose log leaves `among` open.
        """
        among = self.selection(run.classifier.flags)
        for session, rows in run.sessions.items():
            state = (run.reading, len(rows), len(run.sides), run.has_final_file, run.info.model)
            known = self._sessions.get((run.location, session))
            if known is None or known.state != state:
                known = _SessionTurns(state, self._read(run, rows, among))
                self._sessions[run.location, session] = known
            yield known.turns

    def _read(self, run: Run, rows: Sequence[Row], among: Query) -> dict[TurnKey, Shown | None]:
        inside = among.answers(run, rows, scoped=False)
        if not any(inside):
            return {row.key: None for row, is_in in zip(rows, inside, strict=True) if is_in is None}
        every = zip(shown_turns(run, rows, self.context, self.thought), inside, strict=True)
        return {
            row.key: shown if is_in else None
            for (row, shown), is_in in every
            if is_in or is_in is None
        }

    def selection(self, flags: Flags) -> Query:
        """`among`. Raises `InputError` if it is not understood."""
        names = [name for name, flag in flags.items() if not flag.costly]
        try:
            among = parse_query(self.among or "", flags=names)
            if among.reads_notes:
                raise InputError(msg("notes and tags change, so they cannot choose its turns"))
        except InputError as error:
            problem = msg("config: flags.{name}.among: {problem}", name=self.name, problem=error)
            raise InputError(problem) from None
        return among

    def _quote(self, run: Run, row: Row) -> str:
        shown = self.shown(run).get(row.key)
        verdict = self.verdicts().get(shown.id) if shown else None
        return verdict.quote if verdict else ""

    def _quotes(self, run: Run, row: Row, turn: Turn) -> tuple[str, ...]:
        quote = self._quote(run, row)
        return () if quote in said(turn).speech else (quote,)

    def _explain(self, run: Run, row: Row, turn: Turn) -> Why:
        quote = self._quote(run, row)
        start = said(turn).speech.find(quote) if quote else -1
        why = msg("{model} answers yes, quoting “{quote}”", model=self.model, quote=quote)
        return why, [(start, start + len(quote))] if start >= 0 else []


def questions_for(settings: Settings) -> dict[str, Question]:
    """The same objects each time, so that what one has read serves all."""
    tables = settings.flags.items()
    return {name: _question(name, each, data_folder()) for name, each in tables if each.question}


@lru_cache(maxsize=256)
def _question(name: str, table: FlagSettings, folder: Path) -> Question:
    return Question(name, table)


def question_named(settings: Settings, name: str) -> Question:
    questions = questions_for(settings)
    for known, question in questions.items():
        if spelling_of(known) == spelling_of(name):
            return question
    if name in settings.flags:
        raise InputError(msg("{name} is a rule, which needs no model and no labels", name=name))
    if questions:
        names = listed(questions)
        raise InputError(msg("{name} is not a question; use {names}", name=name, names=names))
    raise InputError(
        msg(
            'the config has no question; add [flags.{name}] with question = "…" to hakotui.toml',
            name=name,
        )
    )
