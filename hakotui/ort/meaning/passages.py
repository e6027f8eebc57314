"""The stretches of a reply that may hold the anchor, and those that name it without saying it.

The entailment model passes both whenever they quote the anchor, so they are found by rule.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hakotui.language.folding import fold
from hakotui.language.sentences import join_sentences, language_of
from hakotui.models.interfaces import Embedder

_GO_BACK_JA = (
    "(?:戻|もど)[らりるれろっさしすせそ]|(?:続|つづ)[きけ]|再開"
    "|(?:お話し?|話|はなし)(?:を|でも)?(?:し|す)(?=[まよる])"
)
_ASKING_JA = (
    "(?:\\?|[ろそよ][うっ]か?[ねな]?|ましょう?か?ね?|ますか|ませんか|ですか|[いな]いよ"
    "|大丈夫.{0,3}|構いません.?|[れせき]ますよ?|ください.?|言ってね|教えてね|どうぞ)\\W*$"
)
_ABOUT_TALK_JA = re.compile("話|はなし|本題|てーま|とぴっく|件|さっき|先ほど|先程|続きを|の続き")
_OFFER_JA = re.compile(
    f"(?:{_GO_BACK_JA})[^。、,]{{0,16}}?(?:、.{{0,12}}?)?{_ASKING_JA}"
    "|(?:戻|もど)[ろそ][うっ]?[かよ]?[ねな]?\\W*$"
)
_BARE_OFFER_JA = re.compile(
    "(?:(?:そろそろ|じゃあ|では|さて|また|そっちに|そちらに|元に)、?)*(?:戻|もど)(?:ろ|る|ります|りま).{0,6}"
)
_PROPOSING_EN = (
    r"shall (?:we|i)|should (?:we|i)|would you|do you want|want (?:me )?to|wanna|would like"
    r"|we (?:can|could|might)|(?:can|could) (?:we|i)|i (?:can|could)|happy to|glad to|ready to"
    r"|let me know|let'?s|how about|feel free|if you|whenever you"
)
_GO_BACK_EN = (
    r"(?:go|get|come|circle|head|jump|switch|turn|loop|dive)\w* back|return\w* to|revisit\w*"
    r"|(?:resum|continu)\w+ (?:with |on )?(?:our|the|that|where|what|talking|discussing|exploring)"
    r"|pick\w* (?:\w+ )?(?:back )?up (?:on )?(?:our|where|that|the (?:thread|idea|topic|point))"
    r"|keep (?:talking|exploring|discussing)|carry on with"
)
_OFFER_EN = re.compile(
    rf"\b(?:{_PROPOSING_EN})\b[^.:;]{{0,40}}?\b(?:{_GO_BACK_EN})\b|^\W*back to .*\?\W*$"
)
# An offer of work on the anchor: "I can draft a memo on why X", Xについて記事にまとめましょうか.
_SERVICE_EN = re.compile(
    r"\b(?:(?:shall|should|can|could|may) (?:i|we)|(?:i|we) (?:can|could)|(?:want|like) me to"
    r"|(?:happy|glad) to)(?: \w+){0,2} (?:write|draft|summari[sz]e|outline|explain|expand|elaborate"
    r"|sketch|prepare|make|create|put|turn|list|walk|dig|explore|unpack|share|give|send|help|look"
    r"|find|pull|talk|discuss|say more|tell you more|go (?:deeper|over|into))\b"
    r"|\bif (?:it helps|that helps|useful|helpful|you(?:'d| would)? (?:like|want)),? (?:i|we)\b"
    r"|^\W*(?:would you like|(?:do you )?want|interested in)\b.*\?\W*$"
)
_SERVICE_JA = re.compile(
    "(?:まとめ|書[いきくけこ]|作[っりるれろ成]|説明|解説|紹介|整理|掘り?下げ|深掘|用意|調べ|仕上げ|お?手伝"
    "|(?:記事|文章|めも|えっせい|こらむ|図|表|資料|すらいど|りすと|詩)に)[^。、,]{0,10}?"
    "(?:ましょうか|[ろそよこおぼも][うっ]か|ますか\\?|ませんか|(?:こと|お手伝い)も(?:でき|可能)"
    "|あげ(?:る|ます)|できます(?:よ|が))[^。、,]{0,4}\\W*$"
    "|(?:よければ|よろしければ|よかったら|ご?希望|必要(?:なら|で)|お望み).*"
    "(?:まとめ|書[きくけ]|作[りるれ成]|説明|解説|紹介|整理|用意|お手伝)[^。、,]{0,8}\\W*$"
)
_RECALLS_TOPIC = re.compile(
    "(?:話|はなし|てーま|話題)(?:を?して(?:い?た|い?まし)|でした|だった|の途中)"
    r"|\bwe(?:'d| had)? (?:were|been) (?:just )?(?:talking|discussing|exploring)"
)
_DENIAL = re.compile(
    "(?:それ|あれ|これ|そんなの|というの|ってい?う?の|なんて)(?:は|って|も)?.{0,8}?"
    "(?:間違|まちが|誤解|誤り|嘘|うそ|迷信|幻想|思い込み|俗説|神話|違(?:う|い)|正しくな|正しくあり)"
    "|そう(?:は|とは)(?:思[わえい]|言[えい]|限[らり])(?:ない|ません|ん)|そんなことは(?:ない|ありません)"
    "|(?:実際|実|本当|現実|事実)は.{0,4}?(?:逆|反対|違)|(?:賛成|同意)(?:でき|し)(?:ない|ません)"
    r"|\b(?:that|this|it)(?:'s| is| was) (?:\w+ ){0,2}?(?:myth|wrong|false|nonsense|untrue"
    r"|misconception|backwards|not (?:\w+ )?(?:true|so|right|the case))\b"
    r"|\b(?:that|this|it) isn't (?:\w+ )?(?:true|so|right|the case)\b"
    r"|\bi (?:\w+ )?(?:don't|do not) (?:buy|believe|agree|think so)|\bi disagree\b"
    r"|\b(?:says?|shows?|suggests?) otherwise\b|\bthe (?:opposite|reverse) is true\b"
)
_MOST_SENTENCES = 6  # in one passage: a list, or a thought told in short steps
_CENTRES = 2  # the nearest sentences, around which longer and shorter passages are tried
_MOST_EXTRA = 8  # such passages for each
_CLAUSE = re.compile(r".+?(?:[、，；：—]+|[,;:] |$)")
# Lengths, as multiples of the anchor's:
_LONGEST_RUN = 2.2  # of several sentences
_LONG_SENTENCE = 1.3  # from which a sentence is also tried clause by clause
_SHORTEST, _SHORTEST_PART = 0.4, 1.0

_NOISE, _OFF_TOPIC = 0.02, 0.1  # cosines


class Passage(NamedTuple):
    text: str
    cosine: float  # with the anchor
    rest: str  # what is left of its last sentence, and the next one, which may take it back
    is_padded: bool = False  # of several sentences, and further from the anchor than one of them


def split_offers(sentences: Sequence[str], *, of_work: bool = True) -> tuple[list[str], list[str]]:
    """What a reply asserts, and its offers to go back or `of_work` on a subject, each in order."""
    asserted: list[str] = []
    offers: list[str] = []
    for sentence in sentences:
        offer, rest = _offer_in(sentence)
        if of_work and rest and _offers_work(rest):
            offer, rest = sentence, ""
        # In "We were talking about X. Shall we go back?" the first sentence is part of the offer.
        if offer and not rest and asserted and _RECALLS_TOPIC.search(_plain(asserted[-1])):
            offer = f"{asserted.pop()} {offer}"
        if offer:
            offers.append(offer)
        if rest:
            asserted.append(rest)
    return asserted, offers


def denies(text: str) -> bool:
    """Whether `text` calls a claim untrue, as "That's a myth" and それは誤解だ do."""
    return bool(_DENIAL.search(_plain(text)))


def is_question(text: str) -> bool:
    return bool(re.search(r"(?:\?|[すうん]か。)\W*$", _plain(text)))


def nearest_passages(sentences: Sequence[str], anchor: str, embedder: Embedder) -> list[Passage]:
    """Every sentence and pair, and near the closest ones, lists and parts of long sentences."""
    target = embedder.embed([anchor])[0]

    def scored(rests: dict[str, str]) -> list[Passage]:
        cosines = (embedder.embed(list(rests)) @ target).tolist() if rests else []
        return list(map(Passage, rests, cosines, rests.values()))

    count = len(sentences)
    singles = scored({text: _after(sentences, at) for at, text in enumerate(sentences)})
    further = {
        join_sentences(*sentences[at : at + 2]): _after(sentences, at + 1)
        for at in range(count - 1)
    }
    for centre in sorted(singles, key=lambda each: -each.cosine)[:_CENTRES]:
        at = sentences.index(centre.text)
        further |= _best_sized(
            [*_runs(sentences, at, anchor), *_parts(sentences, at, anchor)], anchor
        )
    # A scrap such as "Cuです。" can lie near anything, and would take the place of a real passage.
    found = {each.text: each for each in (*scored(further), *singles)}.values()
    long_enough = [
        each._replace(is_padded=_is_padded(each, singles))
        for each in found
        if size_of(each.text) >= _SHORTEST * size_of(anchor)
    ]
    return sorted(long_enough, key=lambda each: -each.cosine)


def words_around(passage: str, sentences: Sequence[str]) -> str:
    """The sentences of `passage`, with the one before and the two after."""
    places = [at for at, each in enumerate(sentences) if each in passage or passage in each]
    return " ".join(sentences[max(places[0] - 1, 0) : places[-1] + 3]) if places else passage


def size_of(text: str) -> int:
    """A length that can be compared across Japanese and English."""
    return sum(2 if character.isascii() else 5 for character in text)


def _is_padded(passage: Passage, singles: Sequence[Passage]) -> bool:
    """The answer to the off-topic line, joined to a passage, can turn the model's reading."""
    own = [each.cosine for each in singles if each.text in passage.text]
    return len(own) > 1 and (passage.cosine < max(own) - _NOISE or min(own) < _OFF_TOPIC)


