"""What the runner's prompt tells about the turn that it asks for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_HISTORY = "会話履歴:"
_NO_HISTORY = "(なし)"
_SCENE = "現在地:"
_GUIDANCE = "[GM Guidance]"
_LAST_LINE = re.compile(r"(.{1,100})として応答してください。?")
_HISTORY_LINE = re.compile(r"\n[^\n:]{1,40}: ")


class RunnerPrompt(NamedTuple):
    speaker: str
    scene: str  # the room and its objects; the same throughout a session without the GM
    history: str  # and whatever follows it
    is_retry: bool

    @property
    def opens_session(self) -> bool:
        return self.history.startswith(_NO_HISTORY) and not self.is_retry

    def follows(self, lines: Sequence[str]) -> bool:
        """Whether its history is these lines, with none before or after them."""
        before, found, rest = self.history.partition("\n".join(lines).rstrip())
        return bool(found) and not (before or rest[:1].strip() or _HISTORY_LINE.match(rest))


def runner_prompt(prompt: str) -> RunnerPrompt | None:
    """`None` for a prompt of another shape."""
    rest, _, last_line = prompt.rstrip().rpartition("\n")
    before, marker, history = rest.partition(_HISTORY)
    asked = _LAST_LINE.fullmatch(last_line.strip())
    if not (marker and asked):
        return None
    scene = before.rpartition(_SCENE)[2].strip()
    return RunnerPrompt(asked[1], scene, history.lstrip(), _GUIDANCE in history)
