"""Student's t. SciPy would supply it, but takes longer to import than the monitor to start."""

from functools import lru_cache
from math import atan, cos, pi, sin, sqrt

Z_95 = 1.959963984540054  # the normal distribution's two-sided 95% point
_EXACT_UP_TO = 60  # degrees of freedom; beyond it the series below is good to 1e-8


@lru_cache(maxsize=256)
def t_95(degrees: int) -> float:
    """The two-sided 95% point of t with `degrees` degrees of freedom, which must be 1 or more."""
    if degrees > _EXACT_UP_TO:
        return _series_in_z(degrees)
    low, high = Z_95, 13.0
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_within(middle, degrees) < 0.95 else (low, middle)
    return high


def two_sided_p(t: float, degrees: int) -> float:
    """The chance of a t at least this far from zero."""
    return max(1 - _share_within(abs(t), degrees), 0.0)


def _share_within(t: float, degrees: int) -> float:
    """P(|T| < t), by the finite sum that whole degrees of freedom allow."""
    angle = atan(t / sqrt(degrees))
    is_odd = degrees % 2 == 1
    total, term = 0.0, cos(angle) if is_odd else 1.0
    for power in range(degrees % 2, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + sin(angle) * total) * 2 / pi if is_odd else sin(angle) * total


def _series_in_z(degrees: int) -> float:
    """The Cornish-Fisher expansion, to the fourth power of 1/degrees."""
    z = Z_95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))
