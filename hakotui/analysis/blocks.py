"""What each session counts towards each rate, summed by block with repeats counted once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hakotui.analysis.metric_kinds import Counted
from hakotui.analysis.metric_table import BUILT_IN
from hakotui.base.intervals import BlockRate, Count
from hakotui.runs.flags import rate_name
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session

Block = tuple[str | None, int | str]  # scenario, and the seed or else the session's id
# Events, then turns, for each built-in rate. Flags are no part of it, so that a new flag or a
# late answer cannot change which sessions repeat each other, and with that a verdict.
Profile = tuple[int, ...]
_NO_TURNS: Profile = (0, 0) * len(BUILT_IN.rates)
_PLACES = {name: 2 * index for index, name in enumerate(BUILT_IN.rates)}


def block_of(session: Session) -> Block:
    """A session with no seed is a block by itself."""
    return session.scenario, session.id if session.seed is None else session.seed


class SessionCounts(Struct, frozen=True, gc=False):
    session: Session
    turns: int = 0
    profile: Profile = _NO_TURNS
    flags: Mapping[str, Count] = {}  # by the name of each flag's rate
    text: int | None = None  # a hash of every turn's number and text; none if no text was logged
    previews: bool = False  # some of that text was cut short, or left out
    preview_text: int = 0  # the same hash of only what a CSV keeps, to compare across formats
    answers: int = 0  # a hash of every turn's number and GM answer

    def count(self, rate: str) -> Count:
        """Events, and the turns that measured the rate."""
        place = _PLACES.get(rate)
        if place is None:
            return self.flags.get(rate, (0, 0))
        return self.profile[place], self.profile[place + 1]

    @property
    def repeat_key(self) -> int | None:
        """Equal for sessions with the same text and counts. Without text nothing is a repeat."""
        return None if self.text is None else hash((self.text, self.profile))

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
        text = preview = spoken = answers = 0
        has_previews = self.previews
        for row in rows:
            # A sum of hashes of (number, text) can stay the same when turns swap their texts.
            weight = _weight_of_turn(row.number)
            answers += weight * row.answer_hash
            has_previews = has_previews or row.text_hash is None
            if row.preview_hash is not None:
                text += weight * (row.text_hash or row.preview_hash)
                preview += weight * row.preview_hash
                spoken += 1
        profile, flags = _counts_of([row.outcome for row in rows])
        if self.turns:
            profile, flags = _sum_profiles([self.profile, profile]), _sum_flags([self.flags, flags])
        return SessionCounts(
            self.session,
            self.turns + len(rows),
            profile,
            flags,
            (self.text or 0) + text if spoken else self.text,
            has_previews,
            self.preview_text + preview,
            self.answers + answers,
        )

    def with_unlisted(self, outcome: Outcome, turns: int) -> "SessionCounts":
        """With further turns of which only the outcome is known."""
        profile = _sum_profiles([self.profile, _counts_of_alike(outcome, turns)[0]])
        return replace(self, turns=self.turns + turns, profile=profile, previews=True)

    def with_total(self, rate: str, events: int) -> "SessionCounts":
        """With a built-in rate's events known only for all its turns together."""
        place = _PLACES[rate]
        profile = (*self.profile[:place], events, self.turns, *self.profile[place + 2 :])
        return replace(self, profile=profile)

    def with_answers_of(self, outcomes: Iterable[Outcome]) -> "SessionCounts":
        """With its flags counted anew, from the outcomes of all its turns."""
        return replace(self, flags=_counts_of(outcomes)[1])


def total_of(sessions: Iterable[SessionCounts], rate: str) -> Count:
    events = turns = 0
    for counts in sessions:
        more_events, more_turns = counts.count(rate)
        events += more_events
        turns += more_turns
    return events, turns


class Blocks:
    """Some sessions, grouped by block for intervals."""

    def __init__(self, sessions: Sequence[SessionCounts] = ()) -> None:
        # Of sessions that repeat each other, the first block by name counts. The order in
        # which they arrived would let the screen and `gate` disagree.
        distinct: dict[Hashable, SessionCounts] = {}
        for counts in sessions:
            key = counts.repeat_key or counts.session
            first = distinct.setdefault(key, counts)
            if first is not counts and _place_by_name(counts) < _place_by_name(first):
                distinct[key] = counts
        self.sessions, self.distinct_sessions = len(sessions), len(distinct)
        sums: dict[Block, SessionCounts] = {}
        for counts in distinct.values():
            block = block_of(counts.session)
            sums[block] = _together(sums[block], counts) if block in sums else counts
        self._sums = list(sums.values())
        self._profiles = Counter(block.profile for block in self._sums)  # few are distinct

    def rate(self, rate: Counted, ceiling: int = 1) -> BlockRate | None:
        counts: Counter[Count] = Counter()
        if (place := _PLACES.get(rate.name)) is None:
            counts.update(block.count(rate.name) for block in self._sums)
        else:
            for profile, blocks in self._profiles.items():
                counts[profile[place], profile[place + 1]] += blocks
        return BlockRate.of_frequencies(counts, ceiling, cautious=rate.is_cautious)