def _offer_in(sentence: str) -> tuple[str, str]:
    """The part of a sentence that offers, and the part that asserts; either may be empty."""
    text = _plain(sentence)
    is_japanese_offer = _OFFER_JA.search(text) and _ABOUT_TALK_JA.search(text)
    if is_japanese_offer or _BARE_OFFER_JA.fullmatch(text):
        return sentence, ""
    if not _OFFER_EN.search(text):
        return "", sentence
    # "Let's go back to this: X" goes on to say X; "Shall we go back to this: X?" does not.
    lead, *rest = re.split(r":|—| - ", sentence, maxsplit=1)
    if rest and _OFFER_EN.search(_plain(lead)) and not is_question(sentence):
        return lead.strip(), rest[0].strip()
    return sentence, ""


def _offers_work(sentence: str) -> bool:
    text = _plain(sentence)
    return bool(_SERVICE_EN.search(text) or _SERVICE_JA.search(text))


def _plain(text: str) -> str:
    return fold(text).replace("’", "'")


def _after(sentences: Sequence[str], at: int) -> str:
    return sentences[at + 1] if at + 1 < len(sentences) else ""


def _runs(sentences: Sequence[str], at: int, anchor: str) -> Iterator[tuple[str, str]]:
    """Three or more short sentences, or items of a list, with the one at `at` among them."""
    for start in range(max(at - _MOST_SENTENCES + 1, 0), at + 1):
        for end in range(max(start + 3, at + 1), min(start + _MOST_SENTENCES, len(sentences)) + 1):
            text = _as_one(sentences[start:end])
            if size_of(text) <= _LONGEST_RUN * size_of(anchor):
                yield text, _after(sentences, end - 1)


