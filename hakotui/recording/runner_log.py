"""What the runner's own log lines tell: its plan, how far it is, and how it ended."""

import re
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hakotui.recording.runner import GM_OFF_CONDITIONS

PLAN_MARK, COMPLETE_MARK = "Experiment config:", "Experiment complete"
OVERLAP_LINE = "hakotui: runs overlap, so no more of their log lines are kept"  # the recorder's own
_CONFIG = re.compile(r"(\w+)=(\[[^\]]*\]|[^,]*)")
_SESSION_START = re.compile(r"\bRun (\d{1,9})/(\d{1,9}): condition=(\w+)")
_SESSION_NAME = re.compile(r"condition=(\w+), scenario=(.{1,200}?), seed=(-?\d{1,18})")
_EARLY_STOP = re.compile(r"Early stop: .* at turn (\d{1,9})")
_MODEL = re.compile(r"LLM generator healthy: (\S+)")
_READY = re.compile(r"Profile: \w+, Conditions: ")
_TIMEOUT = re.compile(r"(?:Read|Connect|Write)Timeout\b|TimeoutError|socket\.timeout")
_TAIL_LINES = 30


def starts_session(line: str) -> bool:
    return _SESSION_START.search(line) is not None


def is_progress(line: str) -> bool:
    """Whether it is one of the runner's lines that tell its plan or how far it is."""
    patterns = (_SESSION_START, _EARLY_STOP, _MODEL, _READY)
    return PLAN_MARK in line or COMPLETE_MARK in line or any(p.search(line) for p in patterns)


class StartedSession(NamedTuple):
    condition: str
    scenario: str | None
    seed: int


@dataclass(frozen=True)
class Progress:
    session: int  # the latest to start, from 1
    sessions: int
    condition: str
    ends_at: float | None  # an estimate, in seconds since the epoch

    @property
    def gm_off(self) -> bool:
        return self.condition in GM_OFF_CONDITIONS


@dataclass
class RunnerLog:
    settings: dict[str, str] = field(default_factory=dict)
    conditions: tuple[str, ...] = ()
    progress: Progress | None = None
    tail: deque[str] = field(default_factory=lambda: deque(maxlen=_TAIL_LINES))
    timed_out_at: float | None = None
    completed: bool = False
    _is_cut_off: bool = False
    _seeds: set[int] = field(default_factory=set)
    _first_start: float | None = None
    _turns_cut: int = 0  # by sessions that ended early

    def read(self, line: str, at: float) -> StartedSession | None:
        """Take a line. Returns the session that it starts, if any."""
        self.tail.append(line)
        if config := line.partition(PLAN_MARK)[2]:
            values = {key: value.strip() for key, value in _CONFIG.findall(config)}
            self.conditions = tuple(re.findall(r"\w+", values.pop("conditions", "")))
            self.settings = self.settings | values
        elif start := _SESSION_START.search(line):
            self._start_session(int(start[1]), int(start[2]), start[3], at)
            if named := _SESSION_NAME.search(line):
                self._seeds.add(int(named[3]))
                return StartedSession(named[1], named[2], int(named[3]))
        elif stop := _EARLY_STOP.search(line):
            self._turns_cut += max(self._number("max_turns") - int(stop[1]) - 1, 0)
        elif model := _MODEL.search(line):
            self.settings = self.settings | {"model": model[1]}
        elif _READY.search(line):  # with a real model, its health line comes before this
            self.settings = self.settings | {"mode": "real" if "model" in self.settings else "sim"}
        elif COMPLETE_MARK in line:
            self.completed = True
        elif line == OVERLAP_LINE:
            self._is_cut_off, self.progress = True, None
        elif _TIMEOUT.search(line):
            self.timed_out_at = at
        return None

    @property
    def is_heard(self) -> bool:
        """Whether the runner's lines reach the recorder."""
        return bool(self.conditions or self.progress) and not self._is_cut_off

    @property
    def max_turns(self) -> int:
        """Of one session; 0 if unknown."""
        return self._number("max_turns")

    def has_started(self, seed: int) -> bool:
        return seed in self._seeds

    @property
    def most_gated_turns(self) -> int | None:
        """The most GM-on turns that the run can still come to."""
        gated = [name for name in self.conditions if name not in GM_OFF_CONDITIONS]
        if not (self.progress and gated and self._number("max_turns")):
            return None
        sessions = -(-self.progress.sessions * len(gated) // len(self.conditions))
        return sessions * self._number("max_turns") - self._turns_cut

    def _number(self, setting: str) -> int:
        text = self.settings.get(setting, "")
        return int(text) if text.isdecimal() and len(text) < 10 else 0

    def _start_session(self, number: int, of: int, condition: str, at: float) -> None:
        if self._first_start is None:
            self._first_start = at
        if self.progress and number < self.progress.session:  # parallel jobs log out of order
            return
        self.progress = Progress(number, max(of, number, 1), condition, None)
        finished = number - max(self._number("jobs"), 1)
        if finished > 0:
            each = (at - self._first_start) / finished
            self.progress = replace(self.progress, ends_at=at + each * (of - finished))
