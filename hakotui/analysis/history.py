"""Runs and dialogue logs in order of time, each set against the latest earlier one like it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from hakotui.analysis.assessment import Assessment, started_at
from hakotui.analysis.blocks import Block, SessionCounts, block_of
from hakotui.analysis.comparison import gated_variants, settings_of
from hakotui.analysis.difference import Difference, Side, corrected
from hakotui.analysis.figure import Figure
from hakotui.analysis.gates import judge
from hakotui.analysis.judge_scores import Measures
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.analysis.rate_groups import gm_version_of
from hakotui.analysis.repeats import REPEATS_EARLIER_RUN
from hakotui.analysis.variants import Variant, differences_between, variants_of
from hakotui.base.messages import Message, Words, msg
from hakotui.config.settings import Thresholds
from hakotui.runs.names import short_names

FEWEST_BLOCKS = 5  # in common, for a change; a run with fewer is tiny


class Mark(StrEnum):
    """Why a run says less than it seems to. Runs can be hidden by these."""

    SIMULATED = "simulated"
    TINY = "tiny"
    REPEATED = "repeated"

    @property
    def words(self) -> Message:
        return {
            Mark.SIMULATED: msg("simulated"),
            Mark.TINY: msg("tiny"),
            Mark.REPEATED: msg("repeated"),
        }[self]


class Entry:
    """A run's gated turns, or one condition of a dialogue log, as history sees them."""

    def __init__(self, assessment: Assessment, variant: Variant) -> None:
        self.assessment, self.variant = assessment, variant
        self.run = assessment.run
        self.name = self.run.name
        self.short_name = self.name  # `History` sets a run's, among its namesakes
        self.started: datetime = started_at(self.run)
        self.model = variant.model
        self.condition = None if self.run.has_gates else next(iter(variant.conditions), None)
        self.key = self.run.location, self.condition

    def figure(self, metric: str) -> Figure:
        """Of a metric or a score."""
        return self.variant.figure(metric)

    @property
    def sessions(self) -> list[SessionCounts]:
        return self.variant.sessions

    @cached_property
    def blocks(self) -> frozenset[Block]:
        return frozenset(block_of(each.session) for each in self.sessions)

    @cached_property
    def scenarios(self) -> tuple[str, ...]:
        """Those that it planned too, so that a live run has them all from its first turn."""
        played = (each.session.scenario for each in self.sessions)
        return tuple(sorted({*self.run.info.scenarios, *filter(None, played)}))

    @cached_property
    def turns_per_session(self) -> int | None:
        planned = self.run.info.whole_setting("max_turns")
        return planned or max((each.turns for each in self.sessions), default=None)

    @property
    def gm_version(self) -> str | None:
        return gm_version_of(self.run)

    @property
    def has_uncommitted_code(self) -> bool:
        """In the GM or the runner, so that an equal commit does not mean equal code."""
        info = self.run.info
        return info.gm_dirty or info.settings.get("git_short", "").endswith("-dirty")

    @cached_property
    def design(self) -> tuple[object, ...]:
        """Only runs that are equal in this are compared."""
        kind = self.run.has_gates, self.run.info.simulated
        return kind, self.model, self.scenarios, self.turns_per_session

    @cached_property
    def marks(self) -> tuple[Mark, ...]:
        applies = {
            Mark.SIMULATED: self.run.info.simulated,
            Mark.TINY: len(self.blocks) < FEWEST_BLOCKS,
            Mark.REPEATED: any(f.code == REPEATS_EARLIER_RUN for f in self.assessment.findings),
        }
        return tuple(mark for mark in Mark if applies[mark])

    @property
    def caveats(self) -> list[str]:
        """Its marks, and whether it is less than a whole run."""
        judged = self.assessment
        partial = {"provisional": judged.provisional, "incomplete": judged.incomplete}
        return [*self.marks, *(word for word, applies in partial.items() if applies)]

    @property
    def caveat_words(self) -> list[Words]:
        partial = {"provisional": msg("provisional"), "incomplete": msg("incomplete")}
        return [partial.get(code) or Mark(code).words for code in self.caveats]


