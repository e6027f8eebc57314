"""Any number of runs and dialogue logs side by side, each set against the one before it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.comparison import Comparison
from hakotui.analysis.difference import Difference, corrected
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.judge_scores import Measures
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.sample_size import ToTell
from hakotui.analysis.variants import (
    Variant,
    are_identical,
    differences_between,
    to_tell,
    variants_of,
)
from hakotui.base.messages import Words, msg
from hakotui.runs.names import told_apart

_RETRIES_AND_DENIALS = ("avg_retry_steps_extra", "give_up_rate", "impossible_action_rate")


@dataclass(frozen=True)
class Member:
    """A row of the table: one condition of one run."""

    tag: Words  # `#1`: it is short, and no other row has it
    run_name: str  # no other run in the table has it
    assessment: Assessment
    variant: Variant

    @property
    def label(self) -> Words:
        name = self.variant.name if any(self.variant.conditions) else self.run_name
        return msg("{tag} {name}", tag=self.tag, name=name)


@dataclass(frozen=True, eq=False)
class Pairing:
    before: Member
    after: Member
    contrast: Contrast

    @property
    def title(self) -> Words:
        return msg("{second} against {first}", first=self.before.label, second=self.after.label)

    def to_tell(self, difference: Difference) -> ToTell | None:
        return to_tell(self.before.variant, self.after.variant, difference)


class Lineup:
    """Takes a pass over the sessions for each pairing, so on large runs it belongs in a worker."""

    def __init__(self, assessments: Sequence[Assessment], primary: str | None = None) -> None:
        """`primary` is the name of a rate or score that is tested alone."""
        self.assessments, self.primary = assessments, primary
        self.measures = Measures(each.run for each in assessments)
        self.members: list[Member] = []
        self._by_run: list[list[Member]] = []
        locations = told_apart([each.run.location for each in assessments])
        for assessment, location in zip(assessments, locations, strict=True):
            numbered = enumerate(variants_of(assessment.scopes), len(self.members) + 1)
            members = [Member(f"#{n}", location.name, assessment, each) for n, each in numbered]
            self.members += members
            self._by_run.append(members)

    @cached_property
    def shown(self) -> list[Metric]:
        """The primary, then the flags, scores, retries and denials that some member has."""
        measures = self.measures
        names = (*measures.own_rates, *measures.scores, *measures.flag_rates, *_RETRIES_AND_DENIALS)
        wanted = [self.primary] if self.primary else []
        wanted += filter(self._is_measured, names)
        return [measures[name] for name in dict.fromkeys(wanted)]

    @cached_property
    def pairings(self) -> list[Pairing]:
        """Of one run, each two of its conditions. All are corrected together."""
        if len(self.assessments) == 1:
            by_name = {member.variant.name: member for member in self.members}
            pairs = Effects(self.assessments[0].scopes, self.primary).pairs
            return [Pairing(by_name[a], by_name[b], each) for (a, b), each in pairs.items()]
        plain = [
            self._pairing(*pair)
            for earlier, later in pairwise(filter(None, self._by_run))
            for pair in _counterparts(earlier, later)
        ]
        # Pairings that come out alike, as C's and D's may, are one test.
        tests = {_results(each): each.contrast.differences for each in plain}
        judged = dict(zip(tests, corrected(list(tests.values()), self.primary), strict=True))
        return [_marked_as(each, judged[_results(each)]) for each in plain]

    def pairings_in(self, comparison: Comparison) -> list[Pairing]:
        """Those of two runs' full comparison, which corrects its differences by itself."""
        sides = comparison.before, comparison.after
        names = [each.name for each in told_apart([side.run.location for side in sides])]
        return [
            Pairing(
                Member(msg("before"), names[0], comparison.before, old),
                Member(msg("after"), names[1], comparison.after, new),
                Contrast("", differences),
            )
            for old, new, differences in comparison.paired
        ]

    def differences_shown(self, pairing: Pairing) -> list[Difference]:
        """Those judged among the table's measures, and any other that is significant."""
        judged = {each.metric: each for each in pairing.contrast.judged}
        in_table = [judged.pop(each.name) for each in self.shown if each.name in judged]
        return in_table + [each for each in judged.values() if each.significant]

    def _is_measured(self, name: str) -> bool:
        """A question with no labels yet has no value, but the table must say so."""
        rate = self.measures.rates.get(name)
        figures = (member.variant.figure(name) for member in self.members)
        return bool(rate and rate.is_corrected) or any(
            each.value is not None and not each.gm_off for each in figures
        )

    def _pairing(self, before: Member, after: Member) -> Pairing:
        old, new = before.variant, after.variant
        identical = are_identical(old, new)
        differences = differences_between(old, new, self.measures, str(after.tag), identical)
        remark = None
        if identical:
            remark = msg("every session that they share is the same, turn for turn")
        elif old.arm.blocks.keys().isdisjoint(new.arm.blocks):
            remark = msg("no scenario and seed in common")
        return Pairing(before, after, Contrast("", differences, identical, remark))


def _results(pairing: Pairing) -> Hashable:
    differences = pairing.contrast.differences.values()
    runs = pairing.before.assessment, pairing.after.assessment
    return runs, tuple((each.paired, each.p_value) for each in differences)


def _marked_as(pairing: Pairing, judged: Mapping[str, Difference]) -> Pairing:
    differences = {
        name: replace(each, significant=judged[name].significant)
        for name, each in pairing.contrast.differences.items()
    }
    return replace(pairing, contrast=replace(pairing.contrast, differences=differences))


def _counterparts(earlier: list[Member], later: list[Member]) -> list[tuple[Member, Member]]:
    """Conditions of one name; of the rest, those alone with their model; failing both, all."""
    pairs = [(a, b) for a, b in product(earlier, later) if a.variant.name == b.variant.name]
    taken = {member.tag for pair in pairs for member in pair}
    old, new = ([each for each in run if each.tag not in taken] for run in (earlier, later))
    if not any(each.assessment.has_gates for each in (*earlier, *later)):  # A to D are no versions
        pairs += _alone_with_their_model(old, new)
    return pairs or list(product(earlier, later))


def _alone_with_their_model(
    old: list[Member], new: list[Member]
) -> Iterator[tuple[Member, Member]]:
    for model in dict.fromkeys(each.variant.model for each in new):
        ones, others = ([each for each in run if each.variant.model == model] for run in (old, new))
        if len(ones) == len(others) == 1:
            yield ones[0], others[0]
