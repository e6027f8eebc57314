"""The scores that a dialogue log's own judge gave: their means, intervals and differences."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from statistics import fmean
from typing import Any, NamedTuple

from hakotui.analysis.blocks import Block, block_of
from hakotui.analysis.difference import Difference, Side
from hakotui.analysis.figure import Cause, Figure
from hakotui.analysis.metric_kinds import Group, Metric, Scope
from hakotui.analysis.metric_table import metrics_among, metrics_for
from hakotui.analysis.scopes import NO_NAME, ScopeFigures
from hakotui.base.differences import Paired
from hakotui.base.intervals import t_95, two_sided_p, wilson_interval
from hakotui.base.messages import msg
from hakotui.config.settings import Settings
from hakotui.runs.info import RunInfo
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

_PREFIX = "score:"  # a log may call a score `leak_rate`, as hakotui does a metric
_USUAL_SCALES = (1, 5, 10, 100)
_LARGEST = 1e100  # no judge means such a score, and sums of their squares would overflow
SCORE_PADDING = 2  # blocks
_ROUNDING = 12  # digits; 0.3 - 0.1 - 0.2 must count as no difference


class MeanScore(NamedTuple):
    mean: float
    conversations: int  # that have the score

    @property
    def text(self) -> str:
        return f"{self.mean:.2f}"


def mean_scores(info: RunInfo) -> dict[str, dict[str, MeanScore]]:
    """By the score's name, in the log's order, and then by condition."""
    given: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for report in info.reports:
        for name, score in report.scores.items():
            if abs(score) < _LARGEST:
                given[name][report.condition or NO_NAME].append(score)
    return {
        name: {condition: MeanScore(fmean(each), len(each)) for condition, each in scores.items()}
        for name, scores in given.items()
    }


class Scored(NamedTuple):
    """One conversation's score."""

    session: Session
    value: float
    text: Hashable  # equal for conversations that repeat each other


@dataclass(frozen=True)
class Score(Metric):
    """One of a judge's scores, as a metric. Groups are ranked as if higher were better."""

    logged_as: str

    @classmethod
    def named(cls, name: str) -> "Score":
        meaning = msg("A score that the log reports: the mean over its conversations.")
        return cls(
            _PREFIX + name, name, Group.DIALOGUE, "score", meaning, name, higher_is_better=True
        )

    def given(self, run: Run, sessions: Iterable[Session]) -> list[Scored]:
        by_id = {each.session_id: each.scores.get(self.logged_as) for each in run.info.reports}
        return [
            Scored(session, value, tuple(row.text_hash for row in run.sessions[session]))
            for session in sessions
            if (value := by_id.get(session.id)) is not None and abs(value) < _LARGEST
        ]

    def given_in(self, scope: Scope) -> list[Scored]:
        run = scope.run if isinstance(scope, ScopeFigures) else None
        return self.given(run, filter(scope.includes, run.sessions)) if run else []

    def figure(self, scope: Scope) -> Figure:
        return score_figure(self.given_in(scope))

    def rows(self, scope: Scope) -> list[Row]:
        """The turns of the scored conversations, the lowest score first."""
        values = {each.session: each.value for each in self.given_in(scope)}
        rows = (row for row in scope.rows_where(lambda _: True) if row.session in values)
        return sorted(rows, key=lambda row: values[row.session])


class Measures(Mapping[str, Metric]):
    """The scores that some runs' logs report, and then the runs' metrics, by name."""

    def __init__(self, runs: Iterable[Run]) -> None:
        runs = list(runs)
        metrics = metrics_among(runs)
        names = (name for run in runs for report in run.info.reports for name in report.scores)
        self.scores = {score.name: score for score in map(Score.named, dict.fromkeys(names))}
        self.rates, self.flag_rates = metrics.rates, metrics.flag_rates
        self.tested: dict[str, Metric] = {**self.scores, **self.rates}  # for a difference
        self._by_name: dict[str, Metric] = {**self.scores, **metrics}

    @property
    def own_rates(self) -> list[str]:
        """Those of the flags that the user defined."""
        built_in = metrics_for(Settings())
        return [name for name in self.flag_rates if name not in built_in]

    def __getitem__(self, name: str) -> Metric:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


def score_called(name: str) -> Score | None:
    """The score that has this name among `Measures`, if it is a score's."""
    return Score.named(name.removeprefix(_PREFIX)) if name.startswith(_PREFIX) else None


def spellings_of(typed: str) -> tuple[str, ...]:
    """The names among `Measures` that a user may mean: a metric's, a flag's rate, a score's."""
    return typed, f"{typed}_rate", _PREFIX + typed


