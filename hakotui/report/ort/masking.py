"""Hiding names, addresses and numbers, or all text, before a log is published (匿名化)."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from hakotui.language.folding import find_folded
from hakotui.language.morphology import Token, tokens
from hakotui.ort.prereg.draft import BUILT_IN_LINES
from hakotui.ort.words import JAPANESE
from hakotui.report.ort.given_names import NAMES

_CAPITALISED = r"[A-Z][a-z]+(?:[ -][A-Z][a-z]+)*"
_PATTERNS = {
    "address": (
        r"[A-Za-z0-9._%+-]{1,64}[@＠][A-Za-z0-9.-]+[A-Za-z]|(?:https?://|www\.)[!-~]+",
        r"(?a:\b[\w.-]{1,64}\.(?:com|net|org|jp|io|me|dev|app|social)\b)(?:/[!-~]*)?",
        r"(?:[一-鿿]{2,3}[都道府県])?[一-鿿ァ-ヶ]{0,6}[一-鿿][市区町村郡][一-鿿ァ-ヶ]{0,12}"
        r"[\d一二三四五六七八九十]+(?:(?:丁目|番地?|号|[-−－ーの])\d*)+",
        rf"(?<!\d)\d+ {_CAPITALISED} (?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Boulevard|Way)\b",
    ),
    "handle": (
        r"[@＠][A-Za-z0-9_Ａ-Ｚａ-ｚ０-９＿](?:[.-]?[A-Za-z0-9_Ａ-Ｚａ-ｚ０-９＿])+",
        r"[@＠](?:[ぁ-ゖー]{2,10}|[ァ-ヶー]{2,10}|[一-鿿]{1,6})[A-Za-z0-9_]*",
        r"(?a:\b(?:u/[\w-]{3,}|[\w.]{2,32}#\d{4}\b))",
        # No word has an underscore in it, or ends in several digits.
        r"(?a:\b(?:[A-Za-z][A-Za-z0-9.]{0,40}_\w+|[A-Za-z]{3,40}[.-]?\d{2,}[A-Za-z]*\b))",
    ),
    "number": (r"[+〒]?\d(?:(?:[-−－ー ,./]| ?[(（]|[)）] ?)?\d){3,}",),
    "name": (
        r"(?<![一-鿿])(?![皆客奥])(?:[一-鿿]{1,4}|[ァ-ヶー]{2,10})(?=さん|くん|君|ちゃん|様|さま|氏|先生|先輩)",
        # English has no dictionary here, so any capital inside a sentence counts.
        rf"(?:(?<=[a-z,] )|(?<=Mr\. )|(?<=Ms\. )|(?<=Dr\. )|(?<=Mrs\. )){_CAPITALISED}",
        r"[A-Z][a-z]+(?: [A-Z][a-z]+)+",
    ),
}
_NO_NAME = (
    "a|an|the|this|that|it|its|is|was|are|were|not|no|and|or|but|if|when|who|which|what|so|to|of"
    "|in|on|at|by|for|from|with|as|about|after|back|later|now|today|tomorrow|tonight|please|just"
    "|also|still|i|me|my|you|your|he|she|her|his|him|we|they|them|has|had|have|will|would|can"
    "|said|says|told|did|does"
)
# What is said right before a name or a handle, however that is spelled.
_INTRODUCED = re.compile(
    r"(?:\b(?:my|his|her|their)(?: first| last| user| nick)? ?name(?: is|['’]s)"
    r"|\b(?:call me|named|mr\.?|mrs\.?|ms\.|dr\.?|prof\.)"
    r"|\b(?:user ?name|handle|nickname|account|id|discord|instagram|twitter|github)(?: is| ?:)"
    r"|(?:名前|アカウント名?|ユーザー名|ハンドル(?:ネーム)?|ID)[は:：])"
    rf"\s*(?!(?:{_NO_NAME})\b)(?<![a-z])(?P<name>[a-z](?:[.-]?[a-z0-9_])+)"
    r"|(?<![a-z])(?P<honoured>[a-z]{2,30})"
    r"(?=-(?:san|kun|chan|sama|sensei|senpai)\b| ?(?:さん|くん|君|ちゃん|様|さま|氏|先生|先輩))",
    re.IGNORECASE | re.ASCII,
)
_KANA_NAME = re.compile(r"([ぁ-ゖー]{2,6}?)(くん|君|ちゃん|さん|さま|様|先生|先輩)")
_KANA_INTRODUCED = re.compile(
    r"(?<=名前は)[ぁ-ゖァ-ヶー]{2,8}?(?=です|だよ|だ。|と[い言申]|って|[。、！!\s]|$)"
    r"|[ぁ-ゖァ-ヶー]{2,6}(?=と申します|と(?:いい|言い)ます[。！!]|(?:と|って)呼んで)"
)
_NOT_A_PERSON = re.compile(
    r"(?:みな|[おご]?(?:かあ|とう|にい|ねえ|ばあ|じい|つかれ|くろう|ちそう|かげ)|おじ|おば|あか"
    r"|[こそあど]の|たく)$"
)
_LATIN_WORD = re.compile(r"[A-Za-z]+")
# hakotui's own words are public, and a reader must see what was asked.
_PUBLIC = [line.rstrip("?？") for line in chain(*BUILT_IN_LINES.values())]


def masker(words: Sequence[str], prompts: Iterable[str]) -> Callable[[str], str]:
    """`mask`, which also hides these system prompts whole: no rule finds what is private in one."""
    distinct = dict.fromkeys(filter(None, (prompt.strip() for prompt in prompts)))
    marks = {prompt: f"[system prompt {number}]" for number, prompt in enumerate(distinct, 1)}

    @cache
    def masked(text: str) -> str:
        for prompt in sorted(marks, key=len, reverse=True):
            text = text.replace(prompt, marks[prompt])
        return mask(text, words)

    return masked


def withholder() -> Callable[[str], str]:
    """Gives each text a number, the same for the same text, and nothing of the text itself.

    A hash would let a reader confirm a guess, and an anchor, a title or a name is soon guessed.
    """
    numbers: dict[str, int] = {}
    return lambda text: text and f"[text {numbers.setdefault(text, len(numbers) + 1)}]"


def mask(text: str, words: Iterable[str] = ()) -> str:
    masked, position = "", 0
    for start, end, kind in sorted(_spans(text, words), key=lambda span: (span[0], -span[1])):
        if start > position or not masked:
            masked += f"{text[position:start]}[{kind}]"
        position = max(position, end)
    return masked + text[position:]


def _spans(text: str, words: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    for start, end in find_folded(text, words):
        if not (_is_inside_a_word(text, start) or _is_inside_a_word(text, end)):
            yield start, end, "name"
    public = list(find_folded(text, _PUBLIC))
    for start, end, kind in _recognised(text):
        if not any(low <= start and end <= high for low, high in public):
            yield start, end, kind


def _recognised(text: str) -> Iterator[tuple[int, int, str]]:
    for kind, patterns in _PATTERNS.items():
        for pattern in patterns:
            yield from ((*hit.span(), kind) for hit in re.finditer(pattern, text))
    yield from ((*span, "name") for span in _latin_names(text))
    if not JAPANESE.search(text):
        return
    words = tokens(text)
    yield from ((*span, "name") for span in _kana_names(text, words))
    for token in words:
        # The dictionary takes English words such as "at" for abbreviations of names.
        is_english = re.fullmatch(f"[a-z]+|(?i:{_NO_NAME})", token.surface)
        if token.pos[1] == "固有名詞" and not is_english:
            yield token.start, token.end, "address" if token.pos[2] == "地名" else "name"


def _is_inside_a_word(text: str, place: int) -> bool:
    """Of Latin letters: hiding "Al" leaves "also" alone."""
    return place > 0 and bool(re.fullmatch("[A-Za-z]{2}", text[place - 1 : place + 1]))


def _latin_names(text: str) -> Iterator[tuple[int, int]]:
    """A name that is introduced once is hidden wherever the text has it."""
    introduced = set()
    for hit in _INTRODUCED.finditer(text):
        group = "name" if hit["name"] else "honoured"
        introduced.add(hit[group].lower())
        yield hit.span(group)
    for word in _LATIN_WORD.finditer(text):
        if word[0].lower() in NAMES or word[0].lower() in introduced:
            yield word.span()


def _kana_names(text: str, words: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """The dictionary splits a name in hiragana into particles, so its honorific finds it.

    Where it starts is not known: a particle before it may be hidden too.
    """
    yield from (hit.span() for hit in _KANA_INTRODUCED.finditer(text))
    starting = {token.start: token for token in words}
    ending = {token.end: token for token in words}
    for hit in _KANA_NAME.finditer(text):
        start, end = hit.span(2)
        is_verb = hit[2] == "くん" and end - 1 in starting and text.startswith(tuple("だでじ"), end)
        # In もっとちゃんと, ちゃん only starts a word.
        is_adverb = (
            start in starting
            and starting[start].end > end
            and start in ending
            and ending[start].pos[0] in ("副詞", "助詞", "助動詞")
        )
        if not (is_verb or is_adverb or _NOT_A_PERSON.search(hit[1])):
            yield hit.span(1)
