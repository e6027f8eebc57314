"""The flags in force, the evidence for a turn's flags, and asking a flag of a run already read."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hakotui.analysis.flags import audit
from hakotui.analysis.flags.dialogue import dialogue_flags
from hakotui.base.errors import InputError
from hakotui.base.messages import Words
from hakotui.config.settings import Settings
from hakotui.runs.flags import Flag, Flags, SessionJudges, Spans
from hakotui.runs.outcome import Answer
from hakotui.runs.run import Row, Run, TurnKey
from hakotui.runs.turn import Turn


class Evidence(NamedTuple):
    """Why a turn has a flag."""

    flag: str
    sentence: Words
    spans: Spans  # of `said(turn).speech`, to highlight
    quotes: tuple[str, ...] = ()  # what it found in the Thought and cards


def flags_for(settings: Settings) -> Flags:
    """The entries that runs are read with. A flag may rest on the answers of those before it.

    Questions are not among them: they join a run later. Raises `InputError` for a wrong rule.
    """
    built_in = (*dialogue_flags(settings.dialogue), *audit.ENTRIES)
    rules: tuple[Flag, ...] = ()
    if settings.flags:  # a start with none is spared the query language
        from hakotui.analysis.flags.rules import rule_flags

        rules = rule_flags(tuple(settings.flags.items()), built_in)
    return {flag.name: flag for flag in (*built_in, *rules)}


def flag_names(settings: Settings) -> list[str]:
    """The flags that `is:` takes, questions included."""
    return list(dict.fromkeys([*flags_for(settings), *settings.flags]))


def evidence(run: Run, row: Row, turn: Turn) -> list[Evidence]:
    """One entry for each flag of `row`, whose whole turn is `turn`. It may read the disk."""
    flags = (run.flags[name] for name in run.flags_of(row))
    return [
        Evidence(flag.name, *flag.explain(run, row, turn), flag.quotes(run, row, turn))
        for flag in flags
    ]


def ask(run: Run, flag: Flag) -> Iterator[tuple[TurnKey, Answer]]:
    """Reads each turn again and judges it, for `Run.with_answers`. It may be dropped midway.

    This is how a costly flag is answered, and one that was added after the run was read.
    """
    for session, rows in run.sessions.items():
        judges = SessionJudges([flag], session)
        for row in rows:
            answer: Answer = None
            with suppress(InputError):  # its file has changed, and will be read again
                answer = judges.answered(run.turn(row), run.outcome_of(row)).answer(flag.name)
            yield row.key, answer
