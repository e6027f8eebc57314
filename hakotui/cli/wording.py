"""`--help` and click's own errors, in the user's language.

click looks its words up by the environment, which wrapped commands inherit, and it wraps help by
characters, not by cells. So its look-ups are replaced, and the help is laid out here.
"""

import inspect
import shutil
from collections.abc import Iterator, Sequence
from copy import copy

import click

from hakotui.base.messages import Words, msg, translated

CLICK_WORDS = frozenset(
    (
        "Missing command.",
        "Missing argument",
        "Missing option",
        "No such command {name!r}.",
        "No such option {name!r}.",
        "Did you mean {possibility}?",
        "(Did you mean one of: {possibilities}?)",
        "Got unexpected extra argument ({args})",
        "Got unexpected extra arguments ({args})",
        "Argument {name!r} takes {nargs} values.",
        "Option {name!r} does not take a value.",
        "Option {name!r} requires an argument.",
        "Option {name!r} requires {nargs} arguments.",
        "Invalid value: {message}",
        "Invalid value for {param_hint}: {message}",
        "Choose from:\n\t{choices}",
        "{value!r} is not {choice}.",
        "{value!r} is not one of {choices}.",
        "{value!r} is not a valid {number_type}.",
        "{value} is not in the range {range}.",
        "default: {default}",
        "required",
    )
)
_KEEP_LINES = "\b\n"  # click's mark for a paragraph that is not to be wrapped
_WIDEST_TERM, _WIDEST_HELP, _NARROWEST_HELP = 30, 80, 50


def word_click() -> None:
    for module in (click.core, click.exceptions, click.parser, click.types):
        vars(module).update(_=_gettext, ngettext=_ngettext)
    click.Command.get_help = _help  # type: ignore[method-assign]


def paragraphs_of(command: click.Command) -> list[str]:
    """Each is one message. Only those that are to keep their lines have line ends."""
    return [
        each.removeprefix(_KEEP_LINES) if each.startswith(_KEEP_LINES) else " ".join(each.split())
        for each in inspect.cleandoc(command.help or "").split("\n\n")
        if each
    ]


def subcommands_of(ctx: click.Context) -> dict[str, click.Command]:
    group = ctx.command
    if not isinstance(group, click.Group):
        return {}
    found = {name: group.get_command(ctx, name) for name in group.list_commands(ctx)}
    return {name: command for name, command in found.items() if command and not command.hidden}


def _gettext(text: str) -> str:
    return str(translated(text)) if text in CLICK_WORDS else text


def _ngettext(one: str, many: str, count: int) -> str:
    return _gettext(one if count == 1 else many)


def _help(self: click.Command, ctx: click.Context) -> str:
    width = max(min(shutil.get_terminal_size().columns, _WIDEST_HELP) - 2, _NARROWEST_HELP)
    call = " ".join([ctx.command_path, *self.collect_usage_pieces(ctx)])
    lines = [str(msg("Usage: {call}", call=call))]
    for paragraph in paragraphs_of(self):
        lines += ["", *(f"  {line}" for line in _wrapped(translated(paragraph), width - 2))]
    options = [record for each in self.get_params(ctx) if (record := _record(each, ctx))]
    commands = [
        (name, translated(next(iter(paragraphs_of(command)), "")))
        for name, command in subcommands_of(ctx).items()
    ]
    for heading, rows in ((msg("Options:"), options), (msg("Commands:"), commands)):
        if rows:
            lines += ["", str(heading), *_two_columns(rows, width)]
    return "\n".join(line.rstrip() for line in lines)


def _record(parameter: click.Parameter, ctx: click.Context) -> tuple[str, Words] | None:
    if not isinstance(parameter, click.Option):
        return None
    option = copy(parameter)
    option.help = str(translated(option.help or ""))
    return option.get_help_record(ctx)


def _two_columns(rows: Sequence[tuple[str, Words]], width: int) -> Iterator[str]:
    room = min(max(len(term) for term, _ in rows), _WIDEST_TERM)
    for term, meaning in rows:
        if len(term) > room:
            yield f"  {term}"
            term = ""
        for line in _wrapped(meaning, width - room - 4):
            yield f"  {term:{room}}  {line}"
            term = ""


def _wrapped(text: Words, width: int) -> list[str]:
    from hakotui.report.styled_text import wrap

    if "\n" in str(text):
        return str(text).splitlines()
    return ["".join(part for part, _ in line) for line in wrap(text, width, by_phrase=True)]
