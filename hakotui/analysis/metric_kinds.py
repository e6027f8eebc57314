"""The kinds of entry that the metric table can hold, and how each is worked out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from itertools import chain
from math import fsum, inf
from typing import ClassVar, Protocol

from hakotui.analysis.figure import Basis, Cause, Figure, Unit, block_figure, format_value
from hakotui.analysis.moves import MoveResult
from hakotui.analysis.tally import Tally
from hakotui.base.intervals import BlockRate, Count
from hakotui.base.messages import Message, Words, msg, plural
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.flags import Flag, rate_name
from hakotui.runs.info import Totals
from hakotui.runs.outcome import Exempt, Outcome, column
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session


class Group(StrEnum):
    """Headings under which metrics are listed, in this order."""

    RUN = "Run"
    RETRIES = "Retries"
    DENIALS = "Denials"
    FORMAT = "Format"
    DIALOGUE = "Dialogue"
    MOVES = "Moves"
    LLM = "LLM"
    LATENCY = "Latency"

    @property
    def words(self) -> Message:
        return {
            Group.RUN: msg("Run"),
            Group.RETRIES: msg("Retries"),
            Group.DENIALS: msg("Denials"),
            Group.FORMAT: msg("Format"),
            Group.DIALOGUE: msg("Dialogue"),
            Group.MOVES: msg("Moves"),
            Group.LLM: msg("LLM"),
            Group.LATENCY: msg("Latency"),
        }[self]


class Scope(Protocol):
    """The turns that a figure is about. `ScopeFigures` describes each member."""

    tally: Tally
    crashes: Figure
    unsettled: Sequence[Row]
    reported: Sequence[Totals]
    run: Run | None

    @property
    def gm_off(self) -> bool: ...

    def includes(self, session: Session, /) -> bool: ...

    def moves(self) -> Iterable[tuple[Row, MoveResult]]: ...

    def rows_where(self, test: Callable[[Outcome], object]) -> list[Row]: ...

    def block_rate(self, rate: "Counted", ceiling: int) -> BlockRate | None: ...

    def with_late_answers(self) -> "Scope": ...

    def turns(self) -> tuple[Run, list[Row]] | None: ...


@dataclass(frozen=True)
class Metric(ABC):
    name: str  # in JSON and in the specification
    title: Words
    group: Group
    unit: Unit
    meaning: Words
    _: KW_ONLY
    higher_is_better: bool = False

    def rank(self, figure: Figure) -> float:
        """A key that sorts this metric's figures worst first, and unknown ones last."""
        if figure.value is None:
            return inf
        return figure.value if self.higher_is_better else -figure.value

    @abstractmethod
    def figure(self, scope: Scope) -> Figure:
        """Its value over the scope's turns, or why it has none."""

    @abstractmethod
    def rows(self, scope: Scope) -> list[Row]:
        """The turns to read in order to understand the figure."""


@dataclass(frozen=True)
class Denominator:
    """The turns that a metric is taken over."""

    holds: Callable[[Outcome], bool | None]  # `None` if the turn did not log it
    when_empty: Cause


ALL_TURNS = Denominator(lambda _: True, Cause.NO_TURNS)


