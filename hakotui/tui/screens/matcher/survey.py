"""What the matcher screen works out in a thread: a run's targets, matched and scored."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from hakotui.base.errors import InputError
from hakotui.config.settings import MatcherName, Settings
from hakotui.live.tracked_run import RunView
from hakotui.matcher.evaluation import Evaluation, Score, compared
from hakotui.matcher.gaps import GapReport, gaps_of
from hakotui.matcher.labels import Case, Labels, case_of
from hakotui.matcher.matching import Operation, Unmatched, why_unmatched
from hakotui.matcher.outlook import Outlook, outlook
from hakotui.matcher.result import Match, Objects
from hakotui.matcher.samples import Sample, SampleCollector
from hakotui.runs.run import Run
from hakotui.tui.widgets.suggestions import screen_matcher

_TURNS_PER_STEP = 500


@dataclass(frozen=True)
class Target:
    """A phrase in one world, and every turn that was blocked on it."""

    cases: tuple[Case, ...]
    match: Match | None  # `None` without a world
    unmatched: Unmatched | None  # why it has no suggestion, if it was matched and has none

    @property
    def sample(self) -> Sample:
        return self.cases[0].sample

    @property
    def key(self) -> tuple[str, Objects | None]:
        return self.sample.query, self.sample.objects


@dataclass(frozen=True)
class Survey:
    targets: list[Target]  # the most frequent first
    evaluation: Evaluation
    score: Score  # of the chosen matcher and threshold
    outlook: Outlook
    without_target: int
    label_damage: list[InputError]
    gaps: GapReport


class Surveyor:
    """Keeps the samples between surveys, so a live run is read only where it has grown."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._collector: SampleCollector | None = None
        self._lock = threading.Lock()

    def survey(
        self,
        view: RunView,
        run: Run,
        method: MatcherName,
        threshold: float,
        goes_on: Callable[[int], bool],
    ) -> Survey | None:
        """The run's targets and figures. Reads from disk, so call it from a worker thread.

        `run` is the view's, with any borrowed worlds. `goes_on` is told how many turns are
        read; if it answers no, this returns `None`.
        """
        with self._lock:
            self._collector = self._collector or SampleCollector(run)
            self._collector.follow(run)
            while not self._collector.catch_up(_TURNS_PER_STEP):
                if not goes_on(self._collector.turns_read):
                    return None
            samples, without_target = list(self._collector.samples), self._collector.without_target
            labels, settings = Labels(), self._settings
            judged = [view.assessment] if view.assessment else []
            gaps = gaps_of([self._collector], judged, screen_matcher(settings), labels)
        cases = [case_of(sample, labels) for sample in samples]
        thresholds = (*settings.matcher.thresholds, threshold)
        evaluation = Evaluation(cases, screen_matcher(settings), compared(method), thresholds)
        groups: dict[tuple[str, Objects | None], list[Case]] = defaultdict(list)
        for case in cases:
            groups[case.sample.query, case.sample.objects].append(case)
        targets = [
            _target(group, objects and evaluation.match(group[0], method, threshold))
            for (_, objects), group in groups.items()
        ]
        targets.sort(key=lambda target: -len(target.cases))
        score = evaluation.grid[method][evaluation.thresholds.index(threshold)]
        result = outlook(evaluation, score, judged)
        return Survey(targets, evaluation, score, result, without_target, labels.damage, gaps)


def _target(cases: list[Case], match: Match | None) -> Target:
    is_unmatched = match and not match.candidates and not match.below_threshold
    return Target(tuple(cases), match, why_unmatched(match) if match and is_unmatched else None)


def match_phrase(
    settings: Settings,
    run: Run,
    sample: Sample | None,
    phrase: str,
    method: MatcherName,
    threshold: float,
) -> list[tuple[str | None, Match]]:
    """Each scenario's match for a phrase: in the sample's world, or without one, in every world."""
    if sample and sample.row:
        worlds = {sample.row.session.scenario: sample.world}
    else:
        scenarios = (session.scenario for session in list(run.sessions))
        worlds = {scenario: run.worlds.get(scenario) for scenario in scenarios}
    operations = {
        scenario: Operation(phrase, Objects.of(world), method, threshold)
        for scenario, world in worlds.items()
        if world
    }
    matches = screen_matcher(settings).match_once(operations.values())
    return [(scenario, matches[operation]) for scenario, operation in operations.items()]
