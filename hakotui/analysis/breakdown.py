"""A selection of turns, counted by speaker and by turn number."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hakotui.analysis.query import Query
from hakotui.base.messages import Words, english, msg
from hakotui.runs.run import Row, Run

_NO_SPEAKER = msg("(none)")
_MOST_TURN_GROUPS = 20
_SPEAKERS_IN_SUMMARY = 3


class Share(NamedTuple):
    label: Words
    selected: int
    played: int | None  # all such turns; `None` if a log leaves some out


class Found(NamedTuple):
    """What a query selected in one run."""

    run: Run
    query: Query
    rows: Sequence[Row]
    pool: Iterable[Row] | None = None  # the turns that it chose from, if not the whole run


@dataclass(frozen=True)
class Breakdown:
    """`played` counts the turns that the query asks about, in runs without a match too."""

    total: int
    speakers: Counter[Words]
    numbers: Counter[int]
    played_speakers: Counter[Words] | None
    played_numbers: Counter[int] | None

    @classmethod
    def of(cls, selections: Iterable[Found]) -> "Breakdown":
        selected: list[Row] = []
        played: list[Row] = []
        is_whole = True
        for run, query, rows, pool in selections:
            among = {*rows, *query.among(run, run.rows if pool is None else pool)}
            selected += rows
            played += among
            conditions = {row.session.condition for row in among}
            if pool is None or not conditions.isdisjoint(run.unlisted):
                is_whole = is_whole and not query.asks_about_unlisted(run)
        totals = (_speakers(played), _numbers(played)) if is_whole else (None, None)
        return cls(len(selected), _speakers(selected), _numbers(selected), *totals)

    def by_speaker(self) -> list[Share]:
        """The most first."""
        played = self.played_speakers
        names = sorted(
            {*self.speakers, *(played or ())}, key=lambda n: (-self.speakers[n], english(n))
        )
        return [
            Share(name, self.speakers[name], played[name] if played else None) for name in names
        ]

    def by_turn(self) -> list[Share]:
        """In order. In long sessions, neighbouring numbers are taken together."""
        played = self.played_numbers
        numbers = sorted({*self.numbers, *(played or ())})
        size = max(-(-len(numbers) // _MOST_TURN_GROUPS), 1)
        shares = []
        for start in range(0, len(numbers), size):
            group = numbers[start : start + size]
            label = f"{group[0]}–{group[-1]}" if len(group) > 1 else str(group[0])
            among = sum(played[number] for number in group) if played else None
            shares.append(Share(label, sum(self.numbers[number] for number in group), among))
        return shares

    def as_json(self) -> dict[str, Any]:
        played = self.played_numbers
        return {
            "speaker": [
                {"speaker": name, "count": count, "played": among}
                for name, count, among in self.by_speaker()
            ],
            "turn_number": [
                {
                    "turn_number": n,
                    "count": self.numbers[n],
                    "played": played[n] if played else None,
                }
                for n in sorted({*self.numbers, *(played or ())})
            ],
        }


def speakers_text(rows: Iterable[Row]) -> str:
    """`やな 8 · あゆ 1`, in the user's language."""
    counts = _speakers(rows)
    named = [f"{name} {count:,}" for name, count in counts.most_common(_SPEAKERS_IN_SUMMARY)]
    return " · ".join([*named, "…"] if len(counts) > len(named) else named)


def _speakers(rows: Iterable[Row]) -> Counter[Words]:
    return Counter([row.speaker or _NO_SPEAKER for row in rows])


def _numbers(rows: Iterable[Row]) -> Counter[int]:
    return Counter([row.number for row in rows])