@dataclass(frozen=True)
class Counted(Metric):
    amount: Callable[[Outcome], int | None]  # what one turn adds; `None` if it did not log it
    among: Denominator = ALL_TURNS
    _: KW_ONLY
    needs_gm: bool = True
    zero_without_gm: bool = False  # A and B keep the runner's zero, marked as such
    reported: Callable[[Totals], int | None] | None = None  # stands in when no turn was logged
    may_count: Callable[[Outcome], object] | None = None  # retried turns that kept no reason

    # Whether its answers bunch in blocks more than a few events can reveal.
    is_cautious: ClassVar[bool] = False

    @property
    def is_corrected(self) -> bool:
        """Whether its figure is other than its counts, which must then not be paired or pooled."""
        return False

    @property
    def measured_without_gm(self) -> bool:
        return not self.needs_gm and not self.zero_without_gm

    def count(self, turn: Outcome) -> Count:
        """What one turn adds to the numerator and to the denominator."""
        if (self.needs_gm and not turn.gm_on) or not self.among.holds(turn):
            return 0, 0
        amount = self.amount(turn)
        return (0, 0) if amount is None else (int(amount), 1)

    def figure(self, scope: Scope) -> Figure:
        if not scope.tally.turns:
            return self._from_totals(scope)
        if self.needs_gm and scope.gm_off:
            return Figure.unknown(self.unit, Cause.GM_OFF)
        return self._with_upper_bound(self._from_turns(scope), scope)

    def rows(self, scope: Scope) -> list[Row]:
        return scope.rows_where(lambda turn: self.among.holds(turn) and self.amount(turn))

    def _from_turns(self, scope: Scope) -> Figure:
        total = turns = unlogged = 0
        largest = RETRY_BUDGET
        for outcome, count in scope.tally.outcomes.items():
            if self.needs_gm and not outcome.gm_on:
                continue
            belongs = self.among.holds(outcome)
            amount = self.amount(outcome) if belongs else None
            if amount is not None:
                total += amount * count
                turns += count
                largest = max(largest, amount)
            elif belongs is not False:
                unlogged += count
        if not turns and unlogged:
            return Figure.unknown(self.unit, Cause.NOT_LOGGED)
        if not turns:
            empty = Figure.unknown(self.unit, self.among.when_empty)
            return replace(empty, numerator=0, denominator=0)
        # A bounded count varies no more than a yes/no of the same range, so it is treated as one.
        figure = self._figure_of(total, turns, 1 if self.unit == "rate" else largest, scope)
        if self.zero_without_gm and scope.gm_off:
            figure = replace(figure, basis=Basis.GM_OFF)
        if unlogged:
            note = _leaves_out(unlogged)
            figure = replace(figure, note=note, unlogged=unlogged)
        return figure

    def _from_totals(self, scope: Scope) -> Figure:
        turns = sum(totals.turns or 0 for totals in scope.reported)
        amounts = [self.reported(totals) for totals in scope.reported] if self.reported else [None]
        if None in amounts or (not turns and self.unit != "count"):
            return Figure.unknown(self.unit, Cause.NO_TURN_LOG if turns else Cause.NO_TURNS)
        total = min(sum(filter(None, amounts)), turns)
        figure = self._figure_of(total, turns, 1, scope)
        return replace(figure, basis=Basis.REPORTED) if turns else figure

    def _figure_of(self, total: int, turns: int, ceiling: int, scope: Scope) -> Figure:
        if self.unit == "count":
            return Figure("count", total)
        by_block = scope.block_rate(self, ceiling) or BlockRate.single(total, turns, ceiling)
        return block_figure(self.unit, total, turns, by_block)

    def _with_upper_bound(self, figure: Figure, scope: Scope) -> Figure:
        if self.may_count is None or figure.numerator is None or not figure.denominator:
            return figure
        doubtful = sum(n for turn, n in scope.tally.outcomes.items() if self.may_count(turn))
        if not doubtful:
            return figure
        bound = min((figure.numerator + doubtful) / figure.denominator, 1)
        note = plural(
            "{count} retried turn kept no reason; at most {bound}",
            "{count} retried turns kept no reason; at most {bound}",
            doubtful,
            bound=format_value(bound, "rate"),
        )
        return replace(figure, note=note, upper_bound=bound)


@dataclass(frozen=True, eq=False)
class CorrectedFlag(Flag):
    """A flag whose judge is known to err, so that its counted rate must not stand as it is."""

    _: KW_ONLY
    correct: Callable[[Figure, Scope], Figure]  # from the judge's figure, and the turns it is of


LOPSIDED = msg("the CSV keeps only the short or the troubled turns whole")


@dataclass(frozen=True)
class FlagRate(Counted):
    _: KW_ONLY
    flag: Flag
    is_cautious: ClassVar[bool] = True  # a session that has a flag once tends to keep it

    @classmethod
    def of(cls, flag: Flag) -> "FlagRate":
        name = flag.name
        among = Denominator(lambda turn: turn.answer(name) is not Exempt.TURN, Cause.NO_TURNS)

        def amount(turn: Outcome) -> bool | None:
            answer = turn.answer(name)
            return None if answer is None else bool(answer)

        return cls(
            rate_name(name),
            flag.title,
            Group.DIALOGUE,
            "rate",
            flag.meaning,
            amount,
            among,
            needs_gm=flag.needs_gm,
            flag=flag,
        )

    @property
    def is_corrected(self) -> bool:
        return isinstance(self.flag, CorrectedFlag)

    def is_lopsided_in(self, run: Run | None) -> bool:
        """Whether a CSV lets it be answered only for the short turns, or the troubled ones."""
        if self.is_corrected or not run or not run.log or run.log.lists_every_turn:
            return False
        quiet = (outcome for outcome, turns in run.unlisted.values() if turns)
        cut = (run.outcome_of(row) for row in run.rows if row.preview_hash and not row.text_hash)
        return any(
            (turn.gm_on or not self.needs_gm) and turn.answer(self.flag.name) is None
            for turn in chain(quiet, cut)
        )

    def figure(self, scope: Scope) -> Figure:
        joined = scope.with_late_answers()
        counted = super().figure(joined)
        if counted.unlogged and self.is_lopsided_in(scope.run):
            return Figure("rate", note=LOPSIDED)
        return (
            self.flag.correct(counted, joined) if isinstance(self.flag, CorrectedFlag) else counted
        )

    def rows(self, scope: Scope) -> list[Row]:
        return super().rows(scope.with_late_answers())


