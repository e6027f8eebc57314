"""YAML, within the same limits as JSON."""

from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.files import read_text
from hakotui.base.limits import MAX_NESTING, MEBIBYTE, TOO_DEEP
from hakotui.base.messages import msg

_MAX_ALIASES = 100  # each can multiply the size of the document


def read_yaml(path: Path) -> Any:
    """Every scalar stays text, so that a room called `no` or `101` keeps its name."""
    import yaml

    text = read_text(path, MEBIBYTE)
    try:
        depth = aliases = 0
        for event in yaml.parse(text):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_NESTING:
                raise InputError(TOO_DEEP, path)
            if aliases > _MAX_ALIASES:
                raise InputError(
                    msg("uses more than {limit} YAML aliases", limit=_MAX_ALIASES), path
                )

        class TextLoader(yaml.SafeLoader):
            yaml_implicit_resolvers = {  # noqa: RUF012
                first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
                for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
            }

        return yaml.load(text, TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(msg("not valid YAML ({cause})", cause=error.problem), path, line) from None
    except (yaml.YAMLError, ValueError):
        raise InputError(
            msg("not valid YAML; it holds a control character or bad tag"), path
        ) from None