class PairCounts(NamedTuple):
    """Two conditions' sessions on the same scenario and seed."""

    shared: int = 0
    identical: int = 0
    previews: int = 0  # identical only as far as the logs kept the text


class SessionsView:
    """A run's sessions at one moment."""

    def __init__(self, by_session: Mapping[Session, SessionCounts]) -> None:
        self.by_session = by_session
        self._blocks: dict[Hashable, Blocks] = {}

    def of_conditions(self, conditions: Collection[str | None]) -> list[SessionCounts]:
        return [each for each in self.by_session.values() if each.session.condition in conditions]

    def blocks(
        self, conditions: Collection[str | None], scenarios: Collection[str | None] = ()
    ) -> Blocks:
        """Without `scenarios`, of all of them."""
        key = frozenset(conditions), frozenset(scenarios)
        if key not in self._blocks:
            sessions = self.of_conditions(key[0])
            if scenarios:
                sessions = [each for each in sessions if each.session.scenario in scenarios]
            self._blocks[key] = Blocks(sessions)
        return self._blocks[key]

    @cached_property
    def condition_pairs(self) -> dict[tuple[str, str], PairCounts]:
        """In alphabetical order, within each pair too."""
        if len({session.condition for session in self.by_session}) < 2:
            return {}
        blocks: defaultdict[Block, list[SessionCounts]] = defaultdict(list)
        for counts in self.by_session.values():
            blocks[block_of(counts.session)].append(counts)
        pairs: dict[tuple[str, str], PairCounts] = {}
        for sessions in blocks.values():
            for one, other in combinations(sessions, 2):
                a, b = one.session.condition, other.session.condition
                if a is None or b is None or a == b:
                    continue
                pair = min(a, b), max(a, b)
                shared, identical, previews = pairs.get(pair) or PairCounts()
                if one.repeats(other):
                    identical += 1
                    previews += one.previews or other.previews
                pairs[pair] = PairCounts(shared + 1, identical, previews)
        return dict(sorted(pairs.items()))


def _together(one: SessionCounts, other: SessionCounts) -> SessionCounts:
    profile, flags = (
        _sum_profiles([one.profile, other.profile]),
        _sum_flags([one.flags, other.flags]),
    )
    return SessionCounts(one.session, one.turns + other.turns, profile, flags)


def _place_by_name(counts: SessionCounts) -> tuple[str, str]:
    return repr(block_of(counts.session)), counts.session.id


@lru_cache(maxsize=4096)
def _weight_of_turn(number: int) -> int:
    return hash(f"turn {number}")


def _counts_of(outcomes: Iterable[Outcome]) -> tuple[Profile, Mapping[str, Count]]:
    return _counts_of_frequencies(frozenset(Counter(outcomes).items()))


@lru_cache(maxsize=4096)
def _counts_of_frequencies(
    alike: frozenset[tuple[Outcome, int]],
) -> tuple[Profile, Mapping[str, Count]]:
    """Many sessions have each outcome equally often, and then share the result."""
    profiles, flags = zip(*[_counts_of_alike(*each) for each in alike], strict=True)
    return _sum_profiles(profiles), _sum_flags(flags)


@lru_cache(maxsize=16384)
def _counts_of_alike(outcome: Outcome, turns: int) -> tuple[Profile, Mapping[str, Count]]:
    rates = BUILT_IN.rates.values()
    answered = ((name, answer) for name, answer in outcome.answers if isinstance(answer, bool))
    return (
        tuple(part * turns for rate in rates for part in rate.count(outcome)),
        {rate_name(name): (answer * turns, turns) for name, answer in answered},
    )


def _sum_profiles(profiles: Sequence[Profile]) -> Profile:
    return tuple(map(sum, zip(*profiles, strict=True)))


def _sum_flags(parts: Iterable[Mapping[str, Count]]) -> dict[str, Count]:
    total: dict[str, Count] = {}
    for part in parts:
        for name, (events, turns) in part.items():
            so_far = total.get(name, (0, 0))
            total[name] = so_far[0] + events, so_far[1] + turns
    return total
