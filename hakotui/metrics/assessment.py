"""What the screen, `gate` and the reports all show of a run."""

import time
from datetime import datetime

from hakotui.config.settings import Settings
from hakotui.metrics.evidence import Unknown, on_evidence, too_little_evidence, why_unknown
from hakotui.metrics.figure import Cause, Figure
from hakotui.metrics.findings import Subject, find_all
from hakotui.metrics.findings.experiment import identical_groups
from hakotui.metrics.gates import VERDICT_TITLES, judge, verdict_of, withhold
from hakotui.metrics.metric_table import METRICS
from hakotui.metrics.running_tallies import RunningTallies
from hakotui.metrics.scopes import Scopes
from hakotui.runs.run import Run
from hakotui.runs.state import state_of

_TURNS_AT_ONCE = 10_000  # when no screen waits; more would not stay in the CPU's cache


class Assessment:
    """A run judged at one moment. Later turns do not change it."""

    def __init__(
        self, running: RunningTallies, settings: Settings, condition: str | None = None
    ) -> None:
        self.run = running.run
        self.state = state_of(self.run, time.time(), settings.monitor)
        self.scopes = Scopes(running, self.state, condition)
        self.has_gates = self.run.has_gates
        figure_of = self.scopes.gated.__getitem__ if self.has_gates else _not_gated
        on_figures = judge(figure_of, settings.thresholds)
        self.findings = find_all(Subject(self.scopes, on_figures, settings.thresholds))
        self.gates = on_evidence(on_figures, self.findings, self.scopes, settings.thresholds)
        self._on_whole_run = self.gates["3A"]
        self._shortfall = too_little_evidence(self.findings)
        if self._shortfall:
            reason = self._shortfall.missing
            self.gates = {name: withhold(gate, reason) for name, gate in self.gates.items()}
        self.verdict = verdict_of(self.gates)
        self.changed_thresholds = settings.thresholds.changed()

    @property
    def provisional(self) -> bool:
        return self.state in ("waiting", "live", "stale")

    @property
    def incomplete(self) -> bool:
        return any(finding.incomplete for finding in self.findings)

    @property
    def too_little_evidence(self) -> bool:
        """Gate-3A's figures meet their targets, but prove too little for a pass."""
        return self._on_whole_run.status == "pass" and self._shortfall is not None

    @property
    def doubts(self) -> list[str]:
        """All that speaks against a release, the figures aside."""
        incomplete = ", ".join(finding.code for finding in self.findings if finding.incomplete)
        return [
            *([f"provisional: the run is {self.state}"] if self.provisional else []),
            *([f"incomplete: {incomplete}"] if incomplete else []),
            *(finding.shortfall for finding in self.findings if finding.shortfall),
        ]

    @property
    def identical_groups(self) -> list[tuple[str, ...]]:
        """Conditions that played the same dialogue in every session that they share."""
        return identical_groups(self.scopes)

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
            "little evidence": self.too_little_evidence,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def verdict_text(self) -> str:
        if not self.has_gates:
            return "NO GATES (incomplete)" if self.incomplete else "NO GATES"
        marks = f" ({', '.join(self.marks)})" if self.marks else ""
        return VERDICT_TITLES[self.verdict] + marks

    @property
    def explanation(self) -> str:
        """Why the verdict is what it is; for an unknown one, what is missing."""
        if not self.has_gates:
            return "A dialogue log: it was played without a GM, so no gate applies."
        if self.verdict == "full_pass":
            return "Gate-3A and Gate-3B pass."
        if self.verdict == "p0_pass":
            p1 = "needs improvement" if self.gates["3B"].status == "fail" else "cannot be judged"
            return f"Gate-3A passes; Gate-3B (P1) {p1}, which does not block a release."
        if self.verdict == "p0_blocked":
            causes = (each for each in self.gates["3A"].criteria if each.status == "fail")
            failing = ", ".join(f"{each.rule.metric} is {each.figure.text}" for each in causes)
            return f"Gate-3A fails, which blocks a release: {failing}."
        return self._why_unknown().missing

    @property
    def mend(self) -> str | None:
        """What would turn an unknown verdict into a known one."""
        is_unknown = self.verdict == "undetermined" and self.has_gates
        return self._why_unknown().mend if is_unknown else None

    def _why_unknown(self) -> Unknown:
        if self._shortfall and self.too_little_evidence:
            return self._shortfall
        return why_unknown(self._on_whole_run, self.findings, self.scopes)

    @property
    def scope_text(self) -> str:
        if not self.has_gates:
            conversations = len(self.run.info.reports)
            return f"{conversations:,} conversation(s), {self.turns:,} turns"
        names = "+".join(filter(None, self.scopes.gated_conditions))
        gated = self.scopes.gated["turns"].text
        text = f"{gated} of {self.turns:,} turns gated" + (f" ({names})" if names else "")
        blocks = self.scopes.gated.blocks
        if blocks.distinct_sessions < blocks.sessions:
            text += f", {blocks.distinct_sessions:,} of {blocks.sessions:,} sessions distinct"
        return text


def _not_gated(metric: str) -> Figure:
    return Figure.unknown(METRICS[metric].unit, Cause.GM_OFF)


def assess(run: Run, settings: Settings, condition: str | None = None) -> Assessment:
    running = RunningTallies(run)
    while not running.catch_up(_TURNS_AT_ONCE):
        pass
    return Assessment(running, settings, condition)


def started_at(run: Run) -> datetime:
    """For ordering runs: when it started if that is known, else its last change."""
    return run.started or datetime.fromtimestamp(run.changed_at)
