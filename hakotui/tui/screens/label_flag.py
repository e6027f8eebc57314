"""Labelling a flag of some runs, from the monitor."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from hakotui.analysis.label_task import LabelTask
from hakotui.analysis.metric_kinds import CorrectedFlag
from hakotui.base.messages import msg
from hakotui.report.labels import labels_document
from hakotui.runs.run import Run
from hakotui.tui.screens.base import Host
from hakotui.tui.screens.dialogs import Choice, Chooser
from hakotui.tui.screens.labelling import Labelling, LabellingScreen


def labelling_of(task: LabelTask, size: int | None = None) -> Labelling:
    """Draws the sample."""
    sample = task.store.draw(task.items, size)
    results = partial(labels_document, task)
    return Labelling(task.name, task.rubric, task.store, sample, task.cards, results)


class LabelFlagScreen(LabellingScreen):
    """Without `flag`, the user chooses one first."""

    def __init__(self, runs: Sequence[Run], flag: str | None) -> None:
        settings = cast(Host, self.app).settings
        super().__init__(lambda: labelling_of(LabelTask(self._flag or "", runs, settings)))
        self._flag = flag
        flags = {name: each for run in runs for name, each in run.flags.items()}.values()
        self._choices = [
            Choice(each.name, each.name, each.meaning)
            for each in sorted(flags, key=lambda each: not isinstance(each, CorrectedFlag))
        ]

    def on_mount(self) -> None:
        if self._flag is None and self._choices:
            self.app.push_screen(Chooser(msg("Flag to label"), self._choices, ()), self._choose)

    def _choose(self, chosen: list[str] | None) -> None:
        if chosen:
            self._flag = chosen[0]
        else:
            self.app.pop_screen()
