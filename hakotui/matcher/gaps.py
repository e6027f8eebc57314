"""Blocked targets of one run or many, grouped by the noun they denote: what the worlds lack."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hakotui.analysis.assessment import Assessment
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.reaches import Kind, Reach, reaches_of
from hakotui.matcher.samples import SampleCollector
from hakotui.matcher.terms import TermTable, term_of
from hakotui.runs.borrowing import Lenders
from hakotui.runs.cards import MISSING_OBJECT, WRONG_LOCATION
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row

_TURNS_PER_STEP = 100


@dataclass(frozen=True)
class Gap:
    """A noun and why it was blocked. It is never an object: nothing is matched against it."""

    name: str
    kind: Kind
    reaches: Sequence[Reach]  # one for each turn
    distinct_count: int  # a turn that another run or condition repeats counts once
    mended: int  # gated MISSING_OBJECT turns that nothing else blocked
    maybe_mended: int  # the same, of retried turns that kept no reason
    shared_with: tuple[str, ...]  # what else blocked some of its turns

    @property
    def count(self) -> int:
        return len(self.reaches)

    @property
    def object(self) -> str | None:
        return self.reaches[0].object

    @property
    def is_inferred(self) -> bool:
        return all(reach.sample.inferred for reach in self.reaches)

    @property
    def is_wrong_location(self) -> bool:
        return all(reach.sample.code == WRONG_LOCATION for reach in self.reaches)

    @property
    def borrowed_from(self) -> list[str]:
        worlds = (reach.sample.world for reach in self.reaches)
        return sorted({world.borrowed_from for world in worlds if world and world.borrowed_from})

    @property
    def may_be_intended_in(self) -> list[str | None]:
        """The trap scenarios whose notes could not be read."""
        return [
            scenario
            for scenario, reaches in self.by_scenario().items()
            if all(reach.may_be_intended for reach in reaches)
        ]

    @property
    def intended_by(self) -> str | None:
        return self.reaches[0].intended_by

    def notes(self) -> dict[str | None, tuple[str, ...]]:
        """What each of its scenarios says of itself, from the file where that was found."""
        notes = {}
        for scenario, reaches in self.by_scenario().items():
            sources = [reach.sample.world.source for reach in reaches if reach.sample.world]
            if noted := [source for source in sources if source.notes]:
                notes[scenario] = max(noted, key=lambda source: source.has_file).notes
        return notes

    def by_scenario(self) -> dict[str | None, list[Reach]]:
        """Its turns in each scenario, the scenario with the most first."""
        groups: defaultdict[str | None, list[Reach]] = defaultdict(list)
        for reach in self.reaches:
            groups[reach.scenario].append(reach)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    def examples(self, most: int) -> list[Reach]:
        """Differently worded targets first, and no turn beside its repeat."""
        by_target = {reach.sample.query: reach for reach in reversed(self.reaches)}
        by_text = {r.sample.row.preview_hash: r for r in reversed(self.reaches) if r.sample.row}
        ranked = [*by_target.values()][::-1] + [*by_text.values()][::-1]
        return list(dict.fromkeys(ranked))[:most]


@dataclass(frozen=True)
class GapReport:
    gaps: list[Gap]  # the most frequent first
    others: list[Gap]  # intended traps, and targets that no edit of a scenario would mend
    runs: int
    turns: int  # gated, in the runs that logged `missing_object_rate`
    missing: int  # its numerator
    without_target: int  # turns that are or may be MISSING_OBJECT, but kept no target

    def rate(self, turns: int) -> float | None:
        return turns / self.turns if self.turns else None


class GapSurvey:
    """Keeps each run's samples, so a run is read again only where it has grown."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._collectors: dict[RunLocation, SampleCollector] = {}

    def read(self, runs: Sequence[Assessment], lenders: Lenders) -> Iterator[int]:
        """Reads the disk, pausing often to yield the number of runs that are done."""
        for done, assessment in enumerate(runs):
            run = lenders.lend_to(assessment.run)
            collector = self._collectors.setdefault(run.location, SampleCollector(run))
            collector.follow(run)
            while not collector.catch_up(_TURNS_PER_STEP):
                yield done
            yield done + 1

    def report(self, runs: Sequence[Assessment], labels: Labels) -> GapReport:
        """The gaps of runs that `read` has been through."""
        collectors = [self._collectors[each.run.location] for each in runs]
        return gaps_of(collectors, runs, self._matcher, labels)


def gaps_of(
    collectors: Sequence[SampleCollector],
    runs: Sequence[Assessment],
    matcher: Matcher,
    labels: Labels,
) -> GapReport:
    samples = [sample for each in collectors for sample in (*each.samples, *each.misplaced)]
    without_target = sum(each.without_target for each in collectors)
    return _find_gaps(reaches_of(samples, matcher, labels), runs, without_target)


def _find_gaps(
    reaches: Sequence[Reach], runs: Sequence[Assessment], without_target: int
) -> GapReport:
    figures = {each.run.location: each.scopes.gated["missing_object_rate"] for each in runs}
    gated = {
        each.run.location: each.scopes.gated_conditions
        for each in runs
        if figures[each.run.location].denominator
    }
    groups = _grouped(reaches)
    blockers: defaultdict[Row, list[Reach]] = defaultdict(list)
    for group in groups:
        for row, reach in group.items():
            blockers[row].append(reach)
    found = [_gap(group, blockers, gated) for group in groups]
    found.sort(key=lambda gap: (-gap.count, gap.is_inferred, -gap.mended, gap.name))
    return GapReport(
        [gap for gap in found if gap.kind.is_gap],
        sorted(
            (gap for gap in found if not gap.kind.is_gap),
            key=lambda gap: gap.kind is not Kind.INTENDED,
        ),
        len(runs),
        sum(figure.denominator or 0 for figure in figures.values()),
        sum(figure.numerator or 0 for figure in figures.values()),
        without_target,
    )


def _grouped(reaches: Iterable[Reach]) -> list[dict[Row, Reach]]:
    """By kind and noun, however the noun is spelled."""
    spellings, first_spelling = TermTable[str](), dict[str, str]()
    groups: defaultdict[Hashable, dict[Row, Reach]] = defaultdict(dict)
    for reach in reaches:
        if reach.name not in first_spelling:
            term = term_of(reach.name)
            first_spelling[reach.name] = next(iter(spellings.find(term)[1]), reach.name)
            spellings.add(term, first_spelling[reach.name])
        meant = reach.object if reach.kind is Kind.ALIAS else None
        if row := reach.sample.row:
            groups[reach.kind, first_spelling[reach.name], meant].setdefault(row, reach)
    return list(groups.values())


def _gap(
    group: dict[Row, Reach],
    blockers: Mapping[Row, Sequence[Reach]],
    gated: dict[RunLocation, list[str | None]],
) -> Gap:
    reaches = list(group.values())
    freed = [
        row.outcome
        for row, reach in group.items()
        if len(blockers[row]) == 1
        and reach.kind.is_gap
        and reach.sample.location
        and row.session.condition in gated.get(reach.sample.location, ())
    ]
    others = (each.name for row in group for each in blockers[row] if each is not group[row])
    return Gap(
        Counter(reach.name for reach in reaches).most_common(1)[0][0],
        reaches[0].kind,
        reaches,
        len({(row.session.scenario, row.number, row.preview_hash or row) for row in group}),
        sum(MISSING_OBJECT in outcome.block_codes for outcome in freed),
        sum(bool(outcome.retried) and not outcome.block_codes for outcome in freed),
        tuple(dict.fromkeys(others)),
    )
