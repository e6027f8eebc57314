"""Lending a world to a run that kept none. Gates are judged before this, and never see one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from hakotui.base.messages import Words, msg
from hakotui.runs.run import Run
from hakotui.runs.world import World


class Lenders:
    """The runs that kept a world, by scenario. They are gone through only when one is needed."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = runs

    @cached_property
    def _by_scenario(self) -> dict[str | None, list[Run]]:
        lenders: defaultdict[str | None, list[Run]] = defaultdict(list)
        for run in self._runs:
            for scenario, world in run.worlds.items():
                if scenario and not world.borrowed_from:
                    lenders[scenario].append(run)
        return lenders

    def _worlds_for(self, run: Run) -> dict[str | None, World]:
        """For each scenario of which `run` kept none, that of the run nearest to it in time."""
        borrowed = {}
        for scenario in run.scenarios - run.worlds.keys():
            if lenders := self._by_scenario.get(scenario):
                lender = min(lenders, key=lambda each: (abs(_time(each) - _time(run)), each.name))
                borrowed[scenario] = replace(lender.worlds[scenario], borrowed_from=lender.name)
        return borrowed

    def lend_to(self, run: Run) -> Run:
        """`run` itself if it has nothing to borrow, else a copy with the borrowed worlds too."""
        borrowed = self._worlds_for(run)
        return replace(run, worlds={**run.worlds, **borrowed}) if borrowed else run


def no_world_text(run: Run) -> Words:
    """Why a scenario has no world, and the mend, without asking for what was given already."""
    if run.had_scenario_files:
        return msg(
            "Neither the run nor the scenario folder has this scenario's world. Watch a recording "
            "of the same scenario too, and its world is borrowed."
        )
    return msg(
        "The run kept no world for this scenario. Give --scenarios DIR, or watch a recording of "
        "the same scenario too, and its world is borrowed."
    )


def _time(run: Run) -> float:
    started: datetime | None = run.location.started
    return (started - datetime(1970, 1, 1)).total_seconds() if started else run.changed_at
