"""The `[flags.NAME]` tables of the config file: rules, and questions for a model."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg
from hakotui.config.section import Section, setting

_NAME = re.compile(r"[^\W\d_][\w-]{0,39}")
# What `is:` takes already, the metrics that end in `_rate`, and the columns of a table of turns.
BUILT_IN_NAMES = (
    *("issue", "give_up", "retry", "silent", "blocked", "denied", "format_break", "stall"),
    *("violation", "move", "crash", "schema", "note", "tag", "repeat", "leak", "meta", "cut"),
    *("let_through", "false_block", "not_applied"),
    *("retry_success", "retry_success_strict", "silent_correction", "impossible_action"),
    *("missing_object", "repair_success", "heavy_repair"),
    *("run", "model", "condition", "scenario", "seed", "session_id", "turn_number", "speaker"),
    *("text", "thought"),
)


@dataclass(frozen=True)
class FlagSettings(Section):
    query: str | None = setting(None, "A rule: the turns that match are flagged", shareable=True)
    question: str | None = setting(None, "A yes-or-no question for a model", shareable=True)
    among: str | None = setting(None, "A query for the turns that it is about", shareable=True)
    context: int = setting(0, "How many earlier turns a question is shown with", ge=0, le=100)
    thought: bool = setting(False, "Whether a question is shown the Thought", shareable=True)

    def __post_init__(self) -> None:
        if self.query is not None and self.question is not None:
            raise BadValueError(msg("set query or question, not both"))
        if not (self.query or self.question or "").strip():
            raise BadValueError(msg("needs a query (a rule) or a question (for a model)"))
        if self.query and (self.context or self.thought):
            raise BadValueError(
                msg("context and thought are for a question; a rule has thought:WORD in its query")
            )


def spelling_of(name: str) -> str:
    """What is left of a flag's name to tell it by: `is:Give-Up` is `is:give_up`."""
    return re.sub("[-_]", "", unicodedata.normalize("NFKC", name).casefold())


def check_flag_names(names: Iterable[str]) -> None:
    """Raises `BadValueError` for a name that is malformed or taken."""
    built_in, seen = {spelling_of(name) for name in BUILT_IN_NAMES}, dict[str, str]()
    for name in names:
        spelling = spelling_of(name)
        if not _NAME.fullmatch(name):
            raise BadValueError(
                msg(
                    "flags.{name}: a name is a letter and up to 39 more letters, digits, _ or -",
                    name=name,
                )
            )
        if spelling in built_in:
            raise BadValueError(msg("flags.{name}: that name is built in; use another", name=name))
        if (other := seen.setdefault(spelling, name)) != name:
            raise BadValueError(
                msg("flags.{name}: is: cannot tell it from flags.{other}", name=name, other=other)
            )
