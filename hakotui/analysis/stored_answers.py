"""Joining the stored answers of the config's questions to runs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from hakotui.analysis.flags import flags_for
from hakotui.analysis.metric_kinds import CorrectedFlag
from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.config.settings import Settings
from hakotui.runs.outcome import Answer, Exempt
from hakotui.runs.run import LateAnswers, Run, TurnKey

if TYPE_CHECKING:
    from hakotui.analysis.flags.questions import Question
    from hakotui.labelling.answers import Answers


class _Loaded(NamedTuple):
    answers: "Answers"
    basis: object  # a run's figures are worked out afresh when this changes
    entry: CorrectedFlag


class StoredAnswers:
    """With no question in the config it touches no file, and imports nothing of labelling."""

    def __init__(self, settings: Settings) -> None:
        """Raises `InputError` for an `among` that is not understood."""
        self._questions = _questions_of(settings)
        self._loaded: dict[Question, _Loaded] = {}
        self.version = 0  # goes up whenever a joined run may be out of date
        for question in self._questions:
            question.selection(flags_for(settings))

    @property
    def problems(self) -> list[InputError]:
        return [problem for each in self._loaded.values() for problem in each.answers.problems]

    def refresh(self) -> bool:
        """Whether any answer or label has been added, by this process or another."""
        before = self.version
        for question in self._questions:
            known, answers = self._loaded.get(question), question.file.load()
            basis = answers.model, _stamp_of_labels(question)
            if known is None or known.answers is not answers or known.basis != basis:
                entry = known.entry if known and known.basis == basis else _entry(question)
                self._loaded[question] = _Loaded(answers, basis, entry)
                self.version += 1
        return self.version != before

    def prepare(self, run: Run) -> Iterator[None]:
        """Does the reading that `joined` needs, in short steps."""
        for question, loaded in self._loaded.items():
            for _ in question.by_session(run) if loaded.answers.counted else ():
                yield

    def joined(self, run: Run) -> Run:
        """As of the last `refresh`. The same run, if it has these answers already."""
        for question, loaded in self._loaded.items():
            late = LateAnswers(loaded.entry, _by_turn(question, loaded.answers, run))
            if late != run.late.get(question.name):
                run = replace(run, late={**run.late, question.name: late})
        return run


def _questions_of(settings: Settings) -> list["Question"]:
    if not settings.flags:
        return []
    from hakotui.analysis.flags.questions import questions_for

    return list(questions_for(settings).values())


def _stamp_of_labels(question: "Question") -> Stamp | None:
    from hakotui.labelling.store import labels_path

    return stamp_of(labels_path(question.key))


def _by_turn(question: "Question", answers: "Answers", run: Run) -> dict[TurnKey, Answer]:
    """A turn that is yet to be asked has no key."""
    if not (verdicts := answers.counted):
        return {}
    shown = question.shown(run)
    by_turn: dict[TurnKey, Answer] = {}
    for key in (row.key for row in run.rows):
        if key not in shown:
            by_turn[key] = Exempt.TURN
        elif verdict := verdicts.get(shown[key].id):
            by_turn[key] = verdict.answer
    return by_turn


def _entry(question: "Question") -> CorrectedFlag:
    from hakotui.analysis.corrected import corrector

    flag = question.flag
    parts = (flag.name, flag.title, flag.meaning, flag.new_judge, flag.explain)
    return CorrectedFlag(*parts, costly=True, quotes=flag.quotes, correct=corrector(question))
