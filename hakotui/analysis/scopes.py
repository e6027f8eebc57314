"""A run's figures at one moment, by gate scope, condition, scenario and session."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter

from hakotui.analysis.blocks import Blocks
from hakotui.analysis.figure import Basis, Cause, Figure
from hakotui.analysis.logged_retries import with_logged_retries, with_retry_totals
from hakotui.analysis.metric_kinds import Counted
from hakotui.analysis.metric_table import BREAKDOWNS, BUILT_IN, COUNTED, Metrics, metrics_among
from hakotui.analysis.moves import MoveResult, checked_moves
from hakotui.analysis.running_tallies import Cell, RunningTallies
from hakotui.analysis.tally import Tally
from hakotui.base.intervals import BlockRate
from hakotui.base.messages import Words, msg
from hakotui.runs.info import Totals
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run, State
from hakotui.runs.sessions import Session

_NO_CRASH_COUNT = Figure.unknown("count", Cause.NOT_LOGGED)


@dataclass
class ScopeFigures:
    """Each figure is worked out when first asked for, so hidden panes cost nothing."""

    tally: Tally
    includes: Callable[[Session], bool] = lambda _: True
    rows: Callable[[], Iterable[Row]] = tuple  # of the whole run
    moves: Callable[[], Iterable[tuple[Row, MoveResult]]] = tuple
    crashes: Figure = _NO_CRASH_COUNT
    unsettled: Sequence[Row] = ()  # of the whole run
    reported: Sequence[Totals] = ()  # by `results.json`, for the conditions in this scope
    sum_blocks: Callable[[], Blocks] = Blocks  # without it, the turns are one block
    metrics: Metrics = field(default_factory=lambda: BUILT_IN)
    run: Run | None = None  # whose late answers its flags' rates take in
    _outcome_of: Callable[[Row], Outcome] | None = None  # if `tally` is not of `row.outcome`
    _known: dict[str, Figure] = field(default_factory=dict, init=False)

    def __getitem__(self, name: str) -> Figure:
        if name not in self._known:
            if name not in self.metrics and name.endswith("_rate"):  # another run's flag
                return Figure.unknown("rate", Cause.NOT_ASKED)
            figure = self.metrics[name].figure(self)
            if self.run and not self.run.has_gates:
                figure = with_logged_retries(name, figure, self.run, self.includes)
            self._known[name] = figure
        return self._known[name]

    @cached_property
    def blocks(self) -> Blocks:
        return self.sum_blocks()

    @property
    def gm_off(self) -> bool:
        outcomes = self.tally.outcomes
        return bool(outcomes) and not any(outcome.gm_on for outcome in outcomes)

    def breakdown(self, name: str) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for outcome, turns in self.tally.outcomes.items():
            if (label := BREAKDOWNS[name](outcome)) is not None:
                counts[str(label)] += turns
        return dict(sorted(counts.items()))

    def rows_where(self, test: Callable[[Outcome], object]) -> list[Row]:
        wanted = {outcome for outcome in self.tally.outcomes if test(outcome)}
        if not wanted:
            return []
        outcome_of = self._outcome_of or attrgetter("outcome")
        rows = (row for row in self.rows() if outcome_of(row) in wanted)
        return [row for row in rows if self.includes(row.session)]

    def rows_behind(self, name: str) -> list[Row]:
        """The turns that make up a figure's numerator; for a latency, the slowest first."""
        return self.metrics[name].rows(self) if name in self.metrics else []

    def block_rate(self, rate: Counted, ceiling: int) -> BlockRate | None:
        return self.blocks.rate(rate, ceiling)

    def with_late_answers(self) -> "ScopeFigures":
        """The same turns, each counted with the answers that came after it was tallied."""
        return self._joined or self

    def turns(self) -> tuple[Run, list[Row]] | None:
        """Its run and its rows, if it is of one run."""
        rows = (row for row in self.rows() if self.includes(row.session))
        return (self.run, list(rows)) if self.run else None

    @cached_property
    def _joined(self) -> "ScopeFigures | None":
        if self._outcome_of or not (self.run and self.run.late):
            return None
        rows = [row for row in self.rows() if self.includes(row.session)]
        unlisted = self.tally.outcomes - Counter(row.outcome for row in rows)
        tally = replace(self.tally, outcomes=unlisted + Counter(map(self.run.outcome_of, rows)))
        return replace(self, tally=tally, _outcome_of=self.run.outcome_of)


NO_NAME = "(none)"
_GATED = ("C", "D")
_PER_TURN_IN_3A = ("give_up_rate", "avg_retry_steps_extra", "hard_denied_count")


def shown_name(key: str) -> Words:
    """A key of a table of figures, for people: hakotui's own are words, and the rest are data."""
    own = {
        NO_NAME: msg("(none)"),
        "(not logged)": msg("(not logged)"),
        "no reason": msg("no reason"),
        "gated": msg("gated"),
    }
    return own.get(key, key)