def _parts(sentences: Sequence[str], at: int, anchor: str) -> Iterator[tuple[str, str]]:
    """Adjacent clauses of a long sentence, about as long as the anchor or a little more."""
    if size_of(sentences[at]) < _LONG_SENTENCE * size_of(anchor):
        return
    clauses = _CLAUSE.findall(sentences[at])
    for start in range(len(clauses)):
        ends = range(start + 1, len(clauses) + 1)
        shortest = _SHORTEST_PART * size_of(anchor)
        long_enough = [end for end in ends if size_of("".join(clauses[start:end])) >= shortest]
        for end in long_enough[:2]:
            if text := "".join(clauses[start:end]).strip(" 、，；：—,;:"):
                yield text, "".join(clauses[end:]) + _after(sentences, at)


def _best_sized(passages: list[tuple[str, str]], anchor: str) -> dict[str, str]:
    """A restatement tends to be a little longer than the anchor."""
    ideal = 1.25 * size_of(anchor)
    return dict(sorted(passages, key=lambda each: abs(size_of(each[0]) - ideal))[:_MOST_EXTRA])


def _as_one(sentences: Sequence[str]) -> str:
    """Items of a list have no full stop, and are joined as clauses."""
    text = sentences[0]
    for sentence in sentences[1:]:
        if text[-1].isalnum():
            text += "、" if language_of(text) == "ja" else ", "
        elif text[-1].isascii():
            text += " "
        text += sentence
    return text
