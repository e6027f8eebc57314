"""One scope's sessions summed by block, with a session that repeats another counted once."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import add, sub

from hakotui.metrics.session_counts import (
    COUNT_OF,
    NO_TURNS,
    Block,
    Profile,
    RepeatKey,
    SessionCounts,
    block_of,
)
from hakotui.runs.dialogue.flags import FLAGS
from hakotui.statistics.rates import BlockRate, Count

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