def entries_of(assessment: Assessment) -> list[Entry]:
    """A log's conditions are other prompts or models, so their figures are never pooled."""
    scopes = assessment.scopes
    variants = [] if assessment.has_gates else variants_of(scopes)
    return [
        Entry(assessment, each) for each in variants or [Variant(scopes, scopes.gated_conditions)]
    ]


# Each is told by another entry: `model`, `GM version` or `git_short`.
_TOLD_OTHERWISE = ("model", "gm.git_sha", "gm.git_dirty", "gm.version", "gm.prompt_version")
_LONGEST_VALUE = 24
_SETUP_TITLES = {
    "model": msg("model"),
    "GM version": msg("GM version"),
    "git_short": msg("runner commit"),
    "git_sha": msg("runner commit"),
}


class Kind(StrEnum):
    MODEL = "model"
    GM_VERSION = "gm_version"
    SCENARIO = "scenario_hash"
    SETTING = "setting"


class SetupChange(NamedTuple):
    kind: Kind
    name: str
    before: str | None  # `None` if that run did not log it
    after: str | None

    @property
    def is_known(self) -> bool:
        """Otherwise one run only failed to log it, and it may not have changed."""
        return self.before is not None and self.after is not None

    @property
    def text(self) -> Words:
        name = _SETUP_TITLES.get(self.name, self.name)
        before, after = _short(self.before), _short(self.after)
        return msg("{label} {before} → {after}", label=name, before=before, after=after)


def _short(value: str | None) -> Words:
    if value is None:
        return msg("not logged")
    return value if len(value) <= _LONGEST_VALUE else f"{value[: _LONGEST_VALUE - 1]}…"


def setup_of(entry: Entry) -> dict[tuple[Kind, str], str]:
    """Everything that the run logged of its setup, by kind and name."""
    settings = settings_of(entry.assessment)
    if entry.condition:
        settings["conditions"] = entry.condition
    if "git_short" in settings:
        settings.pop("git_sha", None)
    named = {(Kind.MODEL, "model"): entry.model, (Kind.GM_VERSION, "GM version"): entry.gm_version}
    for name, value in settings.items():
        if name not in _TOLD_OTHERWISE:
            named[Kind.SCENARIO if name.endswith("_hash") else Kind.SETTING, name] = value
    return {key: value for key, value in named.items() if value}


