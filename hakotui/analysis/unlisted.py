"""Sharing out among sessions the quiet turns that a CSV counts but does not list."""

from bisect import bisect_right
from collections.abc import Mapping
from math import ceil

from hakotui.analysis.blocks import Block, SessionCounts, block_of
from hakotui.runs.run import Run
from hakotui.runs.sessions import Session

_MOST_SESSIONS = 100_000  # a wild total in results.json must not fill the memory


def with_unlisted_turns(run: Run, listed: Mapping[Session, SessionCounts]) -> list[SessionCounts]:
    """The sessions of each condition that has such turns, filled to as even a length as can be."""
    filled = []
    for condition, (outcome, quiet) in run.unlisted.items():
        sessions = [each for each in listed.values() if each.session.condition == condition]
        total = quiet + sum(each.turns for each in sessions)
        longest = run.info.whole_setting("max_turns") or max(
            (s.turns for s in listed.values()), default=0
        )
        fewest = min(ceil(total / (longest or total)), _MOST_SESSIONS)
        played = {block_of(each.session) for each in sessions}
        unseen = [block for block in _planned_blocks(run, listed) if block not in played]
        if len(sessions) + len(unseen) < fewest or len(unseen) > quiet:
            # Which blocks these were is not known, so they pair with no others.
            names = (f"{run.name} {condition} {n}" for n in range(len(sessions), fewest))
            sessions += [SessionCounts(Session(name, condition, None, None)) for name in names]
        else:
            sessions += [SessionCounts(_session_on(block, condition)) for block in unseen]
        for counts, extra in zip(sessions, _level(sessions, quiet), strict=True):
            filled.append(counts.with_unlisted(outcome, extra))
    return filled


def _planned_blocks(run: Run, listed: Mapping[Session, SessionCounts]) -> list[Block]:
    """The runner plays every scenario on seeds from 0. Otherwise: the blocks that were seen."""
    seen = dict.fromkeys(block_of(session) for session in listed if session.seed is not None)
    scenarios = dict.fromkeys(run.info.scenarios)
    seeds = range(
        min(run.info.whole_setting("seeds") or 0, _MOST_SESSIONS // max(len(scenarios), 1))
    )
    planned: list[Block] = [(scenario, seed) for scenario in scenarios for seed in seeds]
    return planned if seen.keys() <= set(planned) else list(seen)


def _session_on(block: Block, condition: str) -> Session:
    scenario, seed = block
    return Session(f"{condition}_{scenario}_{seed}", condition, scenario, int(seed))


def _level(sessions: list[SessionCounts], turns: int) -> list[int]:
    """How many of `turns` each session gets, when the shortest always gets the next one."""

    def needed(length: int) -> int:
        return sum(max(length - each.turns, 0) for each in sessions)

    highest = turns + max(each.turns for each in sessions)
    length = bisect_right(range(highest + 1), turns, key=needed) - 1
    extras = [max(length - each.turns, 0) for each in sessions]
    shortest = [index for index, each in enumerate(sessions) if each.turns <= length]
    for index in shortest[: turns - sum(extras)]:
        extras[index] += 1
    return extras
