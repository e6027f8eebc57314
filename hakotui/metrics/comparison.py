"""What changed between two runs."""

from dataclasses import dataclass

from hakotui.metrics.alignment import align
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.figure import Figure, format_value
from hakotui.metrics.figures import MEANINGS, Figures

GATED = "gated"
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
        if not self.delta:
            return ""
        size = format_value(abs(self.delta), self.after.unit).replace("%", " pt")
        return ("+" if self.delta > 0 else "−") + size


class Comparison:
    """Reads the text of every aligned turn, so on large runs it belongs in a worker."""

    def __init__(self, before: Assessment, after: Assessment) -> None:
        self.before, self.after = before, after
        self.turns = align(before.run, after.run)
        old, new = before.scopes.by_condition, after.scopes.by_condition
        shared = sorted(old.keys() & new.keys(), key=lambda name: (new[name].gm_off, name))
        self.metrics = _changes(before.scopes.gated, after.scopes.gated)
        self.by_condition = {name: _changes(old[name], new[name]) for name in shared}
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
        settings = [_settings(each) for each in (before, after)]
        self.settings = {
            name: (settings[0].get(name), settings[1].get(name))
            for name in sorted(settings[0] | settings[1])
            if settings[0].get(name) != settings[1].get(name) and name not in _ALWAYS_DIFFER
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
            return f"Identical in all {turns.aligned:,} turns: the same speech and GM outcome."
        if not turns.aligned:
            return "No turns align: the runs share no condition, scenario and seed."
        alone = turns.only_before + turns.only_after
        return (
            f"{turns.identical:,} of {turns.aligned:,} aligned turns are identical; "
            f"{len(turns.divergences):,} session(s) diverge"
            + (f"; {alone:,} turn(s) are in one run only." if alone else ".")
        )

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


def _changes(before: Figures, after: Figures) -> dict[str, Change]:
    return {name: Change(before[name], after[name]) for name in MEANINGS}


def _count(figure: Figure) -> str:
    return str(figure.numerator) if figure.counts else figure.text


def _settings(assessment: Assessment) -> dict[str, str]:
    conditions = ", ".join(assessment.scopes.by_condition)
    return assessment.run.info.settings | {"conditions": conditions}