def setup_changes(before: Entry, after: Entry) -> list[SetupChange]:
    """Model, GM version, scenario hashes, then other settings; what one side lacks comes last."""
    old, new = setup_of(before), setup_of(after)
    changes = [
        SetupChange(*key, old.get(key), new.get(key))
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    return sorted(changes, key=lambda each: (not each.is_known, list(Kind).index(each.kind)))


class Step:
    """From one run to a later one of the same design."""

    def __init__(self, before: Entry, after: Entry) -> None:
        self.before, self.after = before, after
        old, new = before.variant, after.variant
        if after.run.has_gates:
            old, new = gated_variants(before.assessment, after.assessment)
        measures = Measures([before.run, after.run])
        # The scores and rates that both runs measured, on enough blocks.
        judged = {
            name: each
            for name, each in differences_between(old, new, measures, Side.LATER_RUN).items()
            if each.paired and each.paired.blocks >= FEWEST_BLOCKS
        }
        (self.judged,) = corrected([judged])
        self.moved = {name: each for name, each in self.judged.items() if each.direction}

    @cached_property
    def also_changed(self) -> list[SetupChange]:
        return setup_changes(self.before, self.after)


@dataclass(frozen=True)
class Point:
    entry: Entry
    number: int  # from 1; it stays the same when other runs are hidden
    step: Step | None  # none if no earlier run is like it
    # Its model, GM version or scenario hashes, where the last run to log them had others.
    switched: tuple[SetupChange, ...]


class History:
    """Takes a pass over each run's sessions, so on many runs it belongs in a worker."""

    def __init__(self, assessments: Iterable[Assessment], earlier: "History | None" = None) -> None:
        """Takes assessments with their repeats marked. What `earlier` worked out is reused."""
        steps = {point.entry: point.step for point in earlier.points} if earlier else {}
        known: defaultdict[Assessment, list[Entry]] = defaultdict(list)
        for entry in steps:
            known[entry.assessment].append(entry)
        self.points: list[Point] = []
        alike: defaultdict[object, list[Entry]] = defaultdict(list)
        # Apart for simulated runs: a smoke test between two real runs is no change of model.
        latest_setup: defaultdict[bool, dict[tuple[Kind, str], str]] = defaultdict(dict)
        oldest_first = sorted(assessments, key=lambda a: (started_at(a.run), a.run.name))
        names = short_names(each.run.location for each in oldest_first if each.has_gates)
        for assessment in oldest_first:
            entries, run = known.get(assessment) or entries_of(assessment), assessment.run
            for entry in entries:
                entry.short_name = names.get(run.location, run.name)
                before = _latest_comparable(entry, entries, alike[entry.design])
                step = steps.get(entry)
                if step is None or step.before is not before:
                    step = Step(before, entry) if before else None
                # Logs of several models take turns, so there a new model is no news.
                latest = latest_setup[run.info.simulated]
                switched = _switched(entry, latest) if run.has_gates else ()
                self.points.append(Point(entry, len(self.points) + 1, step, switched))
            for entry in entries:
                if Mark.TINY not in entry.marks:
                    alike[entry.design].append(entry)
        self.metrics = Measures(point.entry.run for point in self.points)

    def shown(self, hidden: Collection[Mark] = ()) -> list[Point]:
        """Hiding a run changes no other run's step."""
        return [each for each in self.points if not set(hidden).intersection(each.entry.marks)]


def changes_in(points: Iterable[Point]) -> list[tuple[Step, Difference]]:
    """Every rate that moved, oldest first."""
    steps = (point.step for point in points if point.step)
    return [(step, difference) for step in steps for difference in step.moved.values()]


def leading_metric(points: Sequence[Point]) -> str:
    """The one to look at first: that of the latest change, else the first that a run measured."""
    if changes := changes_in(points):
        return next(iter(changes[-1][0].moved))
    if usual := usual_for_logs([each for each in points if not each.entry.run.has_gates]):
        return usual[0]
    rates = Measures(each.entry.run for each in points).rates
    measured = (name for name in rates for each in points if each.entry.figure(name).denominator)
    return next(measured, next(iter(rates)))


def usual_for_logs(points: Sequence[Point]) -> list[str]:
    """The user's own flags, the two scores that most points have; without any, two other flags."""
    measures = Measures(each.entry.run for each in points)
    entries = [each.entry for each in points]
    scored = Counter(n for n in measures.scores for each in entries if each.figure(n).denominator)
    flagged = Counter(n for n in measures.flag_rates for each in entries if each.figure(n).value)
    chosen = [*measures.own_rates, *(name for name, _ in scored.most_common(2))]
    return chosen or [name for name, _ in flagged.most_common(2)] or [*measures.flag_rates][:2]


def _latest_comparable(entry: Entry, beside: list[Entry], earlier: list[Entry]) -> Entry | None:
    """A log's condition goes with one of its name, or else where neither log leaves a choice."""
    is_alone = sum(each.design == entry.design for each in beside) == 1
    in_run = Counter(each.assessment for each in earlier)
    comparable = (
        each
        for each in reversed(earlier)
        if len(each.blocks & entry.blocks) >= FEWEST_BLOCKS
        and (each.condition == entry.condition or (is_alone and in_run[each.assessment] == 1))
    )
    return next(comparable, None)


def _switched(entry: Entry, latest: dict[tuple[Kind, str], str]) -> tuple[SetupChange, ...]:
    """Also brings `latest` up to date."""
    own = {key: value for key, value in setup_of(entry).items() if key[0] is not Kind.SETTING}
    differing = [key for key in own if latest.get(key, own[key]) != own[key]]
    switched = tuple(SetupChange(*key, latest[key], own[key]) for key in differing)
    latest.update(own)
    return switched


class Target(NamedTuple):
    limit: float
    text: Words  # `Gate-3A < 10%`


def target_of(metric: str, thresholds: Thresholds) -> Target | None:
    """That of the first gate with one for `metric`, under the thresholds in force."""
    gates = judge(lambda name: Figure(BUILT_IN[name].unit), thresholds)
    targets = (
        Target(
            criterion.limits[0], msg("{gate} {target}", gate=gate.title, target=criterion.target)
        )
        for gate in gates.values()
        for criterion in gate.criteria
        if criterion.rule.metric == metric and criterion.limits
    )
    return next(targets, None)
