"""The flags that audit the GM. `matcher.run_audit` answers them, after a run is read."""

from collections.abc import Iterable

from hakotui.base.messages import Words, msg
from hakotui.config.flags import spelling_of
from hakotui.runs.flags import Flag, rate_name

LET_THROUGH, FALSE_BLOCK, NOT_APPLIED = "let_through", "false_block", "not_applied"


def _entry(name: str, title: Words, meaning: Words) -> Flag:
    return Flag(
        name,
        title,
        meaning,
        lambda: lambda _: None,
        lambda *_: (meaning, []),
        needs_gm=True,
        costly=True,
    )


ENTRIES = (
    _entry(
        LET_THROUGH,
        msg("Let through"),
        msg("Turns in which the GM allowed an action that handles something not at hand."),
    ),
    _entry(
        FALSE_BLOCK,
        msg("Wrongly blocked"),
        msg("Turns in which the GM blocked an attempt on something at hand, or on no object."),
    ),
    _entry(
        NOT_APPLIED,
        msg("Not applied"),
        msg("Turns in which the GM allowed a GET, PUT or MOVE, and the world did not change."),
    ),
)
AUDIT_FLAGS = tuple(flag.name for flag in ENTRIES)


def asks_for_audit(*names: str | None) -> bool:
    """Whether any is one of its flags or their rates, however the user typed it."""
    own = {spelling_of(each) for flag in AUDIT_FLAGS for each in (flag, rate_name(flag))}
    return any(spelling_of(name.removeprefix("is:")) in own for name in names if name)


def rules_on_the_audit(flags: Iterable[Flag]) -> list[Flag]:
    """The rules among `flags_for`'s entries that have to wait for the audit, in their order."""
    return [flag for flag in flags if flag.costly and flag.name not in AUDIT_FLAGS]
