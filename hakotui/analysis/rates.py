"""How often a query holds: each turn's answer to it, then a rate for each group of turns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

from hakotui.analysis.blocks import SessionCounts, block_of
from hakotui.analysis.corrected import corrected_figure
from hakotui.analysis.figure import Cause, Figure, block_figure
from hakotui.analysis.metric_kinds import CorrectedFlag
from hakotui.analysis.query import Query
from hakotui.analysis.rate_groups import Value, fields_for, in_order
from hakotui.analysis.search import Hit, is_preview
from hakotui.analysis.unlisted import with_unlisted_turns
from hakotui.base.intervals import BlockRate, Count
from hakotui.base.messages import listed, msg
from hakotui.runs.outcome import Answer, Exempt
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session

_BATCH = 1000  # turns between pauses


class Unlisted(NamedTuple):
    """The quiet turns of one condition that a log counts and does not list."""

    stand_in: Row
    turns: int
    answer: bool | None
    is_asked_about: bool  # else only some of them may be


@dataclass(eq=False)
class Answered:
    """One run's turns that a rate is about."""

    run: Run
    answers: Mapping[Row, bool | None]
    found: Collection[Row]  # that match, though some may be unknown to the rate
    unlisted: Sequence[Unlisted] = ()
    reads_text: bool = False  # so that a turn's being cut can be why it is unknown

    @cached_property
    def sessions(self) -> dict[Session, SessionCounts]:
        """Whole, and filled with the unlisted turns, to tell which repeat others."""
        listed = {
            session: SessionCounts(session).with_rows(rows)
            for session, rows in self.run.sessions.items()
        }
        return listed | {each.session: each for each in with_unlisted_turns(self.run, listed)}


@dataclass
class Cell:
    by: dict[str, Value]
    figure: Figure
    unknown: int  # turns that are in neither its numerator nor its denominator
    hits: list[Hit]  # the turns that match
    turns: int  # that it is about, unknown ones included
    judged: Count | None = None  # a model's counts, where no labels can correct them


@dataclass
class Rates:
    by: Sequence[str]
    cells: list[Cell]
    total: Cell
    partial_runs: list[str]  # whose known turns are no fair sample, and so count as unknown
    unplaced: int  # unlisted turns that may belong to any cell, or to none
    simulated_runs: list[str]  # that are left out wherever they would be pooled with real ones
    copies: int  # sessions that the total leaves out, since another run holds them too


