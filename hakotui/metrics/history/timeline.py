"""Runs in order of time, each set against the latest earlier run that is like it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hakotui.metrics.assessment import Assessment
from hakotui.metrics.comparison import gated_arms
from hakotui.metrics.difference import Difference, corrected, difference_of
from hakotui.metrics.history.entry import FEWEST_BLOCKS, Entry, Mark
from hakotui.metrics.history.setup_changes import Kind, SetupChange, setup_changes, setup_of
from hakotui.metrics.metric_table import RATES


class Step:
    """From one run to a later one of the same design."""

    def __init__(self, before: Entry, after: Entry) -> None:
        self.before, self.after = before, after
        old, new = gated_arms(before.assessment, after.assessment)
        differences = (difference_of(name, [(-1, old), (1, new)], "it") for name in RATES)
        # The rates that both runs measured, on enough blocks.
        judged = {
            each.metric: each
            for each in differences
            if each.paired and each.paired.blocks >= FEWEST_BLOCKS
        }
        (self.judged,) = corrected([judged])
        self.moved = {name: each for name, each in self.judged.items() if each.direction}

    @cached_property
    def also_changed(self) -> list[SetupChange]:
        return setup_changes(self.before, self.after)


@dataclass(frozen=True)
class Point:
    entry: Entry
    number: int  # from 1; it stays the same when other runs are hidden
    step: Step | None  # none if no earlier run is like it
    # Its model, GM version or scenario hashes, where the last run to log them had others.
    switched: tuple[SetupChange, ...]


class History:
    """Takes a pass over each run's sessions, so on many runs it belongs in a worker."""

    def __init__(self, assessments: Iterable[Assessment], earlier: "History | None" = None) -> None:
        """Takes assessments with their repeats marked. What `earlier` worked out is reused."""
        known = {point.entry.assessment: point for point in earlier.points} if earlier else {}
        entries = (known[each].entry if each in known else Entry(each) for each in assessments)
        self.points: list[Point] = []
        alike: defaultdict[object, list[Entry]] = defaultdict(list)
        # Apart for simulated runs: a smoke test between two real runs is no change of model.
        latest_setup: dict[bool, dict[tuple[Kind, str], str]] = {True: {}, False: {}}
        for entry in sorted(entries, key=lambda each: (each.started, each.name)):
            before = _latest_comparable(entry, alike[entry.design])
            step = known[entry.assessment].step if entry.assessment in known else None
            if step is None or step.before is not before:
                step = Step(before, entry) if before else None
            switched = _switched(entry, latest_setup[entry.run.info.simulated])
            self.points.append(Point(entry, len(self.points) + 1, step, switched))
            if Mark.TINY not in entry.marks:
                alike[entry.design].append(entry)

    def shown(self, hidden: Collection[Mark] = ()) -> list[Point]:
        """Hiding a run changes no other run's step."""
        return [each for each in self.points if not set(hidden).intersection(each.entry.marks)]


def changes_in(points: Iterable[Point]) -> list[tuple[Step, Difference]]:
    """Every rate that moved, oldest first."""
    steps = (point.step for point in points if point.step)
    return [(step, difference) for step in steps for difference in step.moved.values()]


def leading_metric(points: Sequence[Point]) -> str:
    """The one to look at first: that of the latest change, else the first that a run measured."""
    if changes := changes_in(points):
        return next(iter(changes[-1][0].moved))
    measured = (name for name in RATES for each in points if each.entry.figure(name).denominator)
    return next(measured, next(iter(RATES)))


def _latest_comparable(entry: Entry, earlier: list[Entry]) -> Entry | None:
    comparable = (
        each for each in reversed(earlier) if len(each.blocks & entry.blocks) >= FEWEST_BLOCKS
    )
    return next(comparable, None)


def _switched(entry: Entry, latest: dict[tuple[Kind, str], str]) -> tuple[SetupChange, ...]:
    """Also brings `latest` up to date."""
    own = {key: value for key, value in setup_of(entry).items() if key[0] is not Kind.SETTING}
    differing = [key for key in own if latest.get(key, own[key]) != own[key]]
    switched = tuple(SetupChange(*key, latest[key], own[key]) for key in differing)
    latest.update(own)
    return switched
