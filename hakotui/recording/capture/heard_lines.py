"""What a recording keeps of a command's output: the runner's known lines, and a last traceback.

A launcher shares the runner's stderr and may print anything there, so nothing else is kept.
"""

import os
import re
from collections import deque
from collections.abc import Sequence

from hakotui.recording.events import Log
from hakotui.recording.redaction import redact_text

_NAMES = r"\[[\w', ]*\]"
_SETTING = rf"(?:profile|conditions|seeds|max_turns|max_tokens|jobs)=(?:{_NAMES}|\w+)"
# Only the part that matches is kept: what stands before or after it may be anybody's.
_KNOWN = re.compile(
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
_OPENING = "Traceback (most recent call last):"
_LINKS = (
    "During handling of the above exception, another exception occurred:",
    "The above exception was the direct cause of the following exception:",
)
_FRAME = re.compile(r'  File "(.+)", line \d+')
_EXCEPTION = re.compile(r"[A-Za-z_][\w.<>]*(?:: |:?$)")
_RUNNER_FILE = "gm_2x2_runner.py"
_MOST_LINES, _MOST_TRACEBACKS = 30, 8


def known_part(line: str) -> str | None:
    found = _KNOWN.search(line)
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
    """With those chained to it. Source lines are left out: a key may be written in one."""

    def __init__(self) -> None:
        self.lines: deque[Log] = deque(maxlen=_MOST_LINES)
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
    """The last few, in memory until a run ends badly."""

    def __init__(self) -> None:
        self.heard: deque[Traceback] = deque(maxlen=_MOST_TRACEBACKS)
        self._is_open = self._is_linked = False

    def hear(self, event: Log) -> bool:
        """Whether the line is part of a traceback."""
        line = event.line
        frame = _FRAME.match(line)
        if line == _OPENING:
            if not self._is_linked:
                self.heard.append(Traceback())
            self._is_open, self._is_linked = True, False
        elif line in _LINKS and self.heard:
            self._is_linked = True
        elif self._is_open and _EXCEPTION.match(line):
            self._is_open = False
        elif not (self._is_open and frame):
            return False
        self.heard[-1].add(event, frame[1] if frame else None)
        return True
