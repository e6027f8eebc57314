"""Labelling one flag over some runs: its sample, what a rater sees, and what the labels say."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hakotui.analysis.audit_cards import shown_with_world
from hakotui.analysis.corrected import corrector_in, figure_of, items_of
from hakotui.analysis.figure import Figure
from hakotui.analysis.flags.audit import AUDIT_FLAGS
from hakotui.analysis.flags.questions import questions_for
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg
from hakotui.config.flags import spelling_of
from hakotui.config.settings import Settings
from hakotui.labelling.estimate import Estimate
from hakotui.labelling.sample import Card, Item
from hakotui.labelling.shown import Shown, shown_turns
from hakotui.labelling.store import Labels, LabelStore
from hakotui.runs.run import Run, TurnKey

_RULE_CONTEXT = 3  # earlier turns shown with a flag that is no question


class CellFigure(NamedTuple):
    run: str
    condition: str | None
    figure: Figure


class LabelTask:
    """Making one reads every turn's text."""

    def __init__(self, name: str, runs: Sequence[Run], settings: Settings) -> None:
        flags = {name: flag for run in runs for name, flag in run.flags.items()}
        questions = questions_for(settings)
        self.name = _named(name, [*flags, *questions])
        if self.name in AUDIT_FLAGS and not any(run.worlds for run in runs):
            raise InputError(
                msg(
                    "{name} needs a world, and these runs kept none; give --scenarios",
                    name=self.name,
                )
            )
        self.question = question = questions.get(self.name)
        self.rubric: Words
        if question:
            self.rubric, wording = question.text, question.key
            self.runs = [run for run in runs if corrector_in(run, self.name)]
            if not self.runs:
                problem = msg(
                    "{name} has no answers for these runs yet; first: hakotui ask {name} PATH",
                    name=self.name,
                )
                raise InputError(problem)
        else:
            meaning = flags[self.name].meaning
            self.rubric = msg("Is it one of these? {name}: {meaning}", name=name, meaning=meaning)
            table = settings.flags.get(self.name)
            wording = f"{self.name}\n{table.query if table else ''}"
            self.runs = [run for run in runs if self.name in run.flags]
        self.left_out = [run.name for run in runs if run not in self.runs]
        self.store = LabelStore.of(wording)
        shown = {run: question.shown(run) if question else self._shown(run) for run in self.runs}
        self._shown_by_id = {each.id: each for turns in shown.values() for each in turns.values()}
        self.items = list(items_of(self.name, shown.__getitem__, [(r, r.rows) for r in self.runs]))
        if not self.items:
            problem = msg("{name} is about no turn whose whole text was logged", name=self.name)
            raise InputError(problem)

    def _shown(self, run: Run) -> Mapping[TurnKey, Shown]:
        if run.flags[self.name].costly:  # and no question: the audit's, or a rule on it
            return shown_with_world(run)
        needs_gm = run.flags[self.name].needs_gm
        sessions = (rows for each, rows in run.sessions.items() if each.gm_on or not needs_gm)
        turns = (each for rows in sessions for each in shown_turns(run, rows, _RULE_CONTEXT, True))
        return {row.key: shown for row, shown in turns if shown}

    def cards(self, ids: Iterable[str]) -> list[Card]:
        shown = (self._shown_by_id[each] for each in ids)
        return [Card(each.id, each.context_text, each.text) for each in shown]

    def figure(self, labels: Labels, items: Iterable[Item] | None = None) -> Figure:
        """Of all its turns, or of `items`."""
        return figure_of(self.name, Estimate(self.items if items is None else items, labels))

    def cells(self, labels: Labels) -> list[CellFigure]:
        by_cell: dict[object, list[Item]] = {}
        for item in self.items:
            by_cell.setdefault(item.cell, []).append(item)
        return [
            CellFigure(run.name, condition, self.figure(labels, by_cell[run.location, condition]))
            for run in self.runs
            for condition in sorted({each.condition for each in run.sessions}, key=str)
            if (run.location, condition) in by_cell
        ]


def _named(name: str, known: Sequence[str]) -> str:
    wanted = spelling_of(name.removeprefix("is:"))
    if found := [each for each in known if wanted in map(spelling_of, (each, f"{each}_rate"))]:
        return found[0]
    names = listed(dict.fromkeys(known))
    raise InputError(msg("{name} is not a flag; use one of {names}", name=name, names=names))
