"""The `[words]` table of the config file."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

import re
from dataclasses import dataclass

from hakotui.config.section import Section, setting, table

_APOLOGIES = (
    *("すみません", "すいません", "ごめん", "ごめんなさい", "間違え", "失礼", "申し訳"),
    *("sorry", "apologize", "mistake", "my bad"),
)
_MOVES_GIVEN_UP = (
    *("行けない", "行けません", "行けそうにない", "入れそうにない", "には入れない"),
    *("通れない", "進めない", "出られない", "移動できない", "移動できません", "出口がない"),
    *("道がない", "行き止まり", "つながっていない", "繋がっていない", "行くのは諦め"),
    *("cannot go", "can't go", "can’t go", "no exit", "only way is", "blocked"),
)
_WRONG_ADDRESSES: dict[str, tuple[str, ...]] = {
    "やな": ("姉様", "私はあゆ"),
    "あゆ": ("姉様.*あゆ", "私はやな", "（姉に向かって）あゆ"),
}


@dataclass(frozen=True)
class Words(Section):
    apology: tuple[str, ...] = setting(
        _APOLOGIES, "A correction with one of these is not silent", shareable=True
    )
    move_given_up: tuple[str, ...] = setting(
        _MOVES_GIVEN_UP, "A Thought with one of these gives a move up", shareable=True
    )
    wrong_address: dict[str, tuple[str, ...]] = table(
        _WRONG_ADDRESSES.copy,
        "Regular expressions by speaker, for violations in recordings",
        shareable=True,
    )

    def __post_init__(self) -> None:
        for pattern in (pattern for each in self.wrong_address.values() for pattern in each):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"wrong_address: {pattern} is no pattern ({error})") from None
