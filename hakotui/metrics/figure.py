"""One measured value, with what is needed to judge it."""

from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

Unit = Literal["rate", "count", "mean", "ms"]
UNKNOWN = "–"
_INSTEAD_OF_ZERO = {"0.0%": "<0.1%", "0.0 ms": "<0.1 ms", "0.000": "<0.001"}
_Z = 1.959963984540054


@dataclass(frozen=True)
class Figure:
    unit: Unit
    value: float | None = None
    numerator: int | None = None
    denominator: int | None = None
    interval: tuple[float, float] | None = None  # 95%
    basis: Literal["inferred", "reported", "GM off"] | None = None  # if not measured from turns
    note: str | None = None  # why it is unknown, or what qualifies it
    upper_bound: float | None = None
    unlogged: int = 0  # turns left out because they lack a field that others have

    @property
    def text(self) -> str:
        return format_value(self.value, self.unit)

    @property
    def counts(self) -> str:
        has_counts = self.value is not None and self.unit in ("rate", "mean")
        return f"{self.numerator}/{self.denominator}" if has_counts else ""

    @property
    def interval_text(self) -> str:
        if self.interval is None:
            return ""
        low, high = (format_value(end, self.unit) for end in self.interval)
        return f"{low.removesuffix('%')}–{high}"

    @property
    def summary(self) -> str:
        """`6.3% (9/144)`, `0 (inferred)` or `–`."""
        detail = ", ".join(filter(None, (self.counts, self.basis)))
        return f"{self.text} ({detail})" if detail else self.text

    def as_json(self) -> dict[str, Any]:
        optional = {
            "numerator": self.numerator,
            "denominator": self.denominator,
            "interval": self.interval,
            "basis": self.basis,
            "reason" if self.value is None else "note": self.note,
            "upper_bound": self.upper_bound,
        }
        return {"value": self.value} | {k: v for k, v in optional.items() if v is not None}


def format_value(value: float | None, unit: Unit) -> str:
    if value is None:
        return UNKNOWN
    text = _rounded(value, unit)
    return _INSTEAD_OF_ZERO.get(text, text) if value else text


def _rounded(value: float, unit: Unit) -> str:
    if unit == "rate":
        # Half up, as people round by hand: 9/144 is 6.3%.
        return f"{value * 100 + 1e-9:.1f}%"
    if unit == "ms":
        return f"{value:,.0f} ms" if value >= 10 else f"{value:.1f} ms"
    return f"{value:.3f}" if unit == "mean" else f"{value:,.0f}"


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    share = successes / trials
    centre = share + _Z**2 / (2 * trials)
    spread = _Z * sqrt(share * (1 - share) / trials + _Z**2 / (4 * trials**2))
    scale = 1 + _Z**2 / trials
    low, high = (centre - spread) / scale, (centre + spread) / scale
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def rate(numerator: int, denominator: int) -> Figure:
    interval = wilson_interval(numerator, denominator)
    return Figure("rate", numerator / denominator, numerator, denominator, interval)
