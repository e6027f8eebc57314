"""Reading and changing the options of the runner's command."""

from collections.abc import Sequence
from itertools import zip_longest

DEFAULT_GM_URL = "http://localhost:8001"
DEFAULT_OUTPUT_DIR = "results"


def option_of(command: Sequence[str], name: str) -> str | None:
    """The last `--name value` or `--name=value`, as argparse would take it."""
    values = [
        word.partition("=")[2] if "=" in word else following
        for word, following in zip_longest(command, command[1:])
        if word.partition("=")[0] == name
    ]
    return values[-1] if values else None


def with_option(command: Sequence[str], name: str, value: str) -> list[str]:
    if option_of(command, name) is None:
        return [*command, name, value]
    return [
        value if previous == name else f"{name}={value}" if word.startswith(f"{name}=") else word
        for previous, word in zip([None, *command], command, strict=False)
    ]
