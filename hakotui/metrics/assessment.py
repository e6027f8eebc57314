"""What the screen, `gate` and the reports all show of a run."""

import time
from datetime import datetime

from hakotui.config.settings import Settings
from hakotui.metrics.findings import find_all
from hakotui.metrics.gates import VERDICT_TITLES, judge, verdict_of
from hakotui.metrics.ledger import Ledger
from hakotui.metrics.scopes import Scopes
from hakotui.runs.reader import state_of
from hakotui.runs.run import Run


class Assessment:
    """A run judged at one moment. Later turns do not change it."""

    def __init__(self, ledger: Ledger, settings: Settings, condition: str | None = None) -> None:
        self.run = ledger.run
        self.state = state_of(self.run, time.time(), settings.monitor)
        self.scopes = Scopes(ledger, self.state, condition)
        self.gates = judge(self.scopes.gated.__getitem__, settings.thresholds)
        self.verdict = verdict_of(self.gates)
        self.findings = find_all(self.scopes, self.gates, settings.thresholds)
        self.changed_thresholds = settings.thresholds.changed()

    @property
    def provisional(self) -> bool:
        return self.state in ("waiting", "live", "stale")

    @property
    def incomplete(self) -> bool:
        return any(finding.incomplete for finding in self.findings)

    @property
    def turns(self) -> int:
        return int(self.scopes.everything["turns"].value or 0)

    @property
    def marks(self) -> list[str]:
        """What must be said wherever the verdict is."""
        deciding = [self.gates["3A"], *([self.gates["3B"]] if "pass" in self.verdict else [])]
        marks = {
            "close": self.gates["3A"].close or (self.verdict == "full_pass" and deciding[1].close),
            "changed threshold": any(gate.changed for gate in deciding),
            "provisional": self.provisional,
            "incomplete": self.incomplete,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def verdict_text(self) -> str:
        marks = f" ({', '.join(self.marks)})" if self.marks else ""
        return VERDICT_TITLES[self.verdict] + marks

    @property
    def explanation(self) -> str:
        """The verdict in one sentence."""
        if self.verdict == "full_pass":
            return "Gate-3A and Gate-3B pass."
        if self.verdict == "p0_pass":
            p1 = "needs improvement" if self.gates["3B"].status == "fail" else "cannot be judged"
            return f"Gate-3A passes; Gate-3B (P1) {p1}, which does not block a release."
        gate = self.gates["3A"]
        causes = [criterion for criterion in gate.criteria if criterion.status == gate.status]
        if self.verdict == "p0_blocked":
            failing = ", ".join(f"{c.rule.metric} is {c.figure.text}" for c in causes)
            return f"Gate-3A fails, which blocks a release: {failing}."
        if not self.scopes.gated["turns"].value:
            return "No GM-on turns to judge" + (
                " yet." if self.state in ("waiting", "live") else "."
            )
        return f"Gate-3A cannot be judged: {causes[0].rule.metric}, {causes[0].figure.note}."

    @property
    def scope_text(self) -> str:
        names = "+".join(filter(None, self.scopes.gated_conditions))
        gated = self.scopes.gated["turns"].text
        return f"{gated} of {self.turns:,} turns gated" + (f" ({names})" if names else "")


def assess(run: Run, settings: Settings, condition: str | None = None) -> Assessment:
    ledger = Ledger(run)
    while not ledger.catch_up():
        pass
    return Assessment(ledger, settings, condition)


def started_at(run: Run) -> datetime:
    """For ordering runs: the time in the directory's name, else its last change."""
    return run.location.started or datetime.fromtimestamp(run.changed_at)