@dataclass
class Rating:
    """A query, and the turns that it is taken among. It remembers the turns that it has read."""

    query: Query
    among: Query | None = None
    scoped: bool = False  # whether the query's own `speaker:` and the like narrow the turns too
    _read: dict[Hashable, tuple[Run, dict[Row, Answer], set[Row]]] = field(default_factory=dict)

    def of_run(
        self,
        run: Run,
        pool: Iterable[Row] | None = None,
        chosen: Collection[Row] | None = None,
        pause: Callable[[], None] = lambda: None,
    ) -> Answered:
        """Reads the disk. Only `pool` is asked about, and only `chosen` can count as yes."""
        earlier, known, found = self._read.get(run.location, (run, {}, set[Row]()))
        if not run.continues(earlier) or (run.late and run.late is not earlier.late):
            known, found = {}, set()
        self._read[run.location] = run, known, found
        rows = run.in_reading_order() if pool is None else list(pool)
        new = [row for row in rows if row not in known]
        for start in range(0, len(new), _BATCH):
            self._answer(run, new[start : start + _BATCH], known, found)
            pause()
        answers = {row: each for row in rows if (each := known[row]) is not Exempt.TURN}
        if chosen is not None:
            answers = {row: answer and row in chosen for row, answer in answers.items()}
        matching = {row for row in answers if row in found and (chosen is None or row in chosen)}
        conditions = run.unlisted if pool is None else {row.session.condition for row in answers}
        unlisted = self._unlisted(run, conditions, can_tell=chosen is None)
        queries = filter(None, (self.query, self.among))
        reads_text = any(each.reads_text or each.flags_named for each in queries)
        return Answered(run, answers, matching, list(unlisted), reads_text)

    def rates(self, runs: Sequence[Answered], by: Sequence[str]) -> Rates:
        """`by` are keys of `FIELDS`. Reads a question's labels from the disk."""
        groups, partial, unplaced = group_turns(runs, by)
        whole = Group()
        for group in groups.values():
            whole.take(group)
        simulated = [each for each in runs if each.run.info.simulated and each in whole.members]
        if len(simulated) == len(whole.members):
            simulated = []
        are_apart = bool({"run", "model"} & set(by))
        cells = []
        for key, group in groups.items() if by else ():
            shown = group if are_apart else group.without_runs(simulated)
            if shown.members:
                cells.append(self._cell(dict(zip(by, key, strict=True)), shown.without_copies()))
        real = whole.without_runs(simulated)
        distinct = real.without_copies()
        total, copies = self._cell({}, distinct), len(real.counts) - len(distinct.counts)
        names = [each.run.name for each in simulated]
        return Rates(by, cells if by else [total], total, partial, unplaced, names, copies)

    def _answer(self, run: Run, rows: list[Row], known: dict[Row, Answer], found: set[Row]) -> None:
        doubtful: set[Row] = set()
        wanted = rows
        if self.among:
            within = dict(zip(rows, self.among.answers(run, rows), strict=True))
            wanted = [row for row, answer in within.items() if answer or answer is None]
            doubtful = {row for row in wanted if within[row] is None}
        answers: dict[Row, Answer] = dict.fromkeys(rows, Exempt.TURN)
        given = self.query.answers(run, wanted, scoped=self.scoped)
        for row, answer in zip(wanted, given, strict=True):
            if answer:
                found.add(row)
            is_unknown = row in doubtful or row.outcome.unsettled
            answers[row] = None if is_unknown and answer is not Exempt.TURN else answer
        cut = [row for row in wanted if answers[row] is None and is_preview(row)]
        found.update(self.query.matching(run, cut))  # as a search would list them
        known.update(answers)

    def _unlisted(
        self, run: Run, conditions: Collection[str | None], *, can_tell: bool
    ) -> Iterator[Unlisted]:
        if self.among and not self.among.asks_about_unlisted(run):
            return
        if self.scoped and not self.query.asks_about_unlisted(run):
            return
        for condition, (outcome, turns) in run.unlisted.items():
            session = Session("", condition, None, None)
            row = Row(session, 0, None, outcome, cast(Any, None), None)
            within = _of_stand_in(self.among, run, row, scoped=True) if self.among else True
            answer = _of_stand_in(self.query, run, row, scoped=self.scoped)
            if condition in conditions and within in (True, None) and answer is not Exempt.TURN:
                is_sure = bool(within) and (
                    answer is not None or not (self.scoped and self.query.has_scope)
                )
                yield Unlisted(row, turns, answer if within and can_tell else None, is_sure)

    def _cell(self, by: dict[str, Value], group: "Group") -> Cell:
        cell = Cell(by, group.figure(), group.unknown, group.hits(), group.turns)
        in_query, in_among = (self._questions(each, group) for each in (self.query, self.among))
        if not (in_query or in_among):
            return cell
        is_plain = self.scoped or not self.query.has_scope
        if self.query.sole_flag and is_plain and not in_among:
            turns = [(each.run, rows) for each, rows in group.rows.items()]
            cell.figure = corrected_figure(self.query.sole_flag, turns)
        else:
            reason = msg(
                "rests on a model's answers to {names}; labels correct only is:NAME by itself",
                names=listed(dict.fromkeys([*in_query, *in_among])),
            )
            cell.judged = cell.figure.numerator or 0, cell.figure.denominator or 0
            cell.figure = Figure("rate", note=reason)
        return cell

    @staticmethod
    def _questions(query: Query | None, group: "Group") -> list[str]:
        return [
            name
            for name in (query.flags_named if query else ())
            if any(isinstance(each.run.flags.get(name), CorrectedFlag) for each in group.rows)
        ]


