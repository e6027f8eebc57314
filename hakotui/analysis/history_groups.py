"""The gated sessions of many runs, pooled by model, scenario or GM version."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

from hakotui.analysis.blocks import Block, SessionCounts, block_of
from hakotui.analysis.corrected import corrected_figure
from hakotui.analysis.figure import Basis, Cause, Figure, block_figure
from hakotui.analysis.history import Entry
from hakotui.analysis.judge_scores import Measures, Score, score_called, score_figure
from hakotui.analysis.metric_kinds import Counted, FlagRate
from hakotui.analysis.moves import checked_moves
from hakotui.analysis.scopes import ScopeFigures
from hakotui.analysis.tally import Tally
from hakotui.base.intervals import BlockRate, Count
from hakotui.base.messages import Words, msg
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

NOT_LOGGED = "(not logged)"


class Grouping(NamedTuple):
    title: Words
    name_of: Callable[[Entry, Session], str | None]


def _model(entry: Entry, _: Session) -> str | None:
    return entry.model or ("simulation" if entry.run.info.simulated else None)


GROUPINGS = {
    "model": Grouping(msg("model"), _model),
    "scenario": Grouping(msg("scenario"), lambda _, session: session.scenario),
    "gm_version": Grouping(msg("GM version"), lambda entry, _: entry.gm_version),
}


class Member(NamedTuple):
    entry: Entry
    counts: SessionCounts


class Pool:
    """One group. A session that repeats another counts once, in the value as in the interval."""

    def __init__(self, name: str, members: Sequence[Member]) -> None:
        self.name, self.members = name, members
        self.entries = list(dict.fromkeys(member.entry for member in members))
        self.metrics = Measures(entry.run for entry in self.entries)
        self._figures: dict[str, Figure] = {}

    @cached_property
    def distinct(self) -> list[Member]:
        return list(_once_each(self.members, lambda counts: counts.profile))

    def figure(self, metric: str) -> Figure:
        if metric not in self._figures:
            rate, score = self.metrics.rates.get(metric), score_called(metric)
            if score:
                self._figures[metric] = self._score(score)
            else:
                self._figures[metric] = self._rate(rate) if rate else self._scope[metric]
        return self._figures[metric]

    def _score(self, score: Score) -> Figure:
        """Of a repeated conversation, the first score that it got."""
        given = (score.given(entry.run, [counts.session]) for entry, counts in self.members)
        firsts = {each.text: each for own in reversed(list(given)) for each in own}
        return score_figure(list(firsts.values()))

    def _rate(self, counted: Counted) -> Figure:
        """Repeats are told by this rate alone: runs may log one session with different fields."""
        metric, unit = counted.name, counted.unit
        if isinstance(counted, FlagRate) and counted.is_corrected:
            return corrected_figure(counted.flag.name, self._turns())
        by_block: dict[Block, Count] = {}
        members = self.members
        if isinstance(counted, FlagRate):
            lopsided = {each for each in self.entries if counted.is_lopsided_in(each.run)}
            members = [each for each in members if each.entry not in lopsided]
        for _, counts in _once_each(members, lambda counts: counts.count(metric)):
            block, (events, turns) = block_of(counts.session), counts.count(metric)
            so_far = by_block.get(block, (0, 0))
            by_block[block] = so_far[0] + events, so_far[1] + turns
        means = (ceil(events / turns) for events, turns in by_block.values() if turns)
        ceiling = 1 if unit == "rate" else max([RETRY_BUDGET, *means])
        rate = BlockRate.of(by_block.values(), ceiling, cautious=counted.is_cautious)
        if rate is None:
            causes = {entry.figure(metric).cause for entry in self.entries} - {Cause.NOT_LOGGED}
            return Figure.unknown(unit, min(filter(None, causes), default=Cause.NOT_LOGGED))
        return block_figure(unit, sum(x for x, _ in by_block.values()), rate.trials, rate)

    def _turns(self) -> Iterable[tuple[Run, list[Row]]]:
        rows: defaultdict[Run, list[Row]] = defaultdict(list)
        for entry, counts in _once_each(self.members, lambda _: None):
            rows[entry.run] += entry.run.sessions.get(counts.session, ())
        return rows.items()

    @cached_property
    def _scope(self) -> ScopeFigures:
        """For the counts and percentiles, which take the rows."""
        sessions: defaultdict[Entry, list[SessionCounts]] = defaultdict(list)
        for entry, counts in self.distinct:
            sessions[entry].append(counts)
        tally = Tally.merged(_tally_of(entry, each) for entry, each in sessions.items())
        return ScopeFigures(tally, crashes=self._crashes())

    def _crashes(self) -> Figure:
        """A crash ends a whole run, so it counts in each group that the run has a part in."""
        figures = [entry.figure("gm_crash_count") for entry in self.entries]
        known = [each for each in figures if each.value is not None]
        total = Figure("count", sum(each.value or 0 for each in known))
        if len(known) < len(figures) and not total.value:
            return next(each for each in figures if each.value is None)
        is_inferred = all(each.basis is Basis.INFERRED for each in known)
        return replace(total, basis=Basis.INFERRED) if is_inferred else total


def pools_of(entries: Iterable[Entry], grouping: str) -> list[Pool]:
    """By name. `grouping` is a key of `GROUPINGS`."""
    members: defaultdict[str, list[Member]] = defaultdict(list)
    for entry in entries:
        for counts in entry.sessions:
            name = GROUPINGS[grouping].name_of(entry, counts.session)
            members[name or NOT_LOGGED].append(Member(entry, counts))
    return [Pool(name, _real_if_any(members[name])) for name in sorted(members)]


def _real_if_any(members: list[Member]) -> list[Member]:
    """A simulated model's sessions would dilute a real one's rates."""
    return [each for each in members if not each.entry.run.info.simulated] or members


def worst_first(pools: Iterable[Pool], metric: str) -> list[Pool]:
    def rank(pool: Pool) -> float:
        return pool.metrics[metric].rank(pool.figure(metric)) if metric in pool.metrics else inf

    return sorted(pools, key=rank)


def _once_each(
    members: Iterable[Member], counted: Callable[[SessionCounts], Hashable]
) -> Iterator[Member]:
    """Leaves out each session whose text, and what is `counted` of it, an earlier one had."""
    kept: defaultdict[Hashable, list[SessionCounts]] = defaultdict(list)
    for member in members:
        counts = member.counts
        if counts.text is not None:
            alike = kept[counts.preview_text, counted(counts)]
            if any(counts.says_the_same(other) for other in alike):
                continue
            alike.append(counts)
        yield member


def _tally_of(entry: Entry, sessions: Sequence[SessionCounts]) -> Tally:
    run = entry.run
    listed = [each.session for each in sessions if each.session in run.sessions]
    tally = Tally.of([row for session in listed for row in run.sessions[session]])
    tally.moves.update(result for _, result in checked_moves(run, listed))
    for each in sessions:
        if unlisted := each.turns - len(run.sessions.get(each.session, ())):
            quiet, _ = run.unlisted[each.session.condition or ""]
            tally.outcomes[quiet] += unlisted
    return tally
