"""A question's rate over any turns, corrected by the labels of its blind sample."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from hakotui.analysis.blocks import block_of
from hakotui.analysis.figure import Cause, Correction, Figure
from hakotui.analysis.metric_kinds import CorrectedFlag, Scope
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, plural
from hakotui.base.storage import sha256_of
from hakotui.labelling.estimate import Estimate
from hakotui.labelling.sample import Item
from hakotui.labelling.shown import Shown
from hakotui.labelling.store import NO, UNSURE, YES, Labels, LabelStore
from hakotui.runs.outcome import Exempt
from hakotui.runs.run import Row, Run, TurnKey
from hakotui.runs.sessions import Session

Turns = Iterable[tuple[Run, Iterable[Row]]]
ShownIn = Callable[[Run], Mapping[TurnKey, Shown]]


class Asked(Protocol):
    """What correcting needs of a question."""

    name: str
    key: str  # of its wording

    def shown(self, run: Run) -> Mapping[TurnKey, Shown]: ...


class Corrector:
    """The `correct` of a question's entry. It keeps the labels as they were when it was made."""

    def __init__(self, question: Asked) -> None:
        self.question = question
        self.damage: Words | None = None
        try:
            self._labels = LabelStore.of(question.key).read()
        except InputError as error:
            self._labels, self.damage = Labels(question.key), error.message

    def __call__(self, judged: Figure, scope: Scope) -> Figure:
        turns = scope.turns()
        return corrected_figure(self.question.name, [turns] if turns else [])

    def estimate(self, turns: Turns) -> Estimate:
        return Estimate(items_of(self.question.name, self.question.shown, turns), self._labels)

    def figure(self, turns: Turns) -> Figure:
        figure = figure_of(self.question.name, self.estimate(turns))
        return replace(figure, note=self.damage) if self.damage else figure


def corrector(question: Asked) -> Corrector:
    """Reads the labels."""
    return Corrector(question)


def corrector_in(run: Run, name: str) -> Corrector | None:
    """`None` unless `name` is a question that was asked of some turn of the run."""
    flag, answers = run.late.get(name, (None, {}))
    is_asked = any(answer is not Exempt.TURN for answer in answers.values())
    correct = flag.correct if is_asked and isinstance(flag, CorrectedFlag) else None
    return correct if isinstance(correct, Corrector) else None


def corrected_figure(name: str, turns: Turns) -> Figure:
    """Over any turns of any runs, but for the runs that the question was never asked of."""
    asked = [(run, rows) for run, rows in turns if corrector_in(run, name)]
    correct = corrector_in(asked[0][0], name) if asked else None
    return correct.figure(asked) if correct else Figure.unknown("rate", Cause.NOT_ASKED)


def items_of(name: str, shown_in: ShownIn, turns: Turns) -> Iterator[Item]:
    """The turns that a flag is about and that can be shown. A run's condition is a cell."""
    firsts: dict[Hashable, tuple[Run, Session]] = {}
    for run, rows in turns:
        shown = shown_in(run)
        originals: dict[Session, tuple[Run, Session]] = {}
        for row in rows:
            answer, session = run.answer(row, name), row.session
            if answer is Exempt.TURN or not (each := shown.get(row.key)):
                continue
            if session not in originals:
                text = _text_of(run.sessions.get(session, ()))
                originals[session] = firsts.setdefault(text, (run, session))
            place = f"{session.id}\n{session.condition}\n{row.number}\n{each.id}"
            yield Item(
                sha256_of(place.encode(errors="replace"))[:16],
                each.id,
                UNSURE if answer is None else YES if answer else NO,
                (run.location, session.condition),
                block_of(originals[session][1]),
                originals[session] != (run, session),
            )


def _text_of(session: Sequence[Row]) -> Hashable:
    return tuple([(row.number, row.text_hash or row.preview_hash) for row in session])


def figure_of(name: str, estimate: Estimate) -> Figure:
    """With no value until there are labels enough; its note says what to do next."""
    if not estimate.size:
        return Figure.unknown("rate", Cause.NO_TURNS)
    judged = Counter[str]()
    for stratum in estimate.strata:
        judged[stratum.judged] += stratum.size
    correction = Correction(judged, estimate.confusion, estimate.blocks)
    if estimate.value is None:
        note = msg(
            "too few labels here: hakotui label {name} PATH, with a larger --size", name=name
        )
        if not estimate.labels:
            note = msg("no rate until a sample is labelled: hakotui label {name} PATH", name=name)
        unknown = Figure("rate", note=note, cause=Cause.FEW_LABELS, correction=correction)
        return replace(unknown, denominator=estimate.size)
    more = estimate.labels_to_halve
    note = msg("corrected by labels; more labels alone cannot halve the interval")
    if more:
        note = plural(
            "corrected by labels; {count} more would halve the interval",
            "corrected by labels; {count:,} more would halve the interval",
            more,
        )
    return Figure(
        "rate",
        estimate.value,
        denominator=estimate.size,
        interval=estimate.interval,
        note=note,
        correction=replace(correction, labels_to_halve=more),
    )
