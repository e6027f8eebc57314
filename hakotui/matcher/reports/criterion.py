"""One of the matcher's success criteria, and whether a figure shows that it is met."""

from dataclasses import dataclass
from typing import Literal

from hakotui.metrics.figure import Figure


@dataclass(frozen=True)
class SuccessCriterion:
    """A rate that must not be above `target`."""

    name: str
    figure: Figure
    target: float
    mend: str  # what would narrow the figure's upper bound
    withheld: str | None = None  # why the runs cannot show a pass, whatever the figure
    provisional: bool = False  # a run is still going

    @property
    def status(self) -> Literal["pass", "fail", "unknown"]:
        if self.figure.value is not None and self.figure.value > self.target:
            return "fail"
        return "unknown" if self.reason else "pass"

    @property
    def reason(self) -> str | None:
        """Why it is unknown, and what would mend that; `None` for a pass or a failure."""
        if self.figure.value is None:
            return self.figure.note or "not measured"
        if self.figure.value > self.target:
            return None
        if (self.figure.upper_bound or 0) > self.target:
            return f"its upper bound misses the target; {self.mend}"
        return self.withheld

    @property
    def is_close(self) -> bool:
        """A verdict was reached, but the 95% interval reaches across the target."""
        if self.status == "unknown" or self.figure.interval is None:
            return False
        low, high = self.figure.interval
        return low <= self.target < high

    @property
    def sessions_to_settle(self) -> int | None:
        """For a close verdict on a rate over turns."""
        is_over_turns = self.name == "missing_object_rate"
        if self.is_close and is_over_turns:
            return self.figure.sessions_to_settle(self.target)
        return None

    @property
    def text(self) -> str:
        marks = {"close": self.is_close, "provisional": self.provisional and not self.reason}
        listed = ", ".join(mark for mark, applies in marks.items() if applies)
        status = f"{self.status} ({listed})" if listed else self.status
        return f"{status}, target ≤ {self.target:.0%}"
