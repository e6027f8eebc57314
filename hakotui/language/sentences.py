"""From a chat reply to its sentences, without reasoning, markup or filler."""

import html
import re

from hakotui.language.folding import fold
from hakotui.language.reasoning import without_reasoning

MAX_SENTENCE_CHARACTERS = 300

_MARKUP = (
    (re.compile(r"^[ \t]*(?:```|~~~).*$", re.MULTILINE), ""),
    (re.compile(r"<br ?/?>|\|", re.IGNORECASE), "\n"),
    (re.compile(r"!?\[([^\[\]\n]*)\]\([^()\n]*\)"), r"\1"),
    (re.compile(r"https?://[!-~]+|</?[a-zA-Z][^<>\n]*>|\ue200[^\ue200\ue201]*\ue201"), ""),
    (
        re.compile(
            r"^[ \t　]*(?:(?:#{1,6} |>|[-*+] |[•・→●■◆]|\d{1,3}[.)] |\[[ xX]\] )[ \t]*)+",
            re.MULTILINE,
        ),
        "",
    ),
    (re.compile(r"\*{2,}|(?<![\d ])\*|\*(?![\d ])|~~|`+|(?<!\w)_+|(?<!_)_++(?!\w)"), ""),
)
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\u23e9-\u23fa\ufe0f\u200d]+")
# What follows an emoji that stands for a word, as in "a 🌱 grows" and 🍵を飲む.
_GOES_ON = re.compile(r" *[a-z,.!?、。！？」』）)]|[をがはにのへ]|と[い言思]|って")
_CLOSERS = "」』）)\"'”’】"
# A run of marks is tried once, from its start, so that the time is linear in its length.
_END = re.compile(
    rf"[。．！？]++[。！？!?{_CLOSERS}]*+(?!と[い言思]|って|\d(?<=．\d))"
    rf"|(?P<not_an_end>[。．！？]++[。！？!?{_CLOSERS}]*+)"
    rf"|(?<![!?])[!?]++[{_CLOSERS}]*+(?![!-~]|と[い言思]|って)"
    rf"|(?<!\.)\.++[{_CLOSERS}]*+(?=\s++(?![a-z])|[\u3040-\u9fff])"
)
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-HJ-Z])\.$")
_BREAKS = (re.compile(r".*[。！？.!?\n]", re.DOTALL), re.compile(r".*[、，,;；:\s]", re.DOTALL))
_FILLER = re.compile(
    "(?:うん|はい|ええ|えっと|えと|ああ|あ|お|へえ|へ|ほう|ふん|ふむ|なるほど|そっか|そうか|そうそう"
    "|そうなんだ|そう|たしかに|確かに|了解|わかりました|もちろん|いい|さて|では|じゃあ|まあ|です|だ"
    "|ね|よ|な|笑|w|okay|ok|yes|yeah|yep|sure|right|well|hmm|hm|oh|ah|uhhuh|isee|gotit|haha|alright"
    "|ofcourse|exactly|indeed|great|thanks|certainly|absolutely){1,6}"
)


def without_markup(text: str) -> str:
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return html.unescape(_EMOJI.sub(_in_place_of_emoji, text)).strip()


def without_emoji(text: str) -> str:
    return _EMOJI.sub(" ", text)


def _in_place_of_emoji(emoji: re.Match[str]) -> str:
    """In chat an emoji is a full stop, unless the sentence plainly goes on."""
    return " " if _GOES_ON.match(emoji.string, emoji.end()) else "\n"


def split_sentences(text: str) -> list[str]:
    """Lines end sentences too, unless one stops at a comma."""
    found = []
    for line in re.sub(r"(?<=,)[ \t]*\n(?=\w)", " ", re.sub(r"、[ \t]*\n", "、", text)).split("\n"):
        start = 0
        for end in _END.finditer(line):
            last_word = line[max(end.end() - 8, 0) : end.end()]
            if not (end["not_an_end"] or _ABBREVIATION.search(last_word)):
                found.append(line[start : end.end()].strip())
                start = end.end()
        found.append(line[start:].strip())
    return list(filter(None, found))


def reply_sentences(reply: str) -> list[str]:
    """What a reply says. A fragment that says nothing would match anything short."""
    sentences = split_sentences(without_markup(without_reasoning(reply)))
    parts = (part for each in sentences for part in within(each, MAX_SENTENCE_CHARACTERS))
    return [part for part in parts if not is_filler(part)]


def is_filler(text: str) -> bool:
    letters = re.sub(r"[\W_ーぁぃぅぇぉ]+", "", fold(text))
    return len(letters) < 2 or letters.isdigit() or bool(_FILLER.fullmatch(letters))


def within(text: str, size: int) -> list[str]:
    """All of `text`, in parts of at most `size` characters, cut at punctuation if there is any."""
    parts, start = [], 0
    while len(text) - start > size:
        heads = (pattern.match(text, start + size // 3, start + size) for pattern in _BREAKS)
        end = next((head.end() for head in heads if head), start + size)
        parts.append(text[start:end].strip())
        start = end
    return list(filter(None, [*parts, text[start:].strip()]))


def join_sentences(first: str, second: str) -> str:
    return first + ("" if first[-1] in "。！？" else " ") + second


def language_of(text: str) -> str:
    """`ja` or `en`. One Japanese character says about as much as three letters."""
    japanese = len(re.findall("[\u3040-\u30ff\u4e00-\u9fff\uff66-\uff9f]", text))
    return "ja" if japanese * 3 >= len(re.findall("[A-Za-z]", text)) else "en"
