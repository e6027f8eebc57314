"""What each session counts towards each rate, summed by block with repeats counted once."""

import struct
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add, itemgetter, sub

from msgspec import Struct

from hakotui.analysis.metric_table import RATES
from hakotui.base.intervals import BlockRate, Count
from hakotui.runs.dialogue.flags import FLAGS
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session

Block = tuple[str | None, int | str]  # scenario, and the seed or else the session's id
Profile = tuple[int, ...]  # events, then turns, for each of `RATES` in order
RepeatKey = tuple[int, Profile]
NO_TURNS: Profile = (0, 0) * len(RATES)
_PACKING = struct.Struct(f"<{len(NO_TURNS)}Q")
COUNT_OF: dict[str, Callable[[Profile], Count]] = {
    name: itemgetter(2 * index, 2 * index + 1) for index, name in enumerate(RATES)
}


def block_of(session: Session) -> Block:
    """A session with no seed is a block by itself."""
    return session.scenario, session.id if session.seed is None else session.seed


def add_profiles(profiles: Sequence[Profile]) -> Profile:
    return profiles[0] if len(profiles) == 1 else tuple(map(sum, zip(*profiles, strict=True)))


@lru_cache(maxsize=16384)
def profile_of(outcome: Outcome, turns: int = 1) -> Profile:
    """What `turns` turns with this outcome count."""
    return tuple(part * turns for metric in RATES.values() for part in metric.count(outcome))


@lru_cache(maxsize=16384)
def _packed_profile(outcome: Outcome) -> int:
    """A profile as one integer with 64 bits to each count, so that one addition adds them all."""
    return int.from_bytes(_PACKING.pack(*profile_of(outcome)), "little")


@lru_cache(maxsize=4096)
def _unpacked_profile(packed: int) -> Profile:
    """Many sessions have the same counts, and then share one profile."""
    return _PACKING.unpack(packed.to_bytes(_PACKING.size, "little"))


@lru_cache(maxsize=4096)
def _weight_of_turn(number: int) -> int:
    return hash(f"turn {number}")


class SessionCounts(Struct, frozen=True, gc=False):
    session: Session
    turns: int = 0
    profile: Profile = NO_TURNS
    text: int | None = None  # a hash of every turn's number and text; none if no text was logged
    previews: bool = False  # some of that text was cut short, or left out
    preview_text: int = 0  # the same hash of only what a CSV keeps, to compare across formats
    answers: int = 0  # a hash of every turn's number and GM answer

    @property
    def repeat_key(self) -> RepeatKey | None:
        """Equal for sessions with the same text and counts. Without text nothing is a repeat."""
        return None if self.text is None else (self.text, self.profile)

    def says_the_same(self, other: "SessionCounts") -> bool:
        """In every turn, as far as both logs kept the text."""
        if self.text is None or other.text is None or self.preview_text != other.preview_text:
            return False
        return self.text == other.text or self.previews or other.previews

    def repeats(self, other: "SessionCounts") -> bool:
        """With the GM on in only one of the two, the text alone decides."""
        if not self.says_the_same(other):
            return False
        if self.session.gm_on != other.session.gm_on:
            return True
        return (self.profile, self.answers) == (other.profile, other.answers)

    def with_rows(self, rows: Sequence[Row]) -> "SessionCounts":
        """These counts and those of further rows, which may come in any order."""
        profile = _unpacked_profile(sum([_packed_profile(row.outcome) for row in rows]))
        text = preview = spoken = 0
        has_previews = self.previews
        for row in rows:
            has_previews = has_previews or row.text_hash is None
            if row.preview_hash is not None:
                # A sum of hashes of (number, text) can stay the same when turns swap their texts.
                weight = _weight_of_turn(row.number)
                text += weight * (row.text_hash or row.preview_hash)
                preview += weight * row.preview_hash
                spoken += 1
        return SessionCounts(
            self.session,
            self.turns + len(rows),
            add_profiles([self.profile, profile]) if self.turns else profile,
            (self.text or 0) + text if spoken else self.text,
            has_previews,
            self.preview_text + preview,
            self.answers + sum([_weight_of_turn(row.number) * row.answer_hash for row in rows]),
        )


def profiles_by_block(sessions: Iterable[SessionCounts]) -> dict[Block, Profile]:
    """Each block's sum, in which a session that repeats another of the block counts once."""
    distinct: dict[Block, dict[RepeatKey | Session, Profile]] = {}
    for counts in sessions:
        in_block = distinct.setdefault(block_of(counts.session), {})
        in_block[counts.repeat_key or counts.session] = counts.profile
    return {block: add_profiles(list(each.values())) for block, each in distinct.items()}


# A session that has a flag once tends to have it throughout, so these get the cautious interval.
FLAG_RATES = frozenset(f"{name}_rate" for name in FLAGS)


@dataclass(frozen=True)
class Blocks:
    profiles: Mapping[Profile, int] = field(default_factory=dict)  # how many blocks have each
    sessions: int = 0
    distinct_sessions: int = 0

    def rate(self, metric: str, ceiling: int = 1) -> BlockRate | None:
        frequencies: dict[Count, int] = {}
        counts = map(COUNT_OF[metric], self.profiles)
        for count, blocks in zip(counts, self.profiles.values(), strict=True):
            frequencies[count] = frequencies.get(count, 0) + blocks
        return BlockRate.of_frequencies(frequencies, ceiling, cautious=metric in FLAG_RATES)


class BlockCounter:
    """Keeps `Blocks` current at a cost per changed session that does not grow with the run."""

    def __init__(self, sessions: Iterable[SessionCounts] = ()) -> None:
        self._by_block: dict[Block, Profile] = {}
        self._profiles: Counter[Profile] = Counter()
        self._sessions = self._distinct = 0
        # Of sessions that repeat each other, the first block by name counts. The order in
        # which they arrived would let the screen and `gate` disagree.
        self._alike: dict[RepeatKey, list[Block]] = {}
        for counts in sessions:
            self.add(counts)

    def add(self, counts: SessionCounts) -> None:
        self._sessions += 1
        block, key = block_of(counts.session), counts.repeat_key
        alike = [] if key is None else self._alike.setdefault(key, [])
        position = bisect_right(alike, repr(block), key=repr) if alike else 0
        alike.insert(position, block)
        if position == 0:
            self._count(block, counts.profile)
            if len(alike) > 1:
                self._discount(alike[1], counts.profile)

    def remove(self, counts: SessionCounts) -> None:
        """Takes back an earlier `add` of the same counts."""
        self._sessions -= 1
        block, key = block_of(counts.session), counts.repeat_key
        alike = [block] if key is None else self._alike[key]
        position = bisect_left(alike, repr(block), key=repr)
        del alike[position]
        if position == 0:
            self._discount(block, counts.profile)
            if alike:
                self._count(alike[0], counts.profile)
        if key is not None and not alike:
            del self._alike[key]

    def snapshot(self) -> Blocks:
        return Blocks(dict(self._profiles), self._sessions, self._distinct)

    def _count(self, block: Block, profile: Profile) -> None:
        self._distinct += 1
        old = self._by_block.get(block)
        self._set(block, profile if old is None else tuple(map(add, old, profile)))

    def _discount(self, block: Block, profile: Profile) -> None:
        self._distinct -= 1
        self._set(block, tuple(map(sub, self._by_block.get(block, NO_TURNS), profile)))

    def _set(self, block: Block, profile: Profile) -> None:
        if (old := self._by_block.get(block)) is not None:
            self._profiles[old] -= 1
            if not self._profiles[old]:
                del self._profiles[old]
        self._by_block[block] = profile
        self._profiles[profile] += 1