def figure_in(scope: ScopeFigures, name: str) -> Figure:
    """Of a metric or a score."""
    score = score_called(name)
    return score.figure(scope) if score else scope[name]


def score_figure(given: Sequence[Scored]) -> Figure:
    """Its `denominator` is the number of conversations. A repeated one enters the interval once."""
    if not given:
        return Figure.unknown("score", Cause.NOT_LOGGED)
    mean = fmean(each.value for each in given)
    distinct = {(each.text, each.value): each for each in given}
    values = list(_block_means(distinct.values()).values())
    if len(values) < 2:
        return Figure("score", mean, denominator=len(given))
    logged = [each.value for each in given]
    centre, error = fmean(values), _standard_error(values, step_of(logged))
    critical = t_95(len(values) - 1)
    if all(0 <= each <= 1 for each in logged):
        # Scores crowd against the top of their scale, so the interval must lean away from it.
        size = max(centre * (1 - centre) / error**2, len(values))
        low, high = wilson_interval(centre * size, size, critical)
    else:
        low, high = centre - critical * error, centre + critical * error
        low = max(low, 0) if min(logged) >= 0 else low
    return Figure("score", mean, denominator=len(given), interval=(min(low, mean), max(high, mean)))


def score_json(figure: Figure) -> dict[str, Any]:
    return {"mean": figure.value, "conversations": figure.denominator, "interval": figure.interval}


def score_changes(before: Sequence[Scored], after: Sequence[Scored]) -> dict[Block, float]:
    """On each block that both sides have a score for."""
    old, new = _block_means(before), _block_means(after)
    return {block: round(new[block] - old[block], _ROUNDING) for block in old if block in new}


def score_difference(
    score: Score,
    before: Sequence[Scored],
    after: Sequence[Scored],
    subject: Side | str,
    identical: bool = False,
) -> Difference:
    """`after` minus `before`, block by block, as for a rate."""
    changes = score_changes(before, after)
    if not changes:
        reason = msg("no scenario and seed in common") if before and after else msg("not scored")
        return Difference(score, subject, reason=reason)
    delta = round(fmean(changes.values()), _ROUNDING) or 0.0  # never -0.0
    lower, higher = sum(d < 0 for d in changes.values()), sum(d > 0 for d in changes.values())
    counts = lower, higher, len(changes) - lower - higher
    texts: defaultdict[Block, list[Hashable]] = defaultdict(list)
    for each in (*before, *after):
        texts[block_of(each.session)].append(each.text)
    distinct = list({tuple(texts[block]): d for block, d in changes.items()}.values())
    if len(distinct) < 2:
        is_one = len(changes) == 1
        reason = (
            msg("only one scenario-seed pair in common")
            if is_one
            else msg("every seed plays the same")
        )
        return Difference(score, subject, Paired(delta, None, *counts), reason, identical)
    logged, mean = [each.value for each in (*before, *after)], fmean(distinct)
    error, degrees = _standard_error(distinct, step_of(logged)), len(distinct) - 1
    low, high = mean - t_95(degrees) * error, mean + t_95(degrees) * error
    if all(0 <= each <= 1 for each in logged):
        low, high = max(low, -1), min(high, 1)
    # The repeats alone may decide its sign.
    p_value = two_sided_p(mean / error, degrees) if mean * delta > 0 else 1.0
    paired = Paired(delta, (min(low, delta), max(high, delta)), *counts, p_value)
    return Difference(score, subject, paired, identical=identical)


def scale_of(values: Sequence[float]) -> float:
    """The top of the scale that a judge seems to use."""
    largest = max(map(abs, values))
    return next((scale for scale in _USUAL_SCALES if largest <= scale), largest)


def step_of(values: Sequence[float]) -> float:
    """How far one conversation's score plausibly moves, though none was seen to."""
    return 1 if set(values) <= {0, 1} else scale_of(values) / 10


def _block_means(given: Iterable[Scored]) -> dict[Block, float]:
    values: defaultdict[Block, list[float]] = defaultdict(list)
    for each in given:
        values[block_of(each.session)].append(each.value)
    return {block: fmean(each) for block, each in values.items()}


def _standard_error(values: Sequence[float], step: float) -> float:
    """Of their mean, as if two more had been a step away from it.

    A judge often gives a few conversations the very same score, which proves little.
    """
    mean, count = fmean(values), len(values)
    squares = fsum(((each - mean) / step) ** 2 for each in values) + SCORE_PADDING
    return step * sqrt(squares / (count - 1) / count)
