"""The program that `hakotui record -- COMMAND` starts, and what a listener shares with it."""

import asyncio
import gc
import os
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from hakotui.base.catalogue import use_language
from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.messages import Words, msg
from hakotui.cli.on_event import event_command
from hakotui.config.loading import configured_language, load_settings
from hakotui.config.settings import Settings
from hakotui.language.terminal import one_line
from hakotui.live.recording_watch import RecordingWatch
from hakotui.live.run_events import verdict_line
from hakotui.live.tracked_run import RunView
from hakotui.recording.capture import command_line
from hakotui.recording.capture.carrier import RecordConnection
from hakotui.recording.capture.interception import Launch, RecordOptions
from hakotui.recording.capture.open_runs import Destination
from hakotui.recording.capture.routing import Server, given_server
from hakotui.recording.capture.wrapper import run_wrapped


class Verdicts:
    """Follows the recorded runs: sends their events, and says each one's verdict once."""

    def __init__(self, on_event: str | None) -> None:
        try:
            settings = load_settings()
        except InputError as error:  # a typing slip in the config must not cost an experiment
            warn(msg("{problem}; going on with the default settings", problem=error))
            settings = Settings()
        self._hook = event_command(on_event, settings, warn)
        if self._hook and self._hook.problem:
            warn(self._hook.problem)
        self._watch = RecordingWatch(settings, self._hook)
        self.add = self._watch.add

    def conclude(self, still_open: Collection[Path]) -> None:
        self._say(self._watch.conclude(still_open))

    def finish(self) -> None:
        self._say(self._watch.finish())
        if self._hook:
            self._hook.close()

    def _say(self, views: Iterable[RunView]) -> None:
        for view in views:
            verdict = verdict_line(view.assessment) if view.assessment else view.error
            warn(msg("{run}: {verdict}", run=view.run.name, verdict=verdict))


def given_servers(gm_url: str | None, llm_url: str | None) -> tuple[Server | None, Server | None]:
    return (
        given_server(gm_url, "GM", command_line.DEFAULT_GM_URL) if gm_url else None,
        given_server(llm_url, "LLM", command_line.DEFAULT_LLM_URL) if llm_url else None,
    )


def warn(message: Words) -> None:
    """Unbuffered, and silent once the terminal has gone."""
    with suppress(OSError):
        os.write(2, f"hakotui: {one_line(message)}\n".encode(errors="replace"))


def _run_job(record: RecordConnection) -> int:
    job = record.job
    gm, llm = given_servers(job.gm_url, job.llm_url)
    command = command_line.Command(job.words)
    named = command_line.option_of(job.words, "--output_dir") or job.output_dir
    results = Path(named or command.option("--output_dir") or command_line.DEFAULT_OUTPUT_DIR)
    verdicts = Verdicts(job.on_event)
    launch = Launch(command, RecordOptions(gm, llm, job.records_llm, job.rewrite_urls))
    known_url = launch.gm.url if launch.gm else None
    destination = Destination("wrap", results.absolute(), known_url, warn, verdicts.add)
    exit_code = asyncio.run(
        run_wrapped(launch, destination, record, verdicts.conclude, records_llm=job.records_llm)
    )
    verdicts.finish()
    return exit_code


def _main(descriptor: str) -> int:
    use_language(configured_language())
    gc.freeze()  # the modules, which a collection would walk through while a request waits
    try:
        return _run_job(RecordConnection(int(descriptor)))
    except EOFError:
        pass
    except InputError as error:
        warn(error.message)
    except OSError as error:
        place = error.filename or msg("the carrier")
        warn(msg("{place}: {problem}", place=place, problem=describe_os_error(error)))
    return 2


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
