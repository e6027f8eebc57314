"""The entry point: picks the command, and turns every failure into one line."""

import codecs
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

import click

from hakotui import __version__
from hakotui.base.catalogue import use_language
from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.messages import Words, msg
from hakotui.cli.lazy_group import LazyGroup
from hakotui.cli.wording import word_click
from hakotui.config.loading import configured_language
from hakotui.language.terminal import one_line

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS = {
    "monitor": "monitor",
    "demo": "monitor",
    "gate": "gate",
    "compare": "reports",
    "history": "reports",
    "search": "search",
    "rate": "rate",
    "label": "label",
    "ask": "ask",
    "replay": "replay",
    "report": "reports",
    "brief": "passing_on",
    "show": "passing_on",
    "record": "record",
    "match": "match",
    "ort": "ort",
    "keys": "monitor",
    "completion": "monitor",
}
_OWN_OPTIONS = ("-h", "--help", "--version")
# As a shell reports SIGINT and SIGPIPE.
_INTERRUPTED, _READER_GONE = 130, 141


class _Commands(LazyGroup):
    """With no command named, it is the monitor."""

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem[str]]":
        """The first word may be a command or a path."""
        from click.shell_completion import CompletionItem

        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit with 1, which means a failed gate
            return _READER_GONE

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        completing_first_word = ctx.resilient_parsing and not args
        if not completing_first_word and (not args or args[0] not in (*_COMMANDS, *_OWN_OPTIONS)):
            args = ["monitor", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    package="hakotui.cli",
    modules=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH]... | COMMAND [ARGS]...",
)
@click.version_option(__version__, message="hakotui %(version)s")
def cli() -> None:
    """Watch and judge HAKONIWA-G3 dialogue experiments.

    `hakotui [PATH]...` opens the monitor on results folders or runs (default ./results).
    `hakotui monitor --help` lists its options, such as --on-event.
    """


def main() -> NoReturn:
    gc.set_threshold(5_000, 200, 100)  # reading a run makes many objects and almost no cycles
    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A plain ASCII locale is an unset one; any other must not crash a command.
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors="replace")
    use_language(configured_language())
    code = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    # The output may be full or closed, and Python would report that again at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    """Runs one command line, without the program's name, and returns its exit code."""
    word_click()
    try:
        code = cli.main(list(arguments), prog_name="hakotui", standalone_mode=False)
        with suppress(BrokenPipeError):
            sys.stdout.flush()
    except InputError as error:
        return _fail(error.message)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        problem = error.format_message().replace("。 ", "。")  # click joins sentences with a space
        if context is None:
            return _fail(problem)
        return _fail(
            msg("{problem} See {command} --help.", problem=problem, command=context.command_path)
        )
    except click.Abort:
        return _INTERRUPTED
    except OSError as error:
        place = error.filename or msg("output")
        return _fail(msg("{place}: {problem}", place=place, problem=describe_os_error(error)))
    return code or 0


def _open_closed_streams() -> None:
    """After `>&-` Python has no stream there, and the next file opened would take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # the lowest that is free
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8"))


def _fail(message: Words) -> int:
    print(f"hakotui: {one_line(message)}", file=sys.stderr)
    return 2
