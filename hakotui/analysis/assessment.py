"""A run judged: its gates, with a pass withheld where the run does not prove it, and why."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from hakotui.analysis.figure import Cause, Figure
from hakotui.analysis.findings import Finding, Subject, find_all
from hakotui.analysis.findings.experiment import identical_groups
from hakotui.analysis.gates import (
    CHANGED_THRESHOLD,
    CLOSE,
    VERDICT_TITLES,
    Gate,
    judge,
    verdict_of,
    withhold,
)
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.analysis.running_tallies import RunningTallies
from hakotui.analysis.scopes import ScopeFigures, Scopes
from hakotui.analysis.tally import Tally
from hakotui.base.messages import Message, Words, clauses, listed, msg, plural, sentences
from hakotui.config.settings import Settings, Thresholds
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Run, State, state_of

STATE_WORDS: dict[State, Message] = {
    "waiting": msg("waiting"),
    "live": msg("live"),
    "complete": msg("complete"),
    "crashed": msg("crashed"),
    "stale": msg("stale"),
}
NO_GATES = msg("NO GATES")
_TURNS_AT_ONCE = 10_000  # when no screen waits; more would not stay in the CPU's cache
_HURT_BY_GIVE_UPS = (
    *("give_up_rate", "avg_retry_steps_extra", "retry_success_rate"),
    *("silent_correction_rate", "silent_correction_rate_per_retry"),
)
# Findings that leave more sessions worth running. Any other is to be mended first.
_NO_BAR_TO_SESSIONS = (
    *("too_few_sessions", "identical_conditions", "condition_without_turns", "rule_timed_out"),
    *("turns_outside_gates", "pooling_changes_verdict", "llm_attribution_uncertain"),
    "dirty_gm_version",
)
_LOGGED_AS = {
    "give_up_rate": "give_up",
    "avg_retry_steps_extra": "total_generation_calls",
    "hard_denied_count": "allowed",
}


class _Unknown(NamedTuple):
    """Why a gate is unknown."""

    missing: Words
    mend: Words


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
        self.gates = _on_evidence(on_figures, self.findings, self.scopes, settings.thresholds)
        self._on_whole_run = self.gates["3A"]
        self._shortfall = _shortfall(self.findings)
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
    def sessions_would_help(self) -> bool:
        """Whether nothing is known that more sessions would only repeat."""
        if self.state in ("crashed", "stale"):
            return False
        return all(finding.code in _NO_BAR_TO_SESSIONS for finding in self.findings)

    @property
    def doubts(self) -> list[Words]:
        """All that speaks against a release, the figures aside."""
        doubts: list[Words] = []
        if self.provisional:
            doubts.append(msg("provisional: the run is {state}", state=STATE_WORDS[self.state]))
        if codes := [finding.code for finding in self.findings if finding.incomplete]:
            doubts.append(msg("incomplete: {findings}", findings=listed(codes)))
        return doubts + [finding.shortfall for finding in self.findings if finding.shortfall]

    @property
    def identical_groups(self) -> list[tuple[str, ...]]:
        """Conditions that played the same dialogue in every session that they share."""
        return identical_groups(self.scopes)

    @property
    def turns(self) -> int:
        return int(self.scopes.everything["turns"].value or 0)

    @property
    def marks(self) -> list[Message]:
        """What must be said wherever the verdict is."""
        has_passed = self.verdict in ("full_pass", "p0_pass")
        deciding = [self.gates["3A"], *([self.gates["3B"]] if has_passed else [])]
        marks = {
            CLOSE: self.gates["3A"].close or (self.verdict == "full_pass" and deciding[1].close),
            CHANGED_THRESHOLD: any(gate.changed for gate in deciding),
            msg("provisional"): self.provisional,
            msg("incomplete"): self.incomplete,
            msg("little evidence"): self.too_little_evidence,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def verdict_text(self) -> Message:
        if self.has_gates:
            title, marks = VERDICT_TITLES[self.verdict], self.marks
        else:
            title, marks = NO_GATES, [msg("incomplete")] if self.incomplete else []
        return msg("{verdict} ({marks})", verdict=title, marks=listed(marks)) if marks else title

    @property
    def explanation(self) -> Words:
        """Why the verdict is what it is; for an unknown one, what is missing."""
        if not self.has_gates:
            if self.run.location.is_report:
                return msg("A Markdown report, to read and search. No figure is taken from it.")
            return msg("A dialogue log: it was played without a GM, so no gate applies.")
        if self.verdict == "full_pass":
            return msg("Gate-3A and Gate-3B pass.")
        if self.verdict == "p0_pass" and self.gates["3B"].status == "fail":
            return msg(
                "Gate-3A passes; Gate-3B (P1) needs improvement, which does not block a release."
            )
        if self.verdict == "p0_pass":
            return msg(
                "Gate-3A passes; Gate-3B (P1) cannot be judged, which does not block a release."
            )
        if self.verdict == "p0_blocked":
            causes = listed(
                msg("{metric} is {value}", metric=each.rule.metric, value=each.figure.text)
                for each in self.gates["3A"].criteria
                if each.status == "fail"
            )
            return msg("Gate-3A fails, which blocks a release: {causes}.", causes=causes)
        return self._why_unknown().missing

    @property
    def mend(self) -> Words | None:
        """What would turn an unknown verdict into a known one."""
        is_unknown = self.verdict == "undetermined" and self.has_gates
        return self._why_unknown().mend if is_unknown else None

    def _why_unknown(self) -> _Unknown:
        if self._shortfall and self.too_little_evidence:
            return self._shortfall
        return _why_unknown(self._on_whole_run, self.findings, self.scopes)

    @property
    def scope_text(self) -> Words:
        """How much of the run the gates count."""
        if self.run.location.is_report:
            return msg("a report, with no turns")
        turns = plural("{count} turn", "{count:,} turns", self.turns)
        if not self.has_gates:
            count = len(self.run.info.reports)
            return listed([plural("{count} conversation", "{count:,} conversations", count), turns])
        text = msg("{gated} of {turns} gated", gated=self.scopes.gated["turns"].text, turns=turns)
        if names := "+".join(filter(None, self.scopes.gated_conditions)):
            text = msg("{scope} ({conditions})", scope=text, conditions=names)
        blocks = self.scopes.gated.blocks
        if blocks.distinct_sessions >= blocks.sessions:
            return text
        return msg(
            "{scope}, {distinct:,} of {sessions:,} sessions distinct",
            scope=text,
            distinct=blocks.distinct_sessions,
            sessions=blocks.sessions,
        )


def assess(run: Run, settings: Settings, condition: str | None = None) -> Assessment:
    running = RunningTallies(run)
    while not running.catch_up(_TURNS_AT_ONCE):
        pass
    return Assessment(running, settings, condition)


def started_at(run: Run) -> datetime:
    """For ordering runs: when it started if that is known, else its last change."""
    return run.started or datetime.fromtimestamp(run.changed_at)


def _not_gated(metric: str) -> Figure:
    return Figure.unknown(BUILT_IN[metric].unit, Cause.GM_OFF)


def _on_evidence(
    gates: dict[str, Gate], findings: Sequence[Finding], scopes: Scopes, thresholds: Thresholds
) -> dict[str, Gate]:
    """Takes the gates as the figures alone judge them. Only passes change, to unknown."""
    if reason := next((each.withholds for each in findings if each.withholds), None):
        reason = sentences([reason, _how_far(scopes)])
        return {name: withhold(gate, reason) for name, gate in gates.items()}
    unjudged = sum(finding.unjudged for finding in findings)
    if not unjudged:
        return gates
    counted = Counter(outcome for each in findings for outcome in each.unjudged_outcomes)
    worst = _with_give_ups(scopes, unjudged, counted)
    at_worst = judge(
        lambda name: (worst if name in _HURT_BY_GIVE_UPS else scopes.gated)[name], thresholds
    )
    reason = plural(
        "{count} turn cannot be judged ({kinds}); as a give-up it undoes the pass.",
        "{count:,} turns cannot be judged ({kinds}); as give-ups they undo the pass.",
        unjudged,
        kinds=listed(each.unjudged_as for each in findings if each.unjudged),
    )
    # Unjudged turns that are enough to undo Gate-3A could hide a bad repair or move as well.
    if at_worst["3A"].status == "fail" and gates["3A"].status != "fail":
        return {name: withhold(gate, reason) for name, gate in gates.items()}
    return {
        name: withhold(
            gate, reason, {c.rule.metric for c in at_worst[name].criteria if c.status != "pass"}
        )
        for name, gate in gates.items()
    }


def _shortfall(findings: Sequence[Finding]) -> _Unknown | None:
    """Why no gate can pass even on the whole run, if that is so."""
    causes = sorted(
        (each for each in findings if each.shortfall),
        # The root cause first: a simulation repeats itself, and silent sessions are all alike.
        key=lambda each: (each.code != "simulated_model", each.code == "too_few_sessions"),
    )
    if not causes:
        return None
    reasons = clauses(each.shortfall for each in causes)
    return _Unknown(msg("No gate can pass: {reasons}.", reasons=reasons), causes[0].mend or "")


def _why_unknown(gate: Gate, findings: Sequence[Finding], scopes: Scopes) -> _Unknown:
    """For a gate whose status is unknown."""
    is_running = scopes.state in ("waiting", "live")
    again = msg("Run the experiment again.")
    if cause := next((each for each in findings if each.withholds), None):
        return _Unknown(sentences([cause.withholds, _how_far(scopes)]), cause.mend or again)
    if gate.withheld:
        cause = max(findings, key=lambda each: each.unjudged)
        return _Unknown(gate.withheld, cause.mend or again)
    file_mend = next((each.mend for each in findings if each.incomplete and each.mend), None)
    if not scopes.gated["turns"].value:
        if is_running:
            return _Unknown(
                msg("No GM-on turns to judge yet."), file_mend or msg("Wait for the run.")
            )
        mend = file_mend or msg("Run condition C or D, with the GM started before the runner.")
        return _Unknown(msg("No GM-on turns to judge."), mend)
    criterion = next(each for each in gate.criteria if each.status == "unknown")
    metric, note = criterion.rule.metric, criterion.figure.note
    if criterion.figure.cause is Cause.NOT_LOGGED and metric in _LOGGED_AS:
        mend = msg(
            "Use a runner that logs {field}, or run it under hakotui record.",
            field=_LOGGED_AS[metric],
        )
    elif criterion.figure.gm_off:
        mend = msg("Gate on condition C or D.")
    elif is_running:
        mend = msg("Wait for the run to end. Under hakotui record a run is judged as it goes.")
    else:
        mend = msg("Add the run's turns_log.json, or run it again under hakotui record.")
    missing = msg(
        "{gate} cannot be judged: {metric}, {reason}.", gate=gate.title, metric=metric, reason=note
    )
    return _Unknown(missing, file_mend or mend)


def _how_far(scopes: Scopes) -> Message:
    held = scopes.gated.tally.turns
    planned = scopes.run.status.planned_gated_turns
    planned = held + scopes.missing_turns if scopes.missing_turns else planned
    if planned and planned >= held:
        return plural(
            "It got as far as {held:,} of {count} gated turn.",
            "It got as far as {held:,} of {count:,} gated turns.",
            planned,
            held=held,
        )
    return plural(
        "It got as far as {count} gated turn.", "It got as far as {count:,} gated turns.", held
    )


def _with_give_ups(scopes: Scopes, unjudged: int, counted: Counter[Outcome]) -> ScopeFigures:
    """Unjudged turns that are among the gated ones become give-ups; the others are added."""
    outcomes: Counter[Outcome] = Counter()
    for outcome, turns in scopes.gated.tally.outcomes.items():
        is_unjudged = outcome.llm_fallback or scopes.lacks_gate_field(outcome)
        doubted = turns if is_unjudged else min(counted[outcome], turns)
        unjudged -= doubted
        if doubted:
            outcomes[_given_up(outcome)] += doubted
        if doubted < turns:
            outcomes[outcome] += turns - doubted
    if unjudged > 0:
        outcomes[_given_up(Outcome(allowed=True))] += unjudged
    return ScopeFigures(Tally(outcomes))


def _given_up(turn: Outcome) -> Outcome:
    calls = max(turn.generation_calls or 0, RETRY_BUDGET + 1)
    return replace(
        turn, give_up=True, retried=True, generation_calls=calls, silent_correction=False
    )