@dataclass(frozen=True)
class OfColumn(Metric):
    column: str  # one of `runs.outcome.COLUMNS`
    quantile: float | None = None  # without one, the mean
    _: KW_ONLY
    needs_gm: bool = False
    reported_as: str | None = None  # the latency in `results.json` that stands in for it

    def figure(self, scope: Scope) -> Figure:
        values = scope.tally.column(self.column)
        if values:
            if self.quantile is None:
                return Figure(self.unit, fsum(values) / len(values))
            position = min(int(len(values) * self.quantile), len(values) - 1)  # the runner's rule
            return Figure(self.unit, values[position])
        reported = [totals.latency.get(self.reported_as or "") for totals in scope.reported]
        if any(value is not None for value in reported):
            if len(reported) == 1:
                return Figure(self.unit, reported[0], basis=Basis.REPORTED)
            return Figure.unknown(self.unit, Cause.PER_CONDITION_ONLY)
        is_off = self.needs_gm and scope.gm_off
        return Figure.unknown(self.unit, Cause.GM_OFF if is_off else Cause.NOT_LOGGED)

    def rows(self, scope: Scope) -> list[Row]:
        """Those that have the number, the worst first."""
        value_of = column(self.column)
        measured = (row for row in scope.rows_where(lambda _: True) if value_of(row) is not None)
        return sorted(measured, key=value_of, reverse=not self.higher_is_better)


@dataclass(frozen=True)
class TotalOfColumn(Metric):
    column: str

    def figure(self, scope: Scope) -> Figure:
        values = scope.tally.column(self.column)
        if not values:
            return Figure.unknown(self.unit, Cause.NOT_LOGGED)
        total, unlogged = round(fsum(values)), scope.tally.turns - len(values)
        note = _leaves_out(unlogged) if unlogged else None
        return Figure(self.unit, total, note=note, unlogged=unlogged)

    def rows(self, scope: Scope) -> list[Row]:
        return list(filter(column(self.column), scope.rows_where(lambda _: True)))


_WHY_UNCHECKED = {MoveResult.NO_START: Cause.NO_START_ROOM, MoveResult.NO_WORLD: Cause.NO_WORLD}


@dataclass(frozen=True)
class OfMoves(Metric):
    results: tuple[MoveResult, ...]  # the applied moves that it counts

    def figure(self, scope: Scope) -> Figure:
        if scope.gm_off:
            return Figure.unknown(self.unit, Cause.GM_OFF)
        moves = scope.tally.moves
        doubt = next((cause for result, cause in _WHY_UNCHECKED.items() if moves[result]), None)
        if checked := moves[MoveResult.LEGAL] + moves[MoveResult.ILLEGAL]:
            note = doubt and msg(
                "{count} more not checked: {cause}",
                count=moves.total() - checked,
                cause=doubt.words,
            )
            return Figure(self.unit, sum(moves[result] for result in self.results), note=note)
        if doubt:
            return Figure.unknown(self.unit, doubt)
        has_deltas = "moves" in scope.tally.numbers
        return Figure.unknown(self.unit, Cause.NO_MOVE if has_deltas else Cause.NO_WORLD_DELTA)

    def rows(self, scope: Scope) -> list[Row]:
        return list(dict.fromkeys(row for row, result in scope.moves() if result in self.results))


@dataclass(frozen=True)
class OfCrashes(Metric):
    def figure(self, scope: Scope) -> Figure:
        return Figure.unknown(self.unit, Cause.GM_OFF) if scope.gm_off else scope.crashes

    def rows(self, scope: Scope) -> list[Row]:
        crashed = (row for row in scope.unsettled if row.outcome.unsettled == "crash")
        return [row for row in crashed if scope.includes(row.session)]


def _leaves_out(turns: int) -> Message:
    return plural(
        "leaves out {count} turn that did not log it",
        "leaves out {count} turns that did not log it",
        turns,
    )
