"""The sessions that differ between two runs, from the most worsened to the most improved."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from hakotui.metrics.alignment import Alignment, Divergence, position_of
from hakotui.metrics.metric_table import RATES
from hakotui.metrics.scopes import Scopes
from hakotui.metrics.session_counts import COUNT_OF, SessionCounts
from hakotui.runs.sessions import Session
from hakotui.statistics.rates import Count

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
