"""How a recorded run ended, if not cleanly."""

from dataclasses import dataclass
from typing import Literal

from hakotui.base.messages import Words, msg
from hakotui.recording.events import End, Mode
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.traffic import Traffic

_CTRL_C_EXIT_CODE = 130
_SIGNAL_EXIT_CODES = {129: "SIGHUP", 137: "SIGKILL", 143: "SIGTERM"}


@dataclass(frozen=True)
class Ending:
    """With the kind `unseen` the run may be complete, but nothing shows that it is."""

    kind: Literal["failed", "interrupted", "unseen"]
    cause: Words


def ending_of(
    mode: Mode, end: End | None, runner: RunnerLog, traffic: Traffic, *, is_orphaned: bool
) -> Ending | None:
    """`None` for a run that ended cleanly or, as far as can be told, is still going."""
    if end and (end.exit_code == _CTRL_C_EXIT_CODE or (end.interrupted and not runner.completed)):
        return Ending("interrupted", msg("it was interrupted"))
    if end and (end.error or end.exit_code):
        return Ending("failed", end.error or _exit_text(end.exit_code or 0))
    if mode == "listen":
        # A listener cannot see the runner exit, but any fault kills it.
        if traffic.faults:
            return Ending("failed", msg("a request failed"))
        if traffic.runner_left:
            return Ending("failed", msg("the runner hung up in the middle of a request"))
    if end is None:
        if not is_orphaned:
            return None
        if mode == "writer":
            return Ending("unseen", msg("its program ended without closing the RunWriter"))
        return Ending("unseen", msg("the recorder was killed, or could not write the end"))
    if end.exit_code is None:
        return Ending("unseen", msg("neither the runner's exit nor its own files were seen"))
    # A pipe or a script around the runner hides its exit code.
    shortfall = _shortfall(runner, traffic)
    return Ending("unseen", shortfall) if shortfall else None


def _exit_text(code: int) -> Words:
    if signal := _SIGNAL_EXIT_CODES.get(code):
        return msg("the runner was killed by {signal} (exit {code})", signal=signal, code=code)
    return msg("the runner exited with {code}", code=code)


def _shortfall(runner: RunnerLog, traffic: Traffic) -> Words | None:
    """What shows that a run is incomplete although its command succeeded."""
    if runner.completed:
        return None
    if runner.progress and runner.progress.session < runner.progress.sessions:
        return msg("the command exited with 0, but not every session was started")
    if traffic.has_open_turn():
        return msg("the command exited with 0, but a turn was left unfinished")
    if traffic.settled_turns < (runner.most_gated_turns or 0):
        return msg("the command exited with 0, but fewer turns were played than planned")
    return None
