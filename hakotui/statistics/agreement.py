"""Agreement between two raters, beyond what chance would give."""

from collections import Counter
from collections.abc import Hashable, Sequence


def cohens_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """From each item's two labels. `None` if chance alone agrees on all, or there are no items."""
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    by_chance = sum(count * seconds[label] for label, count in firsts.items())
    possible = len(pairs) ** 2
    if by_chance == possible:
        return None
    agreed = sum(first == second for first, second in pairs)
    return (agreed * len(pairs) - by_chance) / (possible - by_chance)
