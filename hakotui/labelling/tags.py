"""Tags on turns, kept beside the notes in one append-only file for all runs.

A record puts one tag on a turn or takes it off, so two monitors never undo each other's tags.
"""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, data_folder, now, read_records
from hakotui.language.folding import fold
from hakotui.language.terminal import one_line

_FORMAT = 1
_LONGEST = 40  # characters
DIGITS = "123456789"

TurnKey = tuple[str, int]  # a session's id and a turn's number


@dataclass(frozen=True)
class Tags:
    """The whole file. Tags that a search cannot tell apart are one, spelled as it first was."""

    by_run: dict[str, dict[TurnKey, tuple[str, ...]]] = field(default_factory=dict)
    in_use: tuple[str, ...] = ()  # the last used first
    by_digit: dict[str, str] = field(default_factory=dict)
    damage: tuple[InputError, ...] = ()

    def spelled(self, typed: str) -> str:
        """The tag that the user means. Raises `InputError` if `typed` cannot be one."""
        tag = " ".join(one_line(unicodedata.normalize("NFKC", typed)).split()).lstrip("# ")
        if not fold(tag):
            raise InputError(msg("A tag needs a name."))
        if '"' in tag:
            raise InputError(msg("A tag cannot hold a quotation mark, since no search could."))
        if len(tag) > _LONGEST:
            problem = msg("A tag has at most {most} characters; a note holds more.", most=_LONGEST)
            raise InputError(problem)
        return next((each for each in self.in_use if fold(each) == fold(tag)), tag)

    def completions(self, typed: str) -> list[str]:
        """The tags that start with `typed`, then those that hold it."""
        part = fold(typed).lstrip("# ")
        holding = [tag for tag in self.in_use if part in fold(tag)]
        return sorted(holding, key=lambda tag: not fold(tag).startswith(part))


def load_tags() -> Tags:
    """Reads the file only if it has changed."""
    path = _tags_file()
    return _read(path, stamp_of(path))


def save_tag(run: str, turn: TurnKey, tag: str, *, tagged: bool) -> None:
    record = {"format": _FORMAT, "at": now(), "run": run, "session_id": turn[0]}
    append_records(_tags_file(), record | {"turn_number": turn[1], "tag": tag, "tagged": tagged})


@lru_cache(maxsize=1)
def _read(path: Path, _stamp: Stamp | None) -> Tags:
    by_run: dict[str, dict[TurnKey, tuple[str, ...]]] = {}
    turns = Counter[str]()
    spellings: dict[str, str] = {}  # by folded name, the last used last
    digits: dict[str, str] = {}  # folded names
    damage = list[InputError]()
    for record in read_records(path, _FORMAT, damage.append):
        match record:
            case {
                "run": str(run),
                "session_id": str(session),
                "turn_number": int(number),
                "tag": str(tag),
                "tagged": bool(tagged),
            }:
                name, of_run = fold(tag), by_run.setdefault(run, {})
                had = of_run.get((session, number), ())
                if tagged == (spellings.get(name) in had):
                    continue
                tag = spellings[name] if turns[name] else tag
                turns[name] += 1 if tagged else -1
                if tagged:
                    of_run[session, number] = (*had, tag)
                    spellings.pop(name, None)
                    spellings[name] = tag
                    if name not in digits.values():
                        digits[_spare_digit(digits, turns, list(spellings))] = name
                elif rest := tuple(each for each in had if each != tag):
                    of_run[session, number] = rest
                else:
                    del of_run[session, number]
    in_use = tuple(tag for name, tag in reversed(spellings.items()) if turns[name])
    by_digit = {digit: spellings[name] for digit, name in digits.items()}
    return Tags(by_run, in_use, by_digit, tuple(damage))


def _spare_digit(digits: dict[str, str], turns: Counter[str], oldest_first: list[str]) -> str:
    """A tag keeps its digit until it is on no turn, or is the longest unused of ten."""
    free = (digit for digit in DIGITS if not turns[digits.get(digit, "")])
    return next(free, None) or min(digits, key=lambda digit: oldest_first.index(digits[digit]))


def _tags_file() -> Path:
    return data_folder() / "tags.jsonl"
