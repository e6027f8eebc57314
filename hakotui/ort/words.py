"""The words of a text that name a subject, in a form that survives conjugation."""

import re
from typing import NamedTuple

from hakotui.language.folding import fold
from hakotui.language.morphology import tokens

JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uff66-\uff9f]")
LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿ]+(?:['’][A-Za-z]+)?")
_LONGEST_WORD = 40


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COMMON_JA = word_set("""
    する ある いる なる いう できる いく くる みる やる ない いい よい こと とき ところ ため わけ
    はず ほう 為る 有る 居る 成る 言う 出来る 行く 来る 見る 思う 分かる 知る 遣る 呉れる 貰う
    仕舞う 置く 掛かる 掛ける 出る 入る 付く 依る 因る 下さる 教える 違う 良い 無い 多い 凄い 事
    物 もの 時 所 方 為 訳 筈 様 よう そう 人 今 今日 昨日 明日 時間 日 年 中 上 下 前 後 間 自分
    感じ 気 本当 一番 何 確か 成る程 場合 程 位 積もり 其の物 自体 一般 全て 皆 大丈夫 了解 色々
    一緒 一 二 うん へえ
""")
_COMMON_EN = word_set("""
    a about above actually after again against ah all almost along already also always am an and
    another any anything are around as ask at away be because become been before being below
    between both but by came can cannot could day did do does doing done down during each either
    else even ever every everything few first for from get give go goes going gone good got great
    had has have having he her here hers him his hm hmm how huh i if in indeed instead into is it
    its itself just kind know last least less let like little long lot made make many may me mean
    might more most much must my need never next nice no nor not nothing now of off often oh ok
    okay on once one only onto or other our out over own people please quite rather really right
    said same say see seem shall she should since so some someone something sort still such sure
    take tell than thank that the their them then there these they thing think this those though
    through time to today too true turn two uh um under until up upon us use usually very want was
    way we well went were what when where whether which while who whom whose why will with within
    without would wow yeah yes yet you your yourself come don doesn didn isn aren wasn weren won
    wouldn couldn haven
""")


class Word(NamedTuple):
    key: str
    start: int
    end: int
    is_noun: bool  # English words all count as nouns
    reading: str = ""


def stem(word: str) -> str:
    """Crude, but the same for `breath`, `breathes` and `breathing`."""
    word = re.split("['’]", word.lower())[0]
    if len(word) > _LONGEST_WORD:  # the patterns below backtrack on a run of letters
        return word
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    word = re.sub(r"(?<=\w\w[^su])s$", "", word)
    if not re.search("eed$", word):
        word = re.sub(r"^(\w*[aeiouy]\w+?)(?:ing|ed|ness|ly)$", r"\1", word)
    return re.sub(r"(?<=\w\w)(?:e|(?<=(\w))\1)$", "", word)


def content_words(text: str) -> list[Word]:
    words = [
        Word(stem(hit.group()), *hit.span(), True)
        for hit in LATIN_WORD.finditer(text)
        if not _is_common_english(hit.group())
    ]
    for token in tokens(text) if JAPANESE.search(text) else ():
        kind, detail = token.pos[:2]
        is_content = kind in ("名詞", "動詞", "形容詞", "形状詞") and detail != "数詞"
        is_one_kana = len(token.surface) == 1 and "ぁ" <= fold(token.surface) <= "ゖ"
        is_common = (
            bool({token.normalized, token.dictionary_form} & _COMMON_JA) or detail == "助動詞語幹"
        )
        if is_content and JAPANESE.search(token.surface) and not (is_common or is_one_kana):
            span = token.start, token.end
            words.append(Word(fold(token.normalized), *span, kind == "名詞", fold(token.reading)))
    return sorted(words, key=lambda word: word.start)


def _is_common_english(word: str) -> bool:
    plain = re.split("['’]", word.lower())[0]
    return len(plain) < 3 or plain in _COMMON_EN or plain.removesuffix("s") in _COMMON_EN
