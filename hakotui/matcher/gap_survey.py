"""Finding the gaps of several runs, and again as they grow."""

from collections.abc import Iterator, Sequence

from hakotui.matcher.gaps import GapReport, find_gaps
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher
from hakotui.matcher.reaches import reaches_of
from hakotui.matcher.samples import SampleCollector
from hakotui.metrics.assessment import Assessment
from hakotui.runs.borrowing import Lenders
from hakotui.runs.location import RunLocation

_TURNS_PER_STEP = 100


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
        """Of runs that `read` has been through."""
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
    return find_gaps(reaches_of(samples, matcher, labels), runs, without_target)
