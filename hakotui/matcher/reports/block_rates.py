"""The matcher's rates by block, pooled over runs, with a repeated session counted once."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from hakotui.matcher.evaluation import Evaluation, Score
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.session_counts import COUNT_OF, SessionCounts, block_of
from hakotui.runs.location import RunLocation
from hakotui.runs.sessions import Session
from hakotui.statistics.rates import BlockRate

RunSession = tuple[RunLocation, Session]


def missing_by_block(runs: Sequence[Assessment], saved: Counter[RunSession]) -> BlockRate | None:
    """`missing_object_rate` over the gated turns, less the turns of each session in `saved`."""
    gated = (
        (each.run.location, counts)
        for each in runs
        for counts in each.scopes.sessions.of_conditions(each.scopes.gated_conditions)
    )
    missing, turns = Counter[Hashable](), Counter[Hashable]()
    for run, counts in _distinct(gated):
        events, trials = COUNT_OF["missing_object_rate"](counts.profile)
        block = block_of(counts.session)
        missing[block] += max(events - saved[run, counts.session], 0)
        turns[block] += trials
    return BlockRate.of((missing[block], trials) for block, trials in turns.items())


def wrong_by_block(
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
