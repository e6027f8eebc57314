"""Where the things that an action names are, for the character who acts."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from hakotui.language.spelling import as_katakana, spelling_key
from hakotui.matcher import action_words as lists
from hakotui.matcher import actions, actions_english, by_words
from hakotui.matcher.action_parts import Mention, Noun, Role, Sort
from hakotui.matcher.result import Objects
from hakotui.matcher.terms import clean, is_english
from hakotui.runs.world import World

_LONGEST_ACTION = 300  # characters
_rank = lru_cache(maxsize=8192)(by_words.rank)


class Ground(StrEnum):
    """What the world says of a thing that was handled, or on which an attempt was blocked."""

    ABSENT = "absent"
    ELSEWHERE = "elsewhere"
    NOT_HELD = "not_held"
    AT_HAND = "at_hand"
    NO_OBJECT = "no_object"
    OTHER_REASON = "other_reason"  # a denial that is not about where a thing is
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Thing:
    name: str  # as it was said
    ground: Ground
    object: str | None = None  # the world's name for it
    place: str | None = None
    role: Role = Role.OBJECT

    @property
    def is_lacking(self) -> bool:
        return self.ground in (Ground.ABSENT, Ground.ELSEWHERE)


class Surroundings:
    """A world, from where one character stands."""

    def __init__(self, world: World, speaker: str | None) -> None:
        self.world, self.room = world, world.room_of(speaker)
        self.held = world.holding(speaker or "")
        self._all = everything = Objects.of(world)
        # What the world does not place may be here.
        self.here = tuple(
            name
            for name in everything.names
            if self.room is None or self._room_of(name) in (None, self.room)
        )
        self._here = Objects(self.here, tuple(p for p in everything.aliases if p[1] in self.here))
        self._people = {spelling_key(world.name(name)) for name in world.characters}

    def named_in(self, action: str) -> list[Thing]:
        """What the action handles or goes to, in its order."""
        text = clean(action)[:_LONGEST_ACTION]
        if is_english(text):
            return self._things(text, actions_english.mentions_in(text))
        return self._things(text, actions.mentions_in(self._with_names_apart(text)))

    def meant_by(self, target: str) -> list[Thing]:
        """What a blocked target is about, which may be a whole clause."""
        text = clean(target)[-_LONGEST_ACTION:]
        whole = Noun(text, 0, text, Sort.THING, text)
        if target in self._all.names or text in self.world.rooms:
            return self._things(text, [Mention((whole,))])
        if is_english(text):
            return self._things(text, actions_english.noun_phrase(text))
        found = self._things(text, actions.noun_phrase(self._with_names_apart(text)))
        # The matcher reads a name in hiragana that the grammar takes apart.
        if not any(each.object for each in found) and (known := self._in_world(text, text, True)):
            return [known]
        return found

    def _room_of(self, name: str) -> str | None:
        place = self.world.place_of(name)
        for _ in range(4):  # a thing may be in another
            if place not in self._all.names or place in self.world.rooms:
                break
            place = self.world.place_of(place or "")
        return place and self.world.name(place)

    def _with_names_apart(self, text: str) -> str:
        """Names in hiragana are split wrongly. In katakana they stay whole, and as long."""
        for name in (*self._all.names, *self.world.characters):
            if len(name) > 2 and all("ぁ" <= char <= "ゖ" for char in name):
                text = text.replace(name, as_katakana(name))
        return text

    def _things(self, text: str, mentions: Sequence[Mention]) -> list[Thing]:
        things: list[Thing] = []
        for mention in mentions:
            has_whole = any(each.ground is Ground.AT_HAND for each in things)
            if mention.is_product and has_whole:
                continue
            if thing := self._thing(text, mention.nouns, mention.is_taken, has_whole):
                things.append(
                    Thing(thing.name, thing.ground, thing.object, thing.place, mention.role)
                )
        return things

    def _thing(
        self, text: str, nouns: Sequence[Noun], is_taken: bool = False, has_whole: bool = False
    ) -> Thing | None:
        """`has_whole`: the action has already named something at hand."""
        if not nouns:
            return None
        noun, owners = nouns[0], nouns[1:]
        said = text[noun.start : noun.start + len(noun.text)]
        if spelling_key(said) in self._people:
            return None
        if room := next((r for r in self.world.rooms if r.casefold() == said.casefold()), None):
            return Thing(said, Ground.NO_OBJECT, None, room)
        known = self._in_world(said, noun.phrase, noun.sort in (Sort.THING, Sort.FITTING))
        if known and known.ground is Ground.AT_HAND:
            return known
        owner = self._thing(text, owners) or self._first_part(said, noun)
        if noun.sort is Sort.PLACE:
            return owner
        owner = owner if owner and owner.ground is not Ground.NO_OBJECT else None
        is_of_owner = not owners or owners[0].sort is not Sort.PLACE
        if noun.sort is Sort.BODY:  # its owner may be a person whose name the world lacks
            is_thing = owner and (owner.object or owner.name in lists.CREATURES)
            return owner if is_thing else None
        if noun.sort is Sort.PART:
            return owner or known
        if noun.sort is Sort.NOTHING:
            return known
        if owner and owner.ground is Ground.AT_HAND and is_of_owner:
            if noun.sort is Sort.FITTING and not (is_taken and known):
                return owner
            if not (known or is_taken) and _may_be_part_of(owner, noun):
                return owner
        if known:
            return known
        if noun.sort is Sort.FITTING and has_whole and not (owners or is_taken):
            return None
        if said in lists.WATER and any(
            s in n.lower() for n in self.here for s in lists.WATER_SOURCES
        ):
            return None
        if is_english(said) and owner and owner.ground is Ground.AT_HAND and is_of_owner:
            return owner  # a cup of the tea
        return Thing(said, Ground.ABSENT if self._is_named_in(text) else Ground.UNKNOWN)

    def _in_world(self, said: str, phrase: str, by_any_name: bool) -> Thing | None:
        found = _rank(phrase, self._all)
        if not by_any_name:  # 手 is no 軍手
            found = [each for each in found if spelling_key(each.name) == spelling_key(said)]
        names = [each.name for each in found]
        if names and said not in names and not any(name in phrase for name in names):
            names = [*(each.name for each in _rank(phrase, self._here)), *names]
        if name := next((each for each in names if each in self.here), None):
            return Thing(said, Ground.AT_HAND, name, self.room)
        if names:
            return Thing(said, Ground.ELSEWHERE, names[0], self._room_of(names[0]))
        return None

    def _first_part(self, said: str, noun: Noun) -> Thing | None:
        """The thing that a compound begins with: テレビ画面, the fridge door."""
        start = said.rpartition(" ")[0] if is_english(said) else said.removesuffix(noun.last_word)
        is_part = noun.sort in (Sort.PART, Sort.FITTING)
        return self._in_world(start, start, True) if is_part and start not in ("", said) else None

    def _is_named_in(self, text: str) -> bool:
        """Whether the world names things in the action's language. `iron_key` may be any 鍵."""
        translated = {
            name for alias, name in self._all.aliases if is_english(alias) == is_english(text)
        }
        foreign = [
            name
            for name in self._all.names
            if is_english(name) != is_english(text) and name not in translated
        ]
        return 2 * len(foreign) <= len(self._all.names)


def _may_be_part_of(owner: Thing, noun: Noun) -> bool:
    """ギターの糸巻き is a part, but 冷蔵庫の牛乳 is only kept there."""
    holds_things = (owner.object or owner.name).endswith(lists.HOLDERS)
    return not holds_things and noun.last_word not in lists.ACCESSORIES
