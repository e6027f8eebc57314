"""The matcher's success criteria: the MISSING_OBJECT rate now, and with every suggestion taken."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.blocks import SessionCounts, block_of
from hakotui.analysis.figure import Figure, block_figure, format_value
from hakotui.base.intervals import BlockRate
from hakotui.base.messages import Words, listed, msg, msg_in, plural, sentences
from hakotui.config.settings import MatcherName
from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.runs.cards import MISSING_OBJECT
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session

RunSession = tuple[RunLocation, Session]
Status = Literal["pass", "fail", "unknown"]

_MISSING_OBJECT_TARGET, _FP_TARGET = 0.01, 0.02
_RECORD = msg("`hakotui record` keeps the reason for every retry")
_LABEL = msg("label those samples on the matcher screen")
_STATUS_TITLES = {
    "pass": msg_in("success criterion", "pass"),
    "fail": msg_in("success criterion", "fail"),
    "unknown": msg_in("success criterion", "unknown"),
}


@dataclass(frozen=True)
class SuccessCriterion:
    """A rate that must not be above `target`."""

    name: str
    figure: Figure
    target: float
    mend: Words  # what would narrow the figure's upper bound
    withheld: Words | None = None  # why the runs cannot show a pass, whatever the figure
    provisional: bool = False  # a run is still going

    @property
    def status(self) -> Status:
        if self.figure.value is not None and self.figure.value > self.target:
            return "fail"
        return "unknown" if self.reason else "pass"

    @property
    def reason(self) -> Words | None:
        """Why it is unknown, and what would mend that; `None` for a pass or a failure."""
        if self.figure.value is None:
            return self.figure.note or msg("not measured")
        if self.figure.value > self.target:
            return None
        if (self.figure.upper_bound or 0) > self.target:
            return msg("its upper bound misses the target; {mend}", mend=self.mend)
        return self.withheld

    @property
    def is_close(self) -> bool:
        """A verdict was reached, but the 95% interval reaches across the target."""
        if self.status == "unknown" or self.figure.interval is None:
            return False
        low, high = self.figure.interval
        return low <= self.target < high

    @property
    def sessions_to_settle(self) -> int | None:
        """For a close verdict on a rate over turns."""
        is_over_turns = self.name == "missing_object_rate"
        if self.is_close and is_over_turns:
            return self.figure.sessions_to_settle(self.target)
        return None

    @property
    def text(self) -> Words:
        status = _STATUS_TITLES[self.status]
        is_provisional = self.provisional and not self.reason
        marks = [
            msg_in("near its target", "close") if self.is_close else None,
            msg("provisional") if is_provisional else None,
        ]
        if any(marks):
            status = msg("{status} ({marks})", status=status, marks=listed(marks))
        return msg("{status}, target ≤ {target:.0%}", status=status, target=self.target)


@dataclass(frozen=True)
class Outlook:
    now: Figure
    if_taken: Figure
    fp_rate: Figure
    withheld: Words | None = None
    provisional: bool = False

    @property
    def criteria(self) -> tuple[SuccessCriterion, SuccessCriterion]:
        return (
            SuccessCriterion(
                "missing_object_rate",
                self.if_taken,
                _MISSING_OBJECT_TARGET,
                _RECORD,
                self.withheld,
                self.provisional,
            ),
            SuccessCriterion(
                "fp_rate", self.fp_rate, _FP_TARGET, _LABEL, provisional=self.provisional
            ),
        )


@dataclass(frozen=True)
class EvaluationReport:
    """An evaluation, and what it was made from."""

    evaluation: Evaluation
    runs: Sequence[Assessment]
    labelled: str | None = None
    without_target: int = 0

    @property
    def tested(self) -> MatcherName:
        return self.evaluation.matchers[-1]

    def outlook(self, score: Score | None = None) -> Outlook:
        return outlook(self.evaluation, score or self.evaluation.chosen(self.tested), self.runs)


def outlook(evaluation: Evaluation, score: Score, runs: Sequence[Assessment]) -> Outlook:
    fp_rate = _fp_rate(score, _wrong_by_block(evaluation, score, runs))
    figures = [each.scopes.gated["missing_object_rate"] for each in runs]
    turns = sum(figure.denominator or 0 for figure in figures)
    if not turns:
        no_rate = Figure(
            "rate", note=msg("no GM-on turns logged it") if runs else msg("no run was given")
        )
        return Outlook(no_rate, no_rate, fp_rate)
    missing = sum(figure.numerator or 0 for figure in figures)
    unexplained = sum(
        round(figure.upper_bound * (figure.denominator or 0)) - (figure.numerator or 0)
        for figure in figures
        if figure.upper_bound
    )
    now = _bounded(_rate(missing, turns, _missing_by_block(runs, Counter())), unexplained)

    rescued = _rescued(evaluation, score, runs)
    saved = Counter(
        (run, row.session) for run, row in rescued if MISSING_OBJECT in row.outcome.block_codes
    )
    maybe_saved = sum(
        bool(row.outcome.retried) and not row.outcome.block_codes for _, row in rescued
    )
    left, left_unexplained = max(missing - saved.total(), 0), max(unexplained - maybe_saved, 0)
    if_taken = _bounded(_rate(left, turns, _missing_by_block(runs, saved)), left_unexplained)
    # Samples that could not be matched can only lower the rate, so a pass stands without them.
    unmatched = len({case.sample.row for case in evaluation.without_world})
    if (left - unmatched) / turns <= _MISSING_OBJECT_TARGET < left / turns:
        if_taken = Figure("rate", note=msg("it depends on samples that have no world"))
    withheld = _withheld(runs, left + left_unexplained, turns)
    return Outlook(now, if_taken, fp_rate, withheld, any(each.provisional for each in runs))


def _withheld(runs: Sequence[Assessment], at_most: int, turns: int) -> Words | None:
    """As for a gate, a pass needs whole runs, and must survive the turns that cannot be judged."""
    for each in runs:
        if cause := next((finding for finding in each.findings if finding.withholds), None):
            why = sentences([cause.withholds, cause.mend])
            return msg("{run}: {why}", run=each.run.name, why=why) if len(runs) > 1 else why
    unjudged = sum(
        sum(finding.unjudged for finding in each.findings)
        + each.scopes.gated["missing_object_rate"].unlogged
        for each in runs
    )
    if unjudged and (at_most + unjudged) / (turns + unjudged) > _MISSING_OBJECT_TARGET:
        return plural(
            "{count} turn cannot be judged; `hakotui gate` names it",
            "{count:,} turns cannot be judged; `hakotui gate` names them",
            unjudged,
        )
    return None


def _fp_rate(score: Score, by_block: BlockRate | None) -> Figure:
    """Suggestions that nothing confirms may all be wrong, which gives the upper bound."""
    if not score.evaluated:
        return Figure("rate", note=msg("no sample has a ground truth"))
    figure = _rate(score.false_positives, score.evaluated, by_block)
    if not (unchecked := score.suggested_on_excluded):
        return figure
    bound = (score.false_positives + unchecked) / (score.evaluated + unchecked)
    note = plural(
        "at most {bound} with {count} unchecked suggestion",
        "at most {bound} with {count} unchecked suggestions",
        unchecked,
        bound=format_value(bound, "rate"),
    )
    return replace(figure, upper_bound=bound, note=note)


def _rescued(
    evaluation: Evaluation, score: Score, runs: Sequence[Assessment]
) -> list[tuple[RunLocation, Row]]:
    """Gated turns in which every target that may have been missing has a suggestion."""
    gated = {each.run.location: each.scopes.gated_conditions for each in runs}
    answers: dict[tuple[RunLocation, Row], list[bool]] = defaultdict(list)
    for case in evaluation.cases:
        run, row, code = case.sample.location, case.sample.row, case.sample.code
        if run and row and row.session.condition in gated[run] and code in (None, MISSING_OBJECT):
            match = evaluation.match(case, score.matcher, score.threshold)
            answers[run, row].append(match.best is not None)
    return [turn for turn, found in answers.items() if all(found)]


def _rate(events: int, trials: int, by_block: BlockRate | None) -> Figure:
    return block_figure("rate", events, trials, by_block or BlockRate.single(events, trials))


def _bounded(figure: Figure, unexplained: int) -> Figure:
    if not unexplained or not figure.denominator:
        return figure
    bound = min(((figure.numerator or 0) + unexplained) / figure.denominator, 1)
    note = plural(
        "at most {bound} with {count} retried turn that kept no reason",
        "at most {bound} with {count} retried turns that kept no reason",
        unexplained,
        bound=format_value(bound, "rate"),
    )
    return replace(figure, upper_bound=bound, note=note)


def _missing_by_block(runs: Sequence[Assessment], saved: Counter[RunSession]) -> BlockRate | None:
    """`missing_object_rate` over the gated turns, less the turns of each session in `saved`."""
    gated = (
        (each.run.location, counts)
        for each in runs
        for counts in each.scopes.sessions.of_conditions(each.scopes.gated_conditions)
    )
    missing, turns = Counter[Hashable](), Counter[Hashable]()
    for run, counts in _distinct(gated):
        events, trials = counts.count("missing_object_rate")
        block = block_of(counts.session)
        missing[block] += max(events - saved[run, counts.session], 0)
        turns[block] += trials
    return BlockRate.of((missing[block], trials) for block, trials in turns.items())


def _wrong_by_block(
    evaluation: Evaluation, score: Score, runs: Sequence[Assessment]
) -> BlockRate | None:
    """The false positive rate. Each case of a labelled file is a block by itself."""
    sessions = [
        (each.run.location, c) for each in runs for c in each.scopes.sessions.by_session.values()
    ]
    repeats = {(run, counts.session) for run, counts in sessions}
    repeats -= {(run, counts.session) for run, counts in _distinct(sessions)}
    wrong, scored = Counter[Hashable](), Counter[Hashable]()
    for case in evaluation.cases:
        run, row = case.sample.location, case.sample.row
        if case.truth is None or (row and (run, row.session) in repeats):
            continue
        block = block_of(row.session) if row else case.sample
        suggestion = evaluation.match(case, score.matcher, score.threshold).best
        wrong[block] += case.truth.judge(suggestion) == "wrong"
        scored[block] += 1
    return BlockRate.of((wrong[block], trials) for block, trials in scored.items())


def _distinct(
    sessions: Iterable[tuple[RunLocation, SessionCounts]],
) -> Iterator[tuple[RunLocation, SessionCounts]]:
    seen = set()
    for run, counts in sessions:
        if counts.repeat_key is None or counts.repeat_key not in seen:
            seen.add(counts.repeat_key)
            yield run, counts
