"""Finding a runner among the processes, to learn where it writes and when it has ended."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hakotui.recording.capture.command_line import DEFAULT_OUTPUT_DIR, is_launcher, option_of

# In the command's environment, by which we know a descendant that has detached itself.
MARK = {"HAKOTUI_CARRIER": secrets.token_hex(8)}


@dataclass(frozen=True)
class RunnerProcess:
    process: psutil.Process
    experiment: str
    output_dir: Path

    @property
    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False


def started_by(command_pid: int) -> list[psutil.Process]:
    """The command's descendants, and what it left in the background, in its session or not."""
    found = []
    with suppress(psutil.Error):
        if (command := psutil.Process(command_pid)).ppid() == os.getpid():  # or the id is reused
            found += command.children(recursive=True)
    began = psutil.Process().create_time()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            process = psutil.Process(pid)
            is_ours = os.getsid(pid) == command_pid or (
                process.create_time() >= began - 1 and MARK.items() <= process.environ().items()
            )
            if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return list(dict.fromkeys(found))


def runners_among(processes: Iterable[psutil.Process] | None = None) -> list[RunnerProcess]:
    """Those given an `--experiment_id`, newest first; by default, of the whole machine.

    One that only passes its options on to a child, as `uv run` does, is left out.
    """
    runners, parents = [], {os.getpid()}
    for process in psutil.process_iter() if processes is None else processes:
        with suppress(psutil.Error, OSError):
            words = process.cmdline()
            experiment = option_of(words, "--experiment_id")
            if experiment and not is_launcher(words):
                output_dir = Path(
                    process.cwd(), option_of(words, "--output_dir") or DEFAULT_OUTPUT_DIR
                )
                runners.append(
                    (process.create_time(), RunnerProcess(process, experiment, output_dir))
                )
                with suppress(psutil.Error):
                    if (parent := process.parent()) and parent.cmdline() != words:  # not a fork
                        parents.add(parent.pid)
                    else:
                        runners.pop()
    runners.sort(key=lambda pair: pair[0], reverse=True)
    return [runner for _, runner in runners if runner.process.pid not in parents]
