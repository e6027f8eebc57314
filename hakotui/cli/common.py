"""Options and steps that several commands share."""

import codecs
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hakotui.analysis.flags import flags_for
from hakotui.analysis.flags.audit import rules_on_the_audit
from hakotui.analysis.stored_answers import StoredAnswers
from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.messages import Words, listed, msg
from hakotui.config.settings import Settings
from hakotui.language.terminal import one_line
from hakotui.runs.discovery import discover
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.formats.registry import RUN_FILES
from hakotui.runs.formats.world_files import read_scenarios
from hakotui.runs.reader import read_run
from hakotui.runs.run import Run
from hakotui.runs.world import World

if TYPE_CHECKING:
    from hakotui.report.blocks import Document

PATH = click.Path(path_type=Path, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
scenarios_option = click.option(
    "--scenarios", type=PATH, metavar="DIR", help="Scenario files, for runs that kept no world."
)
audit_option = click.option(
    "--audit",
    is_flag=True,
    help="Also check the GM against the world: let_through, false_block and not_applied.",
)


def print_json(document: Any, *, indent: bool = True) -> None:
    print_bytes(json_bytes(document, indent=indent))


def print_bytes(data: bytes) -> None:
    """For output that programs read, which is UTF-8 whatever the locale.

    A CSV's byte-order mark is for a saved file, which Excel may open. A pipe gets none.
    """
    sys.stdout.flush()
    sys.stdout.buffer.write(data if _prints_to_file() else data.removeprefix(codecs.BOM_UTF8))
    sys.stdout.buffer.flush()


def _prints_to_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:  # a stream with no descriptor
        return False


def print_document(document: "Document") -> None:
    """Wrapped for a terminal; in a pipe each sentence stays on one line."""
    from hakotui.report.plain import as_text  # the monitor starts without it

    print(as_text(document, shutil.get_terminal_size().columns if sys.stdout.isatty() else None))


def warn(message: Words) -> None:
    print(f"hakotui: {one_line(message)}", file=sys.stderr, flush=True)


def load_scenarios(given: Path | None, settings: Settings) -> dict[str, World]:
    folder = given or settings.monitor.scenarios
    return read_scenarios(Path(folder).expanduser()) if folder else {}


def find_runs(
    paths: Sequence[Path], *, dialogue_logs: bool = False
) -> tuple[list[RunLocation], list[InputError]]:
    """Every path must hold a run. Also gives the folders and files that may hide another.

    With `dialogue_logs`, those count as runs.
    """
    runs, problems = [], []
    for path in paths:
        found = discover([path], lone_files=dialogue_logs)
        if not (found.runs or found.lone_files):  # to say what is there instead
            found = discover([path])
        wanted = [*found.runs, *found.dialogue_logs] if dialogue_logs else found.runs
        if not wanted:
            causes = [*found.problems, *found.unread] or [_no_runs(path, bool(found.dialogue_logs))]
            for cause in causes[1:]:
                warn(cause.message)
            raise causes[0]
        runs += wanted
        problems += found.problems
        for cause in found.unread:
            if _may_hide_a_run(cause):
                problems.append(cause)
            else:
                warn(cause.message)
    return list(dict.fromkeys(runs)), problems


def read_runs(
    paths: Sequence[Path],
    settings: Settings,
    scenarios: Path | None,
    *,
    dialogue_logs: bool = False,
    audit: bool = False,
) -> Iterator[Run]:
    worlds = load_scenarios(scenarios, settings)
    locations, problems = find_runs(paths, dialogue_logs=dialogue_logs)
    for problem in problems:
        warn(problem.message)
    return map(run_reader(settings, worlds, audit=audit), locations)


def run_reader(
    settings: Settings, worlds: dict[str, World], *, audit: bool = False
) -> Callable[[RunLocation], Run]:
    """Reads a run with the config's flags, and with the answers that come later."""
    flags, answered = flags_for(settings), late_answers(settings, audit=audit)
    return lambda location: answered(read_run(location, settings, worlds, flags))


def late_answers(settings: Settings, *, audit: bool = False) -> Callable[[Run], Run]:
    """Joins the stored answers to a run, and its audit if `audit` or a rule asks for that."""
    answers = stored_answers(settings)
    if not (audit or rules_on_the_audit(flags_for(settings).values())):
        return answers.joined
    from hakotui.matcher.run_audit import audited

    return lambda run: answers.joined(audited(run))


def stored_answers(settings: Settings) -> StoredAnswers:
    answers = StoredAnswers(settings)
    answers.refresh()
    for problem in answers.problems:
        warn(problem.message)
    return answers


def read_one_run(
    path: Path, settings: Settings, scenarios: Path | None, *, audit: bool = False
) -> Run:
    """The one run under `path`; if it has none, the one dialogue log."""
    locations, problems = find_runs([path], dialogue_logs=True)
    for problem in problems:
        warn(problem.message)
    locations = [each for each in locations if each.has_gates] or locations
    if len(locations) > 1:
        raise InputError(
            msg(
                "holds {runs:,} runs; name one, such as {run}",
                runs=len(locations),
                run=locations[0].name,
            ),
            path,
        )
    worlds = load_scenarios(scenarios, settings)
    run = run_reader(settings, worlds, audit=audit)(locations[0])
    if error := unreadable_cause(run):
        raise error
    return run


def unreadable_cause(run: Run) -> InputError | None:
    """Why a run gave nothing at all, if damage is why."""
    if run.rows or run.info.totals:
        return None
    places = [*run.unreadable.places, *(p for file in run.files for p in file.damage.places)]
    return places[0] if places else None


def _may_hide_a_run(unread: InputError) -> bool:
    """A folder that was not searched, or a run's file; a dialogue log decides no gate."""
    path = Path(unread.path or "")
    return path.name in RUN_FILES or os.path.isdir(path)


def _no_runs(path: Path, has_dialogue_logs: bool) -> InputError:
    if has_dialogue_logs:
        problem = msg(
            "no runs here; its dialogue logs had no GM, "
            "and are for the monitor, search, rate, compare and history"
        )
    else:
        problem = msg(
            "no runs here; a run is a directory with one of {files}", files=listed(RUN_FILES)
        )
    return InputError(problem, path)
