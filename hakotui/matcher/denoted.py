"""The nouns that a blocked target is about, found without any world."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from hakotui.language.morphology import Token, tokens
from hakotui.language.spelling import as_katakana
from hakotui.matcher import wordlists as lists
from hakotui.matcher.phrases import bare_phrase, tails_of, without_trail
from hakotui.matcher.terms import clean, is_english, nouns

_NOMINAL = ("名詞", "代名詞", "接頭辞", "接尾辞")
_AND = ("と", "や")
_ENGLISH_MOVEMENT = re.compile(
    r"(?:walk|go|went|head|run|ran|move|step|turn|hurr)\w*(?: \w+)? (?:to|towards?|into) ([^,]+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Denoted:
    noun: str  # 牛乳
    phrase: str  # with what describes it: カフェインレスのコーヒー豆
    is_destination: bool = False  # the target is a movement, and this is where it leads


@lru_cache(maxsize=4096)
def denoted(target: str) -> tuple[Denoted, ...]:
    """Several for a list such as 卵と野菜; none if the target is no object, such as 少し間."""
    text = bare_phrase(clean(target))
    found = _in_english(text) if is_english(text) else _in_japanese(without_trail(text))
    return tuple(each for each in found if each.noun not in lists.NO_OBJECTS)


def _in_english(text: str) -> list[Denoted]:
    if " " not in text:
        return [Denoted(text, text)] if text else []
    if " and " not in text and (movement := _ENGLISH_MOVEMENT.fullmatch(text)):
        return [replace(each, is_destination=True) for each in _in_english(movement[1])]
    has_verb = not lists.VERBS.isdisjoint(text.lower().split()) or "," in text
    found = []
    for part in [text] if has_verb else text.split(" and "):
        # Of the readings that split no compound, the shortest has shed every adjective.
        readings = [tail.term.text for tail in tails_of(part) if not tail.in_compound]
        found += [Denoted(noun, noun) for noun in sorted(readings, key=len)[:1]]
    return found


def _in_japanese(text: str) -> list[Denoted]:
    words = [word for word in tokens(text) if word.pos[0] != "空白"]
    if _is_name_in_hiragana(text, words):
        return [Denoted(text, text)]
    end, is_destination = len(words), False
    if words and not _is_nominal(words[-1]):
        if words[-1].pos[0] == "助詞" and len(words) > 1 and _is_nominal(words[-2]):
            end -= 1
        else:
            end, is_destination = _end_of_destination(words), True
    found: list[Denoted] = []
    while end:
        start = _start_of_noun(words, end)
        if start == end:
            break
        noun = text[words[start].start : words[end - 1].end]
        joint = words[start - 1].surface if start > 1 and _is_nominal(words[start - 2]) else None
        if noun in lists.POSITIONS and joint == "の":
            end = start - 1  # 冷蔵庫の中 is about 冷蔵庫
            continue
        first = _start_of_phrase(words, start)
        if _names_a_thing(words[start:end]):
            found.append(
                Denoted(noun, text[words[first].start : words[end - 1].end], is_destination)
            )
        is_listed = first > 1 and words[first - 1].surface in _AND and _is_nominal(words[first - 2])
        end = first - 1 if is_listed else 0
    return found[::-1]


def _is_nominal(word: Token) -> bool:
    return word.pos[0] in _NOMINAL and word.pos[1] not in ("動詞的", "形容詞的")


def _is_name_in_hiragana(text: str, words: Sequence[Token]) -> bool:
    """The dictionary takes a loanword in hiragana (りもこん) apart into anything but a noun."""
    if len(words) < 2 or not re.fullmatch("[ぁ-ゖー]+", text):
        return False
    if _is_nominal(words[-1]):
        return not any(word.surface in ("の", "から", "な", *_AND) for word in words[1:])
    return all(nouns(word.surface) for word in tokens(as_katakana(text)))


def _end_of_destination(words: Sequence[Token]) -> int:
    """Where the noun before the last へ, に or まで ends; 0 if there is none."""
    for index in range(len(words) - 1, 0, -1):
        if words[index].surface in ("へ", "に", "まで") and _is_nominal(words[index - 1]):
            return index
    return 0


def _start_of_noun(words: Sequence[Token], end: int) -> int:
    """A compound goes back to its first part, less a count or a word of time before it."""
    if not _is_nominal(words[end - 1]):
        return end
    start = end - 1
    while start and _begins_compound(words[start - 1], words[start]):
        start -= 1
    return start


def _begins_compound(word: Token, following: Token) -> bool:
    if word.end != following.start:
        return False
    if word.pos[0] == "動詞":  # 消しゴム
        return word.pos[5].startswith("連用形") and len(word.surface) < 3
    if word.pos[0] == "形状詞":  # スマートフォン
        return word.pos[1] == "一般"
    return _is_nominal(word) and not _is_count_or_time(word) and word.pos[0] != "代名詞"


def _is_count_or_time(word: Token) -> bool:
    return word.pos[1] == "数詞" or word.pos[2] in ("副詞可能", "助数詞")


def _start_of_phrase(words: Sequence[Token], start: int) -> int:
    """Back over each `noun の` that says which one it is, and not where it is."""
    while start > 1 and words[start - 1].surface == "の":
        earlier = _start_of_noun(words, start - 1)
        is_counted = earlier > 0 and words[earlier - 1].pos[1] == "数詞"
        owner = words[start - 2]
        is_aside = (
            is_counted or _is_count_or_time(owner) or owner.surface in lists.PLACES_AND_OWNERS
        )
        if earlier == start - 1 or is_aside:
            break
        start = earlier
    return start


def _names_a_thing(noun: Sequence[Token]) -> bool:
    head = noun[-1]
    if head.pos[0] == "代名詞" or head.pos[1] == "数詞" or head.pos[2] == "副詞可能":
        return False
    return len(noun) > 1 or head.normalized not in lists.NO_OBJECTS
