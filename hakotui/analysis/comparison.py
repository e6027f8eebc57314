"""What changed between two runs, as a whole and session by session."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

from hakotui.analysis.alignment import Alignment, Divergence, align, position_of
from hakotui.analysis.assessment import Assessment
from hakotui.analysis.blocks import COUNT_OF, SessionCounts
from hakotui.analysis.difference import Arm, Difference, corrected, difference_of
from hakotui.analysis.figure import Figure, format_value
from hakotui.analysis.metric_table import METRICS, RATES
from hakotui.analysis.scopes import NO_NAME, ScopeFigures, Scopes
from hakotui.base.intervals import Count
from hakotui.runs.sessions import Session

_TROUBLES = (
    "give_up_rate",
    "impossible_action_rate",
    "heavy_repair_rate",
    "stall_rate",
    "addressing_violation_rate_final",
)
_TIE_BREAKER = "avg_retry_steps_extra"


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
    def summary(self) -> str:
        """`Give-ups 0/10 → 2/10; Denials 1/10 → 0/10`."""
        parts = (
            f"{RATES[name].title} {old[0]}/{old[1]} → {new[0]}/{new[1]}"
            for name, (old, new) in self.counts.items()
        )
        return "; ".join(parts) or "the same rates"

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
    pairs = {
        name: (COUNT_OF[name](old.profile), COUNT_OF[name](new.profile))
        for name in (*_TROUBLES, _TIE_BREAKER)
    }
    logged = {name: (a, b) for name, (a, b) in pairs.items() if a[1] and b[1]}
    return {name: (a, b) for name, (a, b) in logged.items() if a[0] / a[1] != b[0] / b[1]}


GATED = "gated"
PAIRED_BY = "mean difference per scenario and seed"
_FIELDS_NAMED = 5  # in the summary; each divergence names all of its own
_ALWAYS_DIFFER = ("experiment_id", "generated_at")
_BRIEF = {
    "give_up_rate": "give-ups",
    "impossible_action_rate": "denials",
    "preflight_retry_executed": "retried",
    "still_blocked_count": "still blocked",
    "format_break_total": "format breaks",
}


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
    def delta_text(self) -> str:
        """The gap between the two figures. Blank if there is a paired difference to show."""
        if not self.delta or (self.paired and self.paired.delta is not None):
            return ""
        size = format_value(abs(self.delta), self.after.unit).replace("%", " pt")
        return ("+" if self.delta > 0 else "−") + size


class Comparison:
    """Reads the text of every aligned turn, so on large runs it belongs in a worker."""

    def __init__(
        self, before: Assessment, after: Assessment, *, primary: str | None = None
    ) -> None:
        self.before, self.after = before, after
        self.turns = align(before.run, after.run)
        old, new = before.scopes.by_condition, after.scopes.by_condition
        shared = sorted(old.keys() & new.keys(), key=lambda name: (new[name].gm_off, name))
        arms = [gated_arms(before, after), *(_condition_arms(before, after, n) for n in shared)]
        gated, *of_conditions = _paired_rates(arms, primary)
        self.metrics = _changes(before.scopes.gated, after.scopes.gated, gated)
        self.by_condition = {
            name: _changes(old[name], new[name], paired)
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
    def headline(self) -> str:
        turns = self.turns
        if self.is_identical:
            return f"Identical in all {turns.aligned:,} turns: the same speech and GM answer."
        if not turns.aligned:
            return "No turns align: the runs share no condition, scenario and seed."
        parts = [f"{turns.identical:,} of {turns.aligned:,} aligned turns are identical"]
        longer = sum(change.before is None for change in turns.length_changes)
        counts = {
            "session(s) diverge": len(turns.divergences),
            "session(s) only run longer": longer,
            "session(s) only stop sooner": len(turns.length_changes) - longer,
            "turn(s) are in one run only": turns.only_before + turns.only_after,
        }
        parts += [f"{count:,} {what}" for what, count in counts.items() if count]
        return "; ".join(parts) + "."

    @property
    def remarks(self) -> list[str]:
        """Each condition's main changes as counts, then what limits the comparison."""
        lines = []
        for condition, changes in self.by_condition.items():
            parts = [
                f"{label} {_count(changes[name].before)} → {_count(changes[name].after)}"
                for name, label in _BRIEF.items()
                if _count(changes[name].before) != _count(changes[name].after)
            ]
            lines += [f"{condition}: {', '.join(parts)}"] if parts else []
        if fields := self.turns.fields.most_common():
            named = [f"{name} ({count:,})" for name, count in fields[:_FIELDS_NAMED]]
            more = f" and {len(fields) - len(named)} more" if len(fields) > len(named) else ""
            lines.append(f"Turns differ in {', '.join(named)}{more}.")
        for side, each in (("before", self.before), ("after", self.after)):
            if each.provisional or each.incomplete:
                lines.append(f"The {side} run is not whole: only the turns read are compared.")
        if self.turns.previews:
            lines.append(f"In {self.turns.previews:,} turn(s) a log cut or left out the speech.")
        if any(each.run.unlisted for each in (self.before, self.after)):
            lines.append("Turns that a CSV left out cannot be aligned.")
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


def gated_arms(before: Assessment, after: Assessment) -> tuple[Arm, Arm]:
    """The gated conditions that both runs played, so that like is paired with like; else all."""
    old, new = before.scopes.gated_conditions, after.scopes.gated_conditions
    shared = [name for name in old if name in new]
    return _arm(before, shared or old), _arm(after, shared or new)


def _condition_arms(before: Assessment, after: Assessment, name: str) -> tuple[Arm, Arm]:
    conditions = [None if name == NO_NAME else name]
    return _arm(before, conditions), _arm(after, conditions)


def _arm(assessment: Assessment, conditions: Collection[str | None]) -> Arm:
    name = "+".join(filter(None, conditions))
    return Arm.of(name, assessment.scopes.sessions.of_conditions(conditions))


def _paired_rates(
    scopes: Sequence[tuple[Arm, Arm]], primary: str | None
) -> list[dict[str, Difference]]:
    """Corrected together. Scopes that count alike, as D and the gated turns may, are one test."""
    counts = [[(arm.profiles, arm.gm_off) for arm in arms] for arms in scopes]
    firsts = [counts.index(each) for each in counts]
    tested = {
        index: {name: difference_of(name, [(-1, old), (1, new)], "after") for name in RATES}
        for index, (old, new) in enumerate(scopes)
        if index in firsts
    }
    judged = dict(zip(tested, corrected(list(tested.values()), primary), strict=True))
    return [judged[index] for index in firsts]


def _changes(
    before: ScopeFigures, after: ScopeFigures, paired: Mapping[str, Difference]
) -> dict[str, Change]:
    return {name: Change(before[name], after[name], paired.get(name)) for name in METRICS}


def _count(figure: Figure) -> str:
    return str(figure.numerator) if figure.counts else figure.text


def settings_of(assessment: Assessment) -> dict[str, str]:
    """Without those that differ between any two runs."""
    conditions = ", ".join(assessment.scopes.by_condition)
    settings = assessment.run.info.settings | {"conditions": conditions}
    return {name: value for name, value in settings.items() if name not in _ALWAYS_DIFFER}
