"""What a blocked target reached for, and what the world had to do with the block."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from hakotui.base.messages import msg, msg_in
from hakotui.matcher.denoted import Denoted, denoted
from hakotui.matcher.intended import is_noted_absent, is_noted_elsewhere
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Match
from hakotui.matcher.samples import Sample
from hakotui.runs.cards import MISSING_OBJECT, WRONG_LOCATION
from hakotui.runs.world import Layout


class Kind(StrEnum):
    MISSING = "missing"
    ALIAS = "alias"
    ELSEWHERE = "elsewhere"
    INTENDED = "intended"  # it would be a gap, but the scenario is meant to block it
    # Editing the scenario would not mend the rest.
    NO_OBJECT = "no_object"
    IN_WORLD = "in_world"
    OTHER_REASON = "other_reason"
    NO_WORLD = "no_world"

    @property
    def is_gap(self) -> bool:
        return self in (Kind.MISSING, Kind.ALIAS, Kind.ELSEWHERE)


KIND_TITLES = {
    Kind.MISSING: msg_in("kind of gap", "missing"),
    Kind.ALIAS: msg("needs an alias"),
    Kind.ELSEWHERE: msg("another room"),
    Kind.INTENDED: msg("intended"),
    Kind.NO_OBJECT: msg("no object"),
    Kind.IN_WORLD: msg("in the world"),
    Kind.OTHER_REASON: msg("other reason"),
    Kind.NO_WORLD: msg("no world"),
}


@dataclass(frozen=True, eq=False)
class Reach:
    sample: Sample
    kind: Kind
    name: str  # the noun; for no object, the whole target
    phrase: str  # the noun with what describes it
    object: str | None = None  # of the world, if it denotes one
    intended_by: Literal["notes", "mark"] | None = None
    may_be_intended: bool = (
        False  # its scenario is a trap of this kind, whose notes are not at hand
    )

    @property
    def scenario(self) -> str | None:
        return self.sample.row.session.scenario if self.sample.row else None


def reaches_of(samples: Iterable[Sample], matcher: Matcher, labels: Labels) -> list[Reach]:
    """One for each noun of each target. Every match is audited, and no world is changed."""
    nouns = [(sample, denoted(sample.query)) for sample in samples]
    matches = matcher.match_once(
        _operation(matcher, phrase, sample)
        for sample, found in nouns
        if sample.objects
        for phrase in (sample.query, *(each.phrase for each in found))
    )

    def best(phrase: str, sample: Sample) -> str | None:
        match: Match | None = (
            matches[_operation(matcher, phrase, sample)] if sample.objects else None
        )
        return match.best if match else None

    reaches = []
    for sample, found in nouns:
        whole = best(sample.query, sample)
        if whole and not found:  # a world may hold what is elsewhere no object, such as 時間
            found = (Denoted(whole, sample.query),)
        if not found:
            reaches.append(Reach(sample, Kind.NO_OBJECT, sample.query, sample.query))
        for noun in found:
            # The whole target is about its last noun.
            name = best(noun.phrase, sample)
            if noun is found[-1]:
                name = _as_labelled(whole or name, sample, labels)
            kind = _kind_of(sample, noun, name)
            shown = name if name and kind is not Kind.ALIAS else noun.noun
            reach = Reach(sample, kind, shown, noun.phrase, name)
            reaches.append(_with_intent(reach, labels) if kind.is_gap else reach)
    return reaches


def _with_intent(reach: Reach, labels: Labels) -> Reach:
    """The user's mark decides, either way; then the scenario's notes."""
    world, mark = reach.sample.world, labels.intended.get(reach.scenario, reach.name)
    if mark:
        return replace(reach, kind=Kind.INTENDED, intended_by="mark")
    if mark is False or world is None:
        return reach
    is_elsewhere = reach.kind is Kind.ELSEWHERE
    if is_noted_absent(world, reach.name, reach.phrase) or (
        is_elsewhere and is_noted_elsewhere(world, reach.name)
    ):
        return replace(reach, kind=Kind.INTENDED, intended_by="notes")
    source, code = world.source, WRONG_LOCATION if is_elsewhere else MISSING_OBJECT
    is_trap = any(code in text.upper() for text in (*source.notes, *source.tags))
    return replace(reach, may_be_intended=is_trap and not source.has_file)


def _operation(matcher: Matcher, phrase: str, sample: Sample) -> Operation:
    assert sample.objects is not None
    return Operation(phrase, sample.objects, "default", matcher.settings.matcher.threshold)


def _as_labelled(suggestion: str | None, sample: Sample, labels: Labels) -> str | None:
    label = labels.get(sample.query, sample.objects) if sample.objects else None
    if label is None:
        return suggestion
    return label.expected or (
        None if label.is_absent or suggestion in label.rejected else suggestion
    )


def _kind_of(sample: Sample, noun: Denoted, name: str | None) -> Kind:
    world, code = sample.world, (sample.code or "").strip().upper()
    if code not in ("", MISSING_OBJECT, WRONG_LOCATION):
        return Kind.OTHER_REASON
    if world is None:
        by_the_gm = {MISSING_OBJECT: Kind.MISSING, WRONG_LOCATION: Kind.ELSEWHERE}
        return by_the_gm.get(code, Kind.MISSING if sample.is_invented else Kind.NO_WORLD)
    if name is None:
        if noun.noun in (*world.rooms, *world.characters):
            return Kind.IN_WORLD
        return Kind.ELSEWHERE if code == WRONG_LOCATION else Kind.MISSING
    if noun.is_destination:
        return Kind.IN_WORLD
    place = sample.whereabouts(name)
    if code == WRONG_LOCATION or (place and place.kind == "elsewhere"):
        return Kind.ELSEWHERE
    # A JSON scenario's aliases help the matcher, but the GM is not sent them.
    is_known_alias = world.source.layout is Layout.YAML and noun.phrase in world.aliases
    if noun.phrase != name and not is_known_alias:
        return Kind.ALIAS
    # A borrowed world may be a later version than the one in which the GM found nothing.
    is_refuted = world.borrowed_from and code == MISSING_OBJECT and sample.query == name
    return Kind.MISSING if is_refuted else Kind.IN_WORLD
