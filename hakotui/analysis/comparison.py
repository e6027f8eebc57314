"""What changed between two runs, as a whole and session by session."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from hakotui.analysis.alignment import Alignment, Divergence, align, position_of
from hakotui.analysis.assessment import Assessment
from hakotui.analysis.blocks import SessionCounts
from hakotui.analysis.difference import Arm, Difference, Side, corrected, difference_of
from hakotui.analysis.figure import Figure, format_change
from hakotui.analysis.metric_table import BUILT_IN, Metrics, metrics_among
from hakotui.analysis.scopes import NO_NAME, ScopeFigures, Scopes, shown_name
from hakotui.analysis.variants import Variant
from hakotui.base.intervals import Count
from hakotui.base.messages import Message, Words, clauses, listed, msg, plural
from hakotui.runs.sessions import Session

_TROUBLES = (
    "give_up_rate",
    "impossible_action_rate",
    "heavy_repair_rate",
    "stall_rate",
    "addressing_violation_rate_final",
)
_TIE_BREAKER = "avg_retry_steps_extra"
GATED = "gated"
_FIELDS_NAMED = 5  # in the summary; each divergence names all of its own
_ALWAYS_DIFFER = ("experiment_id", "generated_at", "timestamp")
_BRIEF = {
    "give_up_rate": msg("give-ups"),
    "impossible_action_rate": msg("denials"),
    "preflight_retry_executed": msg("retried"),
    "still_blocked_count": msg("still blocked"),
    "format_break_total": msg("format breaks"),
}
_VERDICTS = {"level": msg("level"), "worse": msg("worse"), "better": msg("better")}


@dataclass(frozen=True)
class SessionChange:
    before: Session
    after: Session
    counts: Mapping[str, tuple[Count, Count]]  # before and after, of the rates that moved
    divergence: Divergence | None  # its first turn that differs, or that only one side has

    @property
    def label(self) -> str:
        return self.after.label

    @property
    def worse_by(self) -> float:
        """The rise in give-ups, denials, heavy repairs, stalls and wrong address, per turn."""
        return round(sum(map(self._rise, _TROUBLES)), 12)

    @property
    def severity(self) -> tuple[float, ...]:
        return self.worse_by, self._rise("give_up_rate"), self._rise(_TIE_BREAKER)

    @property
    def verdict(self) -> str:
        rise = next(filter(None, self.severity), 0)
        if not rise:
            return "level"
        return "worse" if rise > 0 else "better"

    @property
    def verdict_words(self) -> Words:
        return _VERDICTS[self.verdict]

    @property
    def summary(self) -> Words:
        """`Give-ups 0/10 → 2/10; Denials 1/10 → 0/10`."""
        moves = (
            _moved(BUILT_IN[name].title, f"{old[0]}/{old[1]}", f"{new[0]}/{new[1]}")
            for name, (old, new) in self.counts.items()
        )
        return clauses(moves) or msg("the same rates")

    def _rise(self, metric: str) -> float:
        old, new = self.counts.get(metric, ((0, 1), (0, 1)))
        return new[0] / new[1] - old[0] / old[1]


def session_changes(before: Scopes, after: Scopes, turns: Alignment) -> list[SessionChange]:
    """Those that both runs played, and that differ in a rate, in a turn or in length."""
    old_by_id = {}
    old_by_position: dict[tuple[Hashable, ...], SessionCounts] = {}
    for session, counts in before.sessions.by_session.items():
        old_by_id[position_of(session), session.id] = counts
        old_by_position.setdefault(position_of(session), counts)
    first_difference = {
        each.row.session: each for each in (*turns.length_changes, *turns.divergences)
    }
    changes = []
    for session, new in after.sessions.by_session.items():
        position = position_of(session)
        if old := old_by_id.get((position, session.id)) or old_by_position.get(position):
            divergence = first_difference.get(session) or first_difference.get(old.session)
            moved = _moved_rates(old, new)
            if moved or divergence:
                changes.append(SessionChange(old.session, session, moved, divergence))
    return sorted(changes, key=lambda change: change.severity, reverse=True)


def _moved_rates(old: SessionCounts, new: SessionCounts) -> dict[str, tuple[Count, Count]]:
    """Only what both sessions logged can move."""
    pairs = {name: (old.count(name), new.count(name)) for name in (*_TROUBLES, _TIE_BREAKER)}
    logged = {name: (a, b) for name, (a, b) in pairs.items() if a[1] and b[1]}
    return {name: (a, b) for name, (a, b) in logged.items() if a[0] / a[1] != b[0] / b[1]}


@dataclass(frozen=True)
class Change:
    before: Figure
    after: Figure
    paired: Difference | None = None  # for a rate

    @property
    def delta(self) -> float | None:
        if self.before.value is None or self.after.value is None:
            return None
        return self.after.value - self.before.value

    @property
    def differs(self) -> bool:
        return (self.before.value, self.before.counts) != (self.after.value, self.after.counts)

    @property
    def delta_text(self) -> Words:
        """The gap between the two figures. Blank if there is a paired difference to show."""
        if not self.delta or (self.paired and self.paired.delta is not None):
            return ""
        change = format_change(self.delta, self.after.unit)
        return msg("{change} pt", change=change) if self.after.unit == "rate" else change


class Comparison:
    """Reads the text of every aligned turn, so on large runs it belongs in a worker."""

    def __init__(
        self, before: Assessment, after: Assessment, *, primary: str | None = None
    ) -> None:
        self.before, self.after = before, after
        self.table = metrics_among([before.run, after.run])
        self.turns = align(before.run, after.run)
        old, new = before.scopes.by_condition, after.scopes.by_condition
        shared = sorted(old.keys() & new.keys(), key=lambda name: (new[name].gm_off, name))
        sides = [gated_variants(before, after)]
        sides += (_condition_variants(before, after, name) for name in shared)
        arms = [(first.arm, second.arm) for first, second in sides]
        gated, *of_conditions = _paired_rates(self.table, arms, primary)
        # Each scope's two sides and their differences. The gated ones may be one condition's.
        self.paired = {
            (first.name, second.name): (first, second, differences)
            for (first, second), differences in zip(sides, [gated, *of_conditions], strict=True)
        }.values()
        self.metrics = _changes(self.table, before.scopes.gated, after.scopes.gated, gated)
        self.by_condition = {
            name: _changes(self.table, old[name], new[name], paired)
            for name, paired in zip(shared, of_conditions, strict=True)
        }
        self.sessions = session_changes(before.scopes, after.scopes, self.turns)
        rank = {change.divergence: index for index, change in enumerate(self.sessions)}
        self.turns.divergences.sort(key=lambda each: rank.get(each, len(rank)))
        self.flipped = {
            name: (before.gates[name], gate)
            for name, gate in after.gates.items()
            if before.gates[name].status != gate.status
        }
        counts = [{f.code: f.count for f in each.findings} for each in (before, after)]
        self.findings = {
            code: (counts[0].get(code, 0), counts[1].get(code, 0))
            for code in counts[1] | counts[0]
            if counts[0].get(code) != counts[1].get(code)
        }
        settings = [settings_of(each) for each in (before, after)]
        self.settings = {
            name: (settings[0].get(name), settings[1].get(name))
            for name in sorted(settings[0] | settings[1])
            if settings[0].get(name) != settings[1].get(name)
        }

    @property
    def is_identical(self) -> bool:
        turns = self.turns
        same_size = not turns.only_before and not turns.only_after
        return same_size and 0 < turns.aligned == turns.identical

    @property
    def headline(self) -> Words:
        turns = self.turns
        if self.is_identical:
            return plural(
                "Identical in its {count} turn: the same speech and GM answer.",
                "Identical in all {count:,} turns: the same speech and GM answer.",
                turns.aligned,
            )
        if not turns.aligned:
            return msg("No turns align: the runs share no condition, scenario and seed.")
        same = plural(
            "{identical:,} of {count} aligned turn is identical",
            "{identical:,} of {count:,} aligned turns are identical",
            turns.aligned,
            identical=turns.identical,
        )
        diverging, unaligned = len(turns.divergences), turns.only_before + turns.only_after
        longer = sum(change.before is None for change in turns.length_changes)
        sooner = len(turns.length_changes) - longer
        parts = [same]
        if diverging:
            parts.append(
                plural("{count} session diverges", "{count:,} sessions diverge", diverging)
            )
        if longer:
            parts.append(
                plural(
                    "{count} session only runs longer", "{count:,} sessions only run longer", longer
                )
            )
        if sooner:
            parts.append(
                plural(
                    "{count} session only stops sooner",
                    "{count:,} sessions only stop sooner",
                    sooner,
                )
            )
        if unaligned:
            parts.append(
                plural(
                    "{count} turn is in one run only",
                    "{count:,} turns are in one run only",
                    unaligned,
                )
            )
        return msg("{clauses}.", clauses=clauses(parts))

    @property
    def remarks(self) -> list[Words]:
        """Each condition's main changes as counts, then what limits the comparison."""
        lines: list[Words] = []
        for condition, changes in self.by_condition.items():
            counts = (
                (label, _count(changes[name].before), _count(changes[name].after))
                for name, label in _BRIEF.items()
            )
            if moves := listed(_moved(label, old, new) for label, old, new in counts if old != new):
                lines.append(
                    msg("{condition}: {changes}", condition=shown_name(condition), changes=moves)
                )
        if fields := self.turns.fields.most_common():
            named = listed(f"{name} ({count:,})" for name, count in fields[:_FIELDS_NAMED])
            if (more := len(fields) - _FIELDS_NAMED) > 0:
                lines.append(
                    msg("Turns differ in {fields} and {more} more.", fields=named, more=more)
                )
            else:
                lines.append(msg("Turns differ in {fields}.", fields=named))
        if self.before.provisional or self.before.incomplete:
            lines.append(msg("The before run is not whole: only the turns read are compared."))
        if self.after.provisional or self.after.incomplete:
            lines.append(msg("The after run is not whole: only the turns read are compared."))
        if self.turns.previews:
            lines.append(
                plural(
                    "In {count} turn a log cut or left out the speech.",
                    "In {count:,} turns a log cut or left out the speech.",
                    self.turns.previews,
                )
            )
        if any(each.run.unlisted for each in (self.before, self.after)):
            lines.append(msg("Turns that a CSV left out cannot be aligned."))
        return lines

    def changed_metrics(self) -> dict[str, dict[str, Change]]:
        """By scope. The gated figures are left out when they are just one condition's."""
        scopes = dict(self.by_condition)
        gated = [each.scopes.gated_conditions for each in (self.before, self.after)]
        if gated[0] != gated[1] or len(gated[0]) > 1:
            scopes = {GATED: self.metrics} | scopes
        return {
            scope: {name: change for name, change in changes.items() if change.differs}
            for scope, changes in scopes.items()
        }


