"""`make catalogue`: brings the Japanese .po in line with the code, and compiles it."""

import ast
import io
import pkgutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from string import Formatter

import click
from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

import hakotui.tui
from hakotui.base.catalogue import JAPANESE_CATALOGUE as MO
from hakotui.cli.main import cli
from hakotui.cli.wording import CLICK_WORDS, paragraphs_of, subcommands_of
from hakotui.config.validation import described_keys
from hakotui.tui.palette import TEXTUAL_WORDS

PO = MO.with_suffix(".po")
_PACKAGE = Path(hakotui.__file__).parent
_LITERALS = {"msg": 1, "plural": 2, "msg_in": 2}  # how many each function starts with
_NO_DATE = datetime(2000, 1, 1, tzinfo=UTC)  # the same code always gives the same files


@dataclass(frozen=True)
class Found:
    file: str
    text: str
    many: str | None = None
    context: str | None = None


def in_source(source: str, file: str) -> Iterator[Found]:
    """From the syntax tree: Babel's own extractor misses calls inside an f-string."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        if name not in _LITERALS:
            continue
        given = call.args[: _LITERALS[name]]
        texts = [each.value for each in given if isinstance(each, ast.Constant)]
        if len(texts) < _LITERALS[name]:
            raise ValueError(f"{file}:{call.lineno}: {name}() needs literal text")
        if name == "msg_in":
            yield Found(file, texts[1], context=texts[0])
        else:
            yield Found(file, *texts)


def _in_keys() -> Iterator[Found]:
    for module in pkgutil.walk_packages(hakotui.tui.__path__, "hakotui.tui."):
        for member in vars(import_module(module.name)).values():
            if isinstance(member, type) and member.__module__ == module.name:
                for binding in vars(member).get("BINDINGS", ()):
                    yield Found(_file_of(module.name), binding.description)
                    yield Found(_file_of(module.name), binding.tooltip)


def _in_help(command: click.Command, parent: click.Context | None = None) -> Iterator[Found]:
    # As in a real call, since a command keeps the help option that its first context gave it.
    ctx = click.Context(command, parent, **command.context_settings)
    file = _file_of(command.callback.__module__)
    options = [each for each in command.get_params(ctx) if isinstance(each, click.Option)]
    for text in (*paragraphs_of(command), *(each.help for each in options if not each.hidden)):
        yield Found(file, text)
    for subcommand in subcommands_of(ctx).values():
        yield from _in_help(subcommand, ctx)


def _in_config() -> Iterator[Found]:
    """A key's description shows when its value is out of range."""
    for about in described_keys().values():
        if {"ge", "le"} <= about.keys():
            yield Found("hakotui/config/settings.py", about["description"])


def _file_of(module: str) -> str:
    return Path(sys.modules[module].__file__).relative_to(_PACKAGE.parent).as_posix()


def every_message() -> list[Found]:
    found = []
    for path in _PACKAGE.rglob("*.py"):
        found += in_source(path.read_text("utf-8"), path.relative_to(_PACKAGE.parent).as_posix())
    found += [*_in_keys(), *_in_help(cli), *_in_config()]
    found += [Found("hakotui/cli/wording.py", text) for text in sorted(CLICK_WORDS)]
    found += [Found("hakotui/tui/palette.py", text) for text in TEXTUAL_WORDS]
    return sorted((each for each in found if each.text), key=lambda each: each.file)


def forms_of(message: Message) -> tuple[str, ...]:
    return tuple(message.id) if message.pluralizable else (message.id,)


def translation_of(message: Message) -> str:
    """Japanese has one form for any count."""
    text = message.string[0] if isinstance(message.string, list | tuple) else message.string
    return "" if message.fuzzy else text or ""


def entries(catalogue: Catalog) -> list[Message]:
    return [message for message in catalogue if message.id]


def _empty() -> Catalog:
    return Catalog(
        locale="ja",
        project="hakotui",
        version="1",
        header_comment="# hakotui in Japanese, translated by a model. See docs/language.md.",
        msgid_bugs_address="none",
        last_translator="a model",
        language_team="none",
        creation_date=_NO_DATE,
        revision_date=_NO_DATE,
        fuzzy=False,
    )


def stored() -> Catalog:
    with PO.open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(old: Catalog, found: list[Found]) -> Catalog:
    """Exactly the messages that were found, with the translations that `old` has for them."""
    catalogue = _empty()
    for each in found:
        forms = (each.text, each.many) if each.many else each.text
        catalogue.add(forms, locations=[(each.file, None)], context=each.context)
    for message in entries(catalogue):
        before = old.get(message.id, message.context)
        text = translation_of(before) if before else ""
        message.string = (text,) if message.pluralizable else text
        message.user_comments = before.user_comments if before else []
        message.flags.clear()  # Babel takes "95% interval" for a printf format
    return catalogue


def _arguments(template: str) -> set[str]:
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(template)
        if name is not None
    }


def fault_in(message: Message) -> str | None:
    """What would make the translation fail, or lose or reformat a value."""
    if not (text := translation_of(message)):
        return None
    wanted = _arguments(forms_of(message)[-1])
    try:
        given = _arguments(text)
    except ValueError as error:
        return f"{text!r}: {error}"
    return None if given == wanted else f"{text!r} has {sorted(given)}, not {sorted(wanted)}"


def clashes(found: list[Found]) -> list[str]:
    """Messages that share one translation though they take different arguments."""
    first: dict[tuple[str | None, str], Found] = {}
    faults = []
    for each in found:
        other = first.setdefault((each.context, each.text), each)
        if _names(other) != _names(each):
            faults.append(f"{each.text!r} takes other arguments in {other.file} and {each.file}")
    return faults


def _names(found: Found) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(found.many or found.text) if name}


def as_po(catalogue: Catalog) -> bytes:
    file = io.BytesIO()
    write_po(file, catalogue, width=0, include_lineno=False)
    return file.getvalue().rstrip() + b"\n"


def as_mo(catalogue: Catalog) -> bytes:
    """Without the untranslated plurals, which Babel would fill with the English singular."""
    compiled, file = _empty(), io.BytesIO()
    for message in filter(translation_of, entries(catalogue)):
        compiled.add(message.id, message.string, context=message.context)
    write_mo(file, compiled)
    return file.getvalue()


def main() -> int:
    found = every_message()
    catalogue = updated(stored(), found)
    messages = entries(catalogue)
    if faults := [*clashes(found), *filter(None, map(fault_in, messages))]:
        print(*faults, sep="\n", file=sys.stderr)
        return 1
    PO.write_bytes(as_po(catalogue))
    MO.write_bytes(as_mo(catalogue))
    missing = sum(not translation_of(message) for message in messages)
    print(f"{len(messages):,} messages, {missing:,} without a translation")
    return 0


if __name__ == "__main__":
    sys.exit(main())
