"""Whether a scenario keeps an object out of reach on purpose: by its notes, or the user's mark."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.storage import append_records, data_folder, now, read_records
from hakotui.language.folding import fold
from hakotui.language.morphology import tokens
from hakotui.matcher.terms import (
    TermTable,
    clean,
    english_words,
    is_english,
    synonym_groups,
    term_of,
)
from hakotui.runs.world import World

_FORMAT = 1
_SENTENCE_END = re.compile(r"[。!?\n]|\.(?:\s|$)")
_ABSENT = re.compile(
    "存在(?:しな|しませ|せず|させな)|(?<![でて])[がはも](?:[な無][いくし]|ありません)|[な無]し(?![くに])"
    "|置(?:いて(?:い|おか)?な|かな|かず)|用意(?:して(?:い)?な|しな|せず)|隠(?:され|して)|切らして"
)
_ABSENT_IN_ENGLISH = (
    re.compile(r"\b(?:no|without|lacks?)\s+(.+?)(?=\s+(?:but|in|on|at|so|to|is|are|-)\s|[;:()]|$)"),
    re.compile(
        r"(?:^|\bbut\s|[;:])((?:(?!\bbut\s)[^;:])+?)\s+"
        r"(?:(?:is|are)\s+(?:\w+ly\s+)?(?:absent|missing|hidden)|do(?:es)?\s*n[o']t\s+exist)"
    ),
)
_ENGLISH_JOINT = re.compile(r"[,/]|\b(?:and|or|nor|no|an?|the|any)\b")
_OUT_OF_THE_ROOM = re.compile(r"(?i)WRONG_LOCATION|[別他]の部屋|別室|(?:another|different) room")
_MANNER = re.compile("(?:意図して|[^はをがも、]+として)[は、]*$")  # a verb, but no clause
_NOMINAL = ("名詞", "接頭辞", "接尾辞")
_NOT_THE_SUBJECT = ("の", "に", "で", "から", "へ")  # 棚 in 棚に羊羹がない


def marks_path() -> Path:
    return data_folder() / "matcher" / "intended.jsonl"


class Marks:
    """What the user said of each scenario's nouns. Later lines of the file win."""

    def __init__(self, on_damage: Callable[[InputError], None]) -> None:
        self._marks: defaultdict[str | None, list[tuple[str, bool]]] = defaultdict(list)
        for record in read_records(marks_path(), _FORMAT, on_damage):
            scenario, name, mark = (record.get(key) for key in ("scenario", "name", "intended"))
            if isinstance(scenario, str | None) and isinstance(name, str):
                self._marks[scenario].append((name, mark is True))

    def get(self, scenario: str | None, name: str) -> bool | None:
        latest_first = reversed(self._marks.get(scenario, []))
        return next((mark for marked, mark in latest_first if _is_among(name, (marked,))), None)


def store_marks(scenario: str | None, names: Iterable[str], *, intended: bool) -> None:
    record = {"format": _FORMAT, "timestamp": now(), "scenario": scenario, "intended": intended}
    append_records(marks_path(), *(record | {"name": name} for name in dict.fromkeys(names)))


def is_noted_absent(world: World, *names: str) -> bool:
    absent = _absent_in(world.source.notes)
    return any(
        _is_among(name, absent) or _is_absent_in_english(name, world.source.notes) for name in names
    )


@lru_cache(maxsize=4096)
def _is_absent_in_english(name: str, notes: tuple[str, ...]) -> bool:
    """By the dictionary's synonyms. "No beans" denies コーヒー豆 only in notes about coffee."""
    mentioned = _meanings(word for note in notes for word in english_words(note))
    for phrase in filter(is_english, _absent_in(notes)):
        words = english_words(phrase)
        head, kinds = _meanings(words[-1:]), _meanings(words[:-1]) if words[1:] else mentioned
        if len(words) == 1 and head & synonym_groups(name):
            return True
        halves = ((name[:cut], name[cut:]) for cut in range(1, len(name)))
        if any(
            head & synonym_groups(end) and kinds & synonym_groups(start) for start, end in halves
        ):
            return True
    return False


def _meanings(english: Iterable[str]) -> set[int]:
    words = (word for each in english for word in term_of(each).words)
    return {group for word in words for group in synonym_groups(word.normalized)}


def is_noted_elsewhere(world: World, name: str) -> bool:
    """The notes speak of things in other rooms, and one sentence has this object and its room."""
    notes, room = world.source.notes, world.place_of(name)
    if not (room and any(map(_OUT_OF_THE_ROOM.search, notes))):
        return False
    return any(
        (fold(room) in fold(sentence) or _OUT_OF_THE_ROOM.search(sentence))
        and _is_among(name, tuple(_nouns(sentence)))
        for sentence in _sentences(notes)
    )


@lru_cache(maxsize=4096)
def _is_among(name: str, names: tuple[str, ...]) -> bool:
    """As a whole noun, however it is spelled: コーヒー is not among コーヒーメーカー."""
    table = TermTable[str]()
    for each in names:
        table.add(term_of(each), each)
    return name in names or bool(table.find(term_of(name))[1])


def _sentences(notes: tuple[str, ...]) -> list[str]:
    return [sentence for note in notes for sentence in _SENTENCE_END.split(clean(note))]


@lru_cache(maxsize=64)
def _absent_in(notes: tuple[str, ...]) -> tuple[str, ...]:
    names: list[str] = []
    for sentence in _sentences(notes):
        for found in _ABSENT.finditer(sentence):
            names += _nouns(_last_clause(sentence[: found.start()]))
        for pattern in _ABSENT_IN_ENGLISH:
            for listing in pattern.findall(sentence.lower()):
                names += map(str.strip, _ENGLISH_JOINT.split(listing))
    return tuple(filter(None, names))


def _last_clause(text: str) -> str:
    """What follows the last verb: in 箱はあるが鋏, only 鋏 is about to be denied.

    The dictionary counts the に of 意図的に or 完全に as a verb, but it only makes an adverb.
    """
    text = _MANNER.sub("", text)
    verbs = (word for word in tokens(text) if word.pos[0] in ("動詞", "助動詞"))
    ends = (word.end for word in verbs if text[word.start : word.end] != "に")
    return text[max(ends, default=0) :]


def _nouns(text: str) -> Iterator[str]:
    """Each compound whole, and again with the `noun の` before it."""
    described_from = None
    for is_nominal, run in groupby(tokens(text), lambda word: word.pos[0] in _NOMINAL):
        words = list(run)
        start, end = words[0].start, words[-1].end
        if not is_nominal:
            described_from = described_from if text[start:end] == "の" else None
            continue
        described_from = start if described_from is None else described_from
        if not text.startswith(_NOT_THE_SUBJECT, end):
            # The dictionary keeps some katakana lists as one word.
            yield from re.split("[・/]", text[start:end])
            yield text[described_from:end]