@dataclass
class Group:
    """The turns of one cell."""

    rows: defaultdict[Answered, list[Row]] = field(default_factory=lambda: defaultdict(list))
    counts: dict[tuple[Answered, Session], Count] = field(default_factory=dict)
    unknowns: Counter[tuple[Answered, Session]] = field(default_factory=Counter)

    @property
    def unknown(self) -> int:
        return self.unknowns.total()

    @property
    def members(self) -> set[Answered]:
        return {run for run, _ in (*self.counts, *self.unknowns)}

    @property
    def turns(self) -> int:
        return self.unknown + sum(turns for _, turns in self.counts.values())

    def hits(self) -> list[Hit]:
        pairs = ((each, row) for each, rows in self.rows.items() for row in rows)
        return [Hit(each.run, row) for each, row in pairs if row in each.found]

    def count(self, run: Answered, session: Session, events: int, turns: int) -> None:
        so_far = self.counts.get((run, session), (0, 0))
        self.counts[run, session] = so_far[0] + events, so_far[1] + turns

    def take(self, other: "Group") -> None:
        self.unknowns.update(other.unknowns)
        for run, rows in other.rows.items():
            self.rows[run] += rows
        for (run, session), count in other.counts.items():
            self.count(run, session, *count)

    def without_runs(self, runs: Collection[Answered]) -> "Group":
        return self._without({key for key in (*self.counts, *self.unknowns) if key[0] in runs})

    def without_copies(self) -> "Group":
        """A merged log, or a run played again, holds sessions that an earlier one has.

        Repeats within one run stay, as they do in that run's own figures.
        """
        holders: defaultdict[Hashable, list[tuple[Answered, SessionCounts]]] = defaultdict(list)
        copies = set()
        for (run, session), count in self.counts.items():
            whole = run.sessions[session]
            alike = holders[whole.preview_text, count, session.gm_on]
            if any(other is not run and whole.says_the_same(held) for other, held in alike):
                copies.add((run, session))
            elif whole.text is not None:
                alike.append((run, whole))
        return self._without(copies)

    def _without(self, sessions: Collection[tuple[Answered, Session]]) -> "Group":
        if not sessions:
            return self
        rest = Group(
            counts={key: count for key, count in self.counts.items() if key not in sessions},
            unknowns=Counter({key: n for key, n in self.unknowns.items() if key not in sessions}),
        )
        for run, rows in self.rows.items():
            if kept := [row for row in rows if (run, row.session) not in sessions]:
                rest.rows[run] = kept
        return rest

    def figure(self) -> Figure:
        by_block = BlockRate.of(self._blocks(), cautious=True)
        if by_block is None:
            if not self.unknown:
                return Figure.unknown("rate", Cause.NO_TURNS)
            return Figure("rate", note=msg("no turn's answer is known"))
        events, turns = map(sum, zip(*self.counts.values(), strict=True))
        return block_figure("rate", events, turns, by_block)

    def _blocks(self) -> Iterable[Count]:
        """Of sessions with the same text and counts, that in the first block by name counts."""
        kept: defaultdict[Hashable, list[SessionCounts]] = defaultdict(list)
        blocks: dict[Hashable, Count] = {}
        for run, session in sorted(self.counts, key=lambda each: repr(block_of(each[1]))):
            count, whole = self.counts[run, session], run.sessions[session]
            if whole.text is not None:
                alike = kept[whole.preview_text, count]
                if any(whole.says_the_same(other) for other in alike):
                    continue
                alike.append(whole)
            # Logs number their conversations alike, which without a seed makes them no kin.
            block = block_of(session), run if session.seed is None else None
            events, turns = blocks.get(block, (0, 0))
            blocks[block] = events + count[0], turns + count[1]
        return blocks.values()


def group_turns(
    runs: Sequence[Answered], by: Sequence[str]
) -> tuple[dict[tuple[Value, ...], Group], list[str], int]:
    """The groups in order, then `Rates.partial_runs` and `Rates.unplaced`.

    A log that leaves quiet turns out lists the troubled ones. Those alone would overstate any
    rate, so they are unknown unless the quiet ones can be answered and given their cell too.
    Likewise a log that cuts long turns to previews would give the rate of its short ones.
    """
    fields = fields_for([each.run for each in runs], by)
    groups: defaultdict[tuple[Value, ...], Group] = defaultdict(Group)
    partial, unplaced = [], 0
    for each in runs:
        run = each.run
        cut = (row for row, answer in each.answers.items() if answer is None and is_preview(row))
        lopsided = {row.session.condition for row in cut} if each.reads_text else set()
        has_cell = all(one.goes_by_condition(run) for one in fields)
        for stand_in, turns, answer, is_asked_about in each.unlisted:
            condition = stand_in.session.condition
            if not has_cell or answer is None:
                lopsided.add(condition)
            if not (has_cell and is_asked_about):
                unplaced += turns
                continue
            group = groups[tuple(one.value_of(run, stand_in) for one in fields)]
            if answer is None:
                group.unknowns[each, stand_in.session] += turns
                continue
            for session, whole in each.sessions.items():
                quiet = whole.turns - len(run.sessions.get(session, ()))
                if quiet and session.condition == condition:
                    group.count(each, session, quiet * answer, quiet)
        partial += [run.name] if lopsided else []
        for row, answer in each.answers.items():
            group = groups[tuple([one.value_of(run, row) for one in fields])]
            group.rows[each].append(row)
            if answer is None or row.session.condition in lopsided:
                group.unknowns[each, row.session] += 1
            else:
                group.count(each, row.session, answer, 1)
    return {key: groups[key] for key in sorted(groups, key=in_order)}, partial, unplaced


def _of_stand_in(query: Query, run: Run, row: Row, *, scoped: bool) -> Answer:
    return query.answers(run, [row], scoped=scoped)[0] if query.needs_only_outcomes else None
