"""How a recorded run ended, if not cleanly."""

from dataclasses import dataclass
from typing import Literal

from hakotui.recording.events import End, Mode
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Traffic

_CTRL_C_EXIT_CODE = 130
_SIGNAL_EXIT_CODES = {129: "SIGHUP", 137: "SIGKILL", 143: "SIGTERM"}


@dataclass(frozen=True)
class Ending:
    """`unseen` may be a whole run: nothing shows whether it is."""

    kind: Literal["failed", "interrupted", "unseen"]
    cause: str


def ending_of(
    mode: Mode, end: End | None, runner: RunnerLog, traffic: Traffic, *, is_orphaned: bool
) -> Ending | None:
    """`None` for a run that ended cleanly or, as far as can be told, is still going."""
    if end and (end.exit_code == _CTRL_C_EXIT_CODE or (end.interrupted and not runner.completed)):
        return Ending("interrupted", "it was interrupted")
    if end and (end.error or end.exit_code):
        return Ending("failed", end.error or _exit_text(end.exit_code or 0))
    if mode == "listen":
        # A listener cannot see the runner exit, but any fault kills it.
        if traffic.faults:
            return Ending("failed", "a request failed")
        if traffic.runner_left:
            return Ending("failed", "the runner hung up in the middle of a request")
    if end is None:
        if not is_orphaned:
            return None
        if mode == "writer":
            return Ending("unseen", "its program ended without closing the RunWriter")
        return Ending("unseen", "the recorder was killed, or could not write the end")
    if end.exit_code is None:
        return Ending("unseen", "neither the runner's exit nor its own files were seen")
    if shortfall := _shortfall(runner, traffic):
        # A pipe or a script around the runner hides its exit code.
        return Ending("unseen", f"the command exited with 0, but {shortfall}")
    return None


def _exit_text(code: int) -> str:
    if code in _SIGNAL_EXIT_CODES:
        return f"the runner was killed by {_SIGNAL_EXIT_CODES[code]} (exit {code})"
    return f"the runner exited with {code}"


def _shortfall(runner: RunnerLog, traffic: Traffic) -> str | None:
    if runner.completed:
        return None
    if runner.progress and runner.progress.session < runner.progress.sessions:
        return "not every session was started"
    if traffic.has_open_turn():
        return "a turn was left unfinished"
    if traffic.settled_turns < (runner.most_gated_turns or 0):
        return "fewer turns were played than planned"
    return None