class Scopes:
    """One run's figures at one moment, for any part of it."""

    def __init__(self, running: RunningTallies, state: State, condition: str | None = None) -> None:
        """`condition` gates on that one alone. A dialogue log's `gated` are all its turns."""
        self.run, self.state = running.run, state
        self.metrics = metrics_among([self.run])
        self.row_count = running.counted
        self._tallies = running.tallies()
        self.sessions = with_retry_totals(running.sessions(), self.run)
        self.unsettled = self.run.unsettled
        played = {cell.condition for cell in self._tallies}
        # A warm-up step has no condition, and is no turn of the experiment.
        played.update(filter(None, (row.session.condition for row in self.unsettled)))
        self.conditions = sorted({*played, *self.run.info.totals}, key=lambda name: name or "")
        self.gated_conditions: list[str | None] = self.conditions
        if condition:
            self.gated_conditions = [condition]
        elif self.run.has_gates and self.conditions != [None]:
            self.gated_conditions = [name for name in self.conditions if name in _GATED]
        self._chosen = condition
        self.missing_turns = self._count_missing()
        self.gated = self._of_conditions(self.gated_conditions)

    def rows(self) -> Iterator[Row]:
        return islice(self.run.rows, self.row_count)

    def is_gated(self, condition: str) -> bool:
        """Whether the gates would count its turns, played or not."""
        return condition == self._chosen if self._chosen else condition in _GATED

    def lacks_gate_field(self, turn: Outcome) -> bool:
        """Whether a turn did not log an input of Gate-3A that other gated turns have."""
        metrics = (COUNTED[name] for name in _PER_TURN_IN_3A if self.gated[name].unlogged)
        return turn.gm_on and any(metric.amount(turn) is None for metric in metrics)

    @property
    def nameless_turns(self) -> int:
        """Turns in no condition, beside others that have one."""
        if None in self.gated_conditions:
            return 0
        return sum(tally.turns for (name, _), tally in self._tallies.items() if name is None)

    @cached_property
    def everything(self) -> ScopeFigures:
        return self._of_conditions(self.conditions)

    @cached_property
    def by_condition(self) -> dict[str, ScopeFigures]:
        return {name or NO_NAME: self._of_conditions([name]) for name in self.conditions}

    @cached_property
    def by_scenario(self) -> dict[str, ScopeFigures]:
        """Over the gated turns; over all of them if there are none."""
        conditions = self.gated_conditions or self.conditions
        names = {scenario for condition, scenario in self._tallies if condition in conditions}

        def of_scenario(name: str | None) -> ScopeFigures:
            figures = self._of_cells(
                lambda cell: cell.condition in conditions and cell.scenario == name
            )
            return replace(figures, sum_blocks=partial(self.sessions.blocks, conditions, [name]))

        return {name or NO_NAME: of_scenario(name) for name in sorted(names, key=lambda n: n or "")}

    def of_session(self, session: Session) -> ScopeFigures:
        rows = list(self.run.sessions[session])
        tally, moves = Tally.of(rows), list(checked_moves(self.run, [session]))
        tally.moves.update(result for _, result in moves)

        def includes(other: Session) -> bool:
            return other == session

        crashes = self._crashes(includes)
        return ScopeFigures(
            tally,
            includes,
            lambda: rows,
            lambda: moves,
            crashes,
            metrics=self.metrics,
            run=self.run,
        )

    def _of_conditions(self, names: Collection[str | None]) -> ScopeFigures:
        reported = [totals for name, totals in self.run.info.totals.items() if name in names]
        figures = self._of_cells(lambda cell: cell.condition in names)
        return replace(figures, reported=reported, sum_blocks=partial(self.sessions.blocks, names))

    def _of_cells(self, wanted: Callable[[Cell], bool]) -> ScopeFigures:
        def includes(session: Session) -> bool:
            return wanted(Cell(session.condition, session.scenario))

        def moves() -> Iterator[tuple[Row, MoveResult]]:
            return checked_moves(self.run, filter(includes, list(self.run.sessions)))

        tally = Tally.merged(tally for cell, tally in self._tallies.items() if wanted(cell))
        return ScopeFigures(
            tally,
            includes,
            self.rows,
            moves,
            self._crashes(includes),
            self.unsettled,
            metrics=self.metrics,
            run=self.run,
        )

    def _count_missing(self) -> int:
        """Gated turns that `results.json` counts but no file holds, unjudged ones aside."""
        run = self.run
        held = sum(
            tally.turns
            for cell, tally in self._tallies.items()
            if cell.condition in self.gated_conditions
        )
        reported = sum(
            totals.turns or 0
            for name, totals in run.info.totals.items()
            if name in self.gated_conditions
        )
        unjudged = self.nameless_turns + (run.log.lost_at_most if run.log else 0)
        return max(reported - held - unjudged, 0)

    def _crashes(self, includes: Callable[[Session], bool]) -> Figure:
        if not self.run.has_gates:
            return Figure.unknown("count", Cause.GM_OFF)
        log = self.run.log
        is_cut = log and (
            (log.unfinished and log.path.name in self.run.unfinished) or self.missing_turns
        )
        if self.run.status.sees_gm:
            crashed = (row for row in self.unsettled if row.outcome.unsettled == "crash")
            count = sum(includes(row.session) or not row.session.condition for row in crashed)
            if count or not is_cut:
                return Figure("count", count)
        elif self.state != "complete":
            return Figure.unknown("count", Cause.NOT_COMPLETE)
        # Unknown keeps Gate-3A from passing on a part of the turns.
        if is_cut:
            return Figure.unknown("count", Cause.LOG_CUT)
        return Figure(
            "count", 0, basis=Basis.INFERRED, note=msg("a GM crash would have ended the runner")
        )
