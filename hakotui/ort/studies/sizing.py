"""What a plan can show, before it is run: the interval to expect, and the size for a difference.

Each figure is a range, since nobody knows beforehand how alike a conversation's seeds will be: from
independent, to all the same. Both ends take the verdicts to be right, and the rates to lie around
50%, where they vary most.
"""

from bisect import bisect_left
from math import comb, sqrt
from statistics import NormalDist

from hakotui.base.intervals import BlockRate, two_sided_p
from hakotui.base.messages import Words, msg, plural
from hakotui.ort.studies.plan import Plan

_POWER = 0.8
_PRIMARY_LEVEL, _SHARED_LEVEL = 0.05, 0.01
_MOST_CONVERSATIONS = 1_000_000  # more than a difference of one point needs


def _design_effect(conversations: int, worth: float) -> float:
    """A study's intervals allow for one more conversation, all of the rarer answer."""
    return 1 + (worth - 1) / conversations


def expected_margin(conversations: int, worth: float) -> float:
    """Half a rate's 95% interval, if each conversation is `worth` so many independent trials."""
    effect = _design_effect(conversations, worth)
    low, high = BlockRate(conversations, round(conversations * worth), 0.5, effect).interval
    return (high - low) / 2


def conversations_needed(difference: float, worth: float, level: float) -> int:
    """For an 80% chance to find `difference`, with no help from the pairing."""
    for_power = NormalDist().inv_cdf(_POWER) * sqrt(1 - difference**2)  # rates at 50% ± half of it

    def is_enough(count: int) -> bool:
        error = sqrt(2 * 0.25 * _design_effect(count, worth) / (count * worth))
        clearance = difference / error - for_power
        return clearance > 0 and two_sided_p(clearance, min(count - 1, 1000)) < level

    return bisect_left(range(_MOST_CONVERSATIONS), True, lo=2, key=is_enough)


def what_to_expect(plan: Plan, conversations: int, points: int) -> list[Words]:
    """`conversations` are the independent ones; `points` is a difference that matters."""
    worth = len(plan.conversations) * len(plan.seeds) / conversations
    best, worst = (round(100 * expected_margin(conversations, each)) for each in (worth, 1))
    found: list[Words] = [
        plural(
            "With {count} conversation, expect a rate near 50% to be within ±{margin} points.",
            "With {count} conversations, expect a rate near 50% to be within ±{margin} points.",
            conversations,
            margin=_span(best, worst),
        )
    ]
    if conversations == 1:
        found = [msg("One conversation gives no interval that holds for others.")]

    def needed(level: float) -> str:
        return _span(*(conversations_needed(points / 100, each, level) for each in (worth, 1)))

    if contrasts := _contrast_count(plan):
        found.append(
            msg(
                "To find a difference of {points} points four times in five takes {primary} "
                "conversations as the plan's primary contrast, and {other} as any other.",
                points=points,
                primary=needed(_PRIMARY_LEVEL),
                other=needed(_SHARED_LEVEL / contrasts),
            )
        )
    if worth > 1:
        found.append(msg("The higher figures hold if a conversation's seeds all end alike."))
    return [*found, msg("Rating only a sample of the replies widens the intervals.")]


def _contrast_count(plan: Plan) -> int:
    controls = len(plan.arms) - 1 if "offtopic" in plan.arms else 0
    models = len(plan.models)
    has_motifs = any(each.motifs for each in plan.conversations)  # or no return is partial
    return (3 if has_motifs else 2) * (models * controls + len(plan.arms) * comb(models, 2))


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,}–{high:,}"
