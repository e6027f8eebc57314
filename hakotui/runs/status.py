"""How far a run has got and how it ended, where something watched it run."""

from dataclasses import dataclass

from hakotui.recording.ending import Ending
from hakotui.recording.runner_log import Progress


@dataclass(frozen=True)
class Fault:
    """A request to the GM that got no usable reply."""

    kind: str  # crash or schema
    description: str


@dataclass(frozen=True)
class Attribution:
    """Where the traffic left it open which session an LLM call belongs to."""

    nameless: int = 0  # sessions of A or B
    named_by_order: tuple[str, ...] = ()
    matched_by_order: int = 0  # attempts
    without_turn: int = 0  # calls


@dataclass(frozen=True)
class RunStatus:
    """The defaults are for a run that nothing watched."""

    progress: Progress | None = None
    planned_gated_turns: int | None = None  # the most that the run can still come to
    has_ended: bool = False
    ending: Ending | None = None
    sees_gm: bool = False  # its GM traffic was watched, so crashes are counted
    faults: tuple[Fault, ...] = ()
    lost_lines: int = 0  # that the watcher could not write
    loss_reason: str | None = None  # if that was a limit of its own, and not the disk
    turns_written: int | None = None  # by the count of the program that wrote the turn log
    stderr_tail: tuple[str, ...] = ()
    llm_calls: int = 0  # that were recorded, the warm-up included
    failed_llm_calls: int = 0
    llm_failure: str | None = None  # the cause of the first
    attribution: Attribution = Attribution()

    @property
    def has_failed(self) -> bool:
        return self.ending is not None and self.ending.kind != "unseen"
