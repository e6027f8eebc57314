"""The runner's log lines: which of them a recording keeps, and what they tell about the run.

Only known lines and a last traceback are kept: a launcher shares the runner's stderr, and may
print anything there.
"""

import os
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hakotui.recording.events import Log, redact_text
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

_NAMES = r"\[[\w', ]*\]"
_SETTING = rf"(?:profile|conditions|seeds|max_turns|max_tokens|jobs)=(?:{_NAMES}|\w+)"
# Only the part that matches is kept: what stands before or after it may be anybody's.
_KEPT_LINE = re.compile(
    "|".join(
        (
            rf"Experiment config: {_SETTING}(?:, {_SETTING})*",
            r"\bRun \d+/\d+: condition=\w+(?:, scenario=[^,=]{1,200})?(?:, seed=-?\d+)?",
            r"Early stop: give_up count reached \d+ at turn \d+",
            r"LLM generator (?:healthy|not available): \S+",
            rf"Profile: \w+, Conditions: {_NAMES}(?:, Jobs: \d+)?",
            r"Experiment complete\b\.?(?: Mode: \w+, Model: \S+,)?(?: Output: .*_\d{8}_\d{6})?",
            r"GM service not available, skipping GM-enabled conditions",
            r"GM version unavailable - results may not be reproducible",
            r"Cannot connect to GM service - is it running\?",
            r"GM /version (?:timed out|returned \d+)",
            r"Retry skipped: guidance_cards empty at turn \d+",
            r"Failed to apply world_delta at turn \d+",
            r"(?:Ollama|OpenAI)(?: API error|(?: API)? health check failed)",
        )
    )
)
_TRACEBACK_OPENING = "Traceback (most recent call last):"
_TRACEBACK_LINKS = (
    "During handling of the above exception, another exception occurred:",
    "The above exception was the direct cause of the following exception:",
)
_FRAME = re.compile(r'  File "(.+)", line \d+')
_EXCEPTION = re.compile(r"[A-Za-z_][\w.<>]*(?:: |:?$)")
_RUNNER_FILE = "gm_2x2_runner.py"
_MOST_TRACEBACK_LINES, _MOST_TRACEBACKS = 30, 8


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


def known_part(line: str) -> str | None:
    """What a recording keeps of a line of output; `None` if it is not one of the runner's."""
    found = _KEPT_LINE.search(line)
    return found[0] if found else None


def program_file(words: Sequence[str]) -> str | None:
    """How a traceback's path to the Python program in this command line ends."""
    for previous, word in zip(["", *words], words, strict=False):
        if previous == "-c":
            return "<string>"
        if previous == "-m":
            return word.replace(".", "/") + ".py"
        if word.endswith(".py"):
            return os.path.basename(word)
    return None


class Traceback:
    """One traceback and those chained to it, without source lines, which may hold a key."""

    def __init__(self) -> None:
        self.lines: deque[Log] = deque(maxlen=_MOST_TRACEBACK_LINES)
        self._files: set[str] = set()

    def add(self, event: Log, file: str | None = None) -> None:
        self.lines.append(Log(redact_text(event.line), at=event.at))
        if file:
            self._files.add(f"/{file}")

    def is_from(self, program: str | None) -> bool:
        """A launcher's own traceback names other files, and often quotes a command line."""
        endings = tuple(f"/{name}" for name in (program, _RUNNER_FILE) if name)
        return any(file.endswith(endings) for file in self._files)


class Tracebacks:
    """The last few tracebacks in a command's output, held in memory until a run ends badly."""

    def __init__(self) -> None:
        self.heard: deque[Traceback] = deque(maxlen=_MOST_TRACEBACKS)
        self._is_open = self._is_linked = False

    def hear(self, event: Log) -> bool:
        """Whether the line is part of a traceback."""
        line = event.line
        frame = _FRAME.match(line)
        if line == _TRACEBACK_OPENING:
            if not self._is_linked:
                self.heard.append(Traceback())
            self._is_open, self._is_linked = True, False
        elif line in _TRACEBACK_LINKS and self.heard:
            self._is_linked = True
        elif self._is_open and _EXCEPTION.match(line):
            self._is_open = False
        elif not (self._is_open and frame):
            return False
        self.heard[-1].add(event, frame[1] if frame else None)
        return True
