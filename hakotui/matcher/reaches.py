"""What a blocked target reached for, and what the world had to do with the block."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from hakotui.base.messages import msg, msg_in
from hakotui.matcher.denoted import Denoted, denoted
from hakotui.matcher.labels import Labels
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Match
from hakotui.matcher.samples import Sample
from hakotui.runs.cards import MISSING_OBJECT, WRONG_LOCATION


class Kind(StrEnum):
    MISSING = "missing"
    ALIAS = "alias"
    ELSEWHERE = "elsewhere"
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
            reaches.append(Reach(sample, kind, shown, noun.phrase, name))
    return reaches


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
    if noun.phrase != name and noun.phrase not in world.aliases:
        return Kind.ALIAS
    # A borrowed world may be a later version than the one in which the GM found nothing.
    is_refuted = world.borrowed_from and code == MISSING_OBJECT and sample.query == name
    return Kind.MISSING if is_refuted else Kind.IN_WORLD
