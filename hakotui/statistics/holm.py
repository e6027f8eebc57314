"""Holm's correction: which of many differences may be claimed, with 5% of error among them all."""

from collections import defaultdict
from collections.abc import Collection, Sequence

_MAIN_LEVEL, _OTHER_LEVEL, _PRIMARY_LEVEL = 0.04, 0.01, 0.05

Test = tuple[str, float | None]  # a rate's name, and the p-value of a difference in it


def survivors(
    tests: Sequence[Test], main: Collection[str] = (), primary: str | None = None
) -> list[bool]:
    """Whether each test survives. One with no p-value was not made, and costs the others nothing.

    The `main` rates share 4%, and the others 1%. A `primary` rate has 5% to itself.
    """
    families: defaultdict[float, list[tuple[float, int]]] = defaultdict(list)
    for index, (rate, p_value) in enumerate(tests):
        if p_value is not None:
            level = _MAIN_LEVEL if rate in main else _OTHER_LEVEL
            families[_PRIMARY_LEVEL if rate == primary else level].append((p_value, index))
    survives = [False] * len(tests)
    for level, family in families.items():
        for rank, (p_value, index) in enumerate(sorted(family)):
            if p_value >= level / (len(family) - rank):
                break
            survives[index] = True
    return survives