def gated_variants(before: Assessment, after: Assessment) -> tuple[Variant, Variant]:
    """The gated conditions that both runs played, so that like is paired with like; else all."""
    old, new = before.scopes.gated_conditions, after.scopes.gated_conditions
    shared = [name for name in old if name in new]
    return Variant(before.scopes, shared or old), Variant(after.scopes, shared or new)


def _condition_variants(
    before: Assessment, after: Assessment, name: str
) -> tuple[Variant, Variant]:
    conditions = [None if name == NO_NAME else name]
    return Variant(before.scopes, conditions), Variant(after.scopes, conditions)


def _paired_rates(
    table: Metrics, scopes: Sequence[tuple[Arm, Arm]], primary: str | None
) -> list[dict[str, Difference]]:
    """Corrected together. Scopes that count alike, as D and the gated turns may, are one test."""
    counts = [[arm.signature(table.rates.values()) for arm in arms] for arms in scopes]
    firsts = [counts.index(each) for each in counts]
    tested = {
        index: {
            name: difference_of(rate, [(-1, old), (1, new)], Side.AFTER)
            for name, rate in table.rates.items()
        }
        for index, (old, new) in enumerate(scopes)
        if index in firsts
    }
    judged = dict(zip(tested, corrected(list(tested.values()), primary), strict=True))
    return [judged[index] for index in firsts]


def _changes(
    table: Metrics, before: ScopeFigures, after: ScopeFigures, paired: Mapping[str, Difference]
) -> dict[str, Change]:
    return {name: Change(before[name], after[name], paired.get(name)) for name in table}


def _moved(label: Words, before: str, after: str) -> Message:
    return msg("{label} {before} → {after}", label=label, before=before, after=after)


def _count(figure: Figure) -> str:
    return str(figure.numerator) if figure.counts else figure.text


def settings_of(assessment: Assessment) -> dict[str, str]:
    """Without those that differ between any two runs."""
    conditions = ", ".join(assessment.scopes.by_condition)
    settings = assessment.run.info.settings | {"conditions": conditions}
    return {name: value for name, value in settings.items() if name not in _ALWAYS_DIFFER}
