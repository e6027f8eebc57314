"""What a Japanese action handles or goes to, found by its grammar and without any world."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from hakotui.language.morphology import Token, tokens
from hakotui.matcher import action_words as lists
from hakotui.matcher.action_parts import Mention, Noun, Role, Sort, listed_sort
from hakotui.matcher.terms import KANJI, KATAKANA

_CASES = ("を", "に", "で", "から", "へ", "まで")
_AND = ("と", "や", "・")
_STATES = ("オン", "オフ", "横", "仰向け", "うつ伏せ")
_AUXILIARIES = ("居る", "有る", "行く", "来る", "見る", "仕舞う", "置く", "見せる")
_IN_HAND = ("手", "片手", "両手", "口", "小脇")
# As the second half of a compound, these only say how far the first half got.
_ASPECTS = ("始める", "続ける", "出す", "終える", "終わる", "直す", "回る", "掛ける", "込む")


@dataclass(frozen=True)
class _Argument:
    spans: tuple[tuple[int, int], ...]  # of words: the noun, then what it is of
    case: str
    opening: int  # the word with which its description starts


@dataclass(frozen=True)
class _Verb:
    names: frozenset[str]
    end: int
    describes: bool = False  # it belongs to the noun after it
    is_real: bool = True


@lru_cache(maxsize=4096)
def mentions_in(action: str) -> tuple[Mention, ...]:
    words = [word for word in tokens(action) if word.pos[0] != "空白"]
    found: list[Mention] = []
    for arguments, verb in _clauses(words):
        if verb.is_real:
            found += _mentions(action, words, arguments, verb.names)
    return tuple(found)


def _clauses(words: Sequence[Token]) -> Iterator[tuple[list[_Argument], _Verb]]:
    """Each verb that says what is done, with the nouns that depend on it."""
    pending: list[_Argument] = []
    at = opening = 0
    while at < len(words):
        if verb := _verb_at(words, at):
            at = verb.end
            if not verb.describes:
                yield pending, verb
                pending, opening = [], at
            else:  # 手紙を震える手で開く keeps its object; 本を読んだ日を思い出す does not
                has_another = any(word.surface in ("を", "が") for word in words[at:])
                pending = [] if has_another else [each for each in pending if each.case == "を"]
                if not verb.is_real and verb.names.isdisjoint(lists.NOT_HANDLING):
                    pending = []
        elif _is_nominal(words, at):
            chains, at = _noun_phrases(words, at)
            if case := _case_at(words, at):
                pending += (_Argument(chain, case, opening) for chain in chains)
                opening = at + 1
                at += 1
        else:
            at += 1
            opening = at if words[at - 1].pos[0] == "補助記号" else opening
    if pending:  # お茶を一口
        yield pending, _Verb(frozenset(), at)


def _case_at(words: Sequence[Token], at: int) -> str | None:
    if at == len(words):
        return None
    word = words[at]
    if word.surface == "も":
        return "を"
    if word.surface == "に" and at + 1 < len(words) and words[at + 1].surface in ("つい", "対し"):
        return "about"
    return word.surface if word.surface in _CASES else None


def _is_nominal(words: Sequence[Token], at: int) -> bool:
    word = words[at]
    if word.pos[0] in ("名詞", "代名詞", "接頭辞"):
        return True
    if word.pos[0] == "接尾辞":
        return word.pos[1] == "名詞的"
    following = words[at + 1] if at + 1 < len(words) else None
    if following is None or word.pos[0] not in ("動詞", "形状詞"):
        return False
    if word.pos[0] == "形状詞":  # スマートフォン
        return bool(KATAKANA.fullmatch(word.surface + following.surface))
    if not word.pos[5].startswith("連用形-一般"):
        return False
    # A verb's stem is a noun before を or の (はたきを), and may begin one (消しゴム).
    begins_clause = at == 0 or words[at - 1].pos[0] == "補助記号"
    return following.surface in ("を", "の") or (begins_clause and following.pos[0] == "名詞")


def _noun_phrases(words: Sequence[Token], at: int) -> tuple[list[tuple[tuple[int, int], ...]], int]:
    """Nouns joined by の, several if they are listed with と, and the word after them."""
    chains: list[tuple[tuple[int, int], ...]] = []
    chain: tuple[tuple[int, int], ...] = ()
    while True:
        start = at
        at += 1
        while at < len(words) and _is_nominal(words, at) and not _verb_at(words, at):
            start = at if _stands_apart(words[at - 1], words[at]) else start
            at += 1
        chain = ((start, at), *chain)
        joint = words[at].surface if at + 1 < len(words) else None
        following = _after_adjectives(words, at + 1)
        if following >= len(words) or not _is_nominal(words, following):
            break
        if joint in _AND and words[following].surface not in ("一緒", "共", "同時"):
            chains.append(chain)
            chain = ()
        elif joint != "の":
            break
        if _verb_at(words, following):
            break
        at = following
    return [*chains, chain], at


def _after_adjectives(words: Sequence[Token], at: int) -> int:
    while at < len(words) and (
        words[at].pos[0] == "連体詞"
        or (words[at].pos[0] == "形容詞" and words[at].pos[5].startswith("連体形"))
    ):
        at += 1
    return at


def _stands_apart(word: Token, following: Token) -> bool:
    """A count or a word of time before a noun is no part of it."""
    if following.pos[0] != "名詞" or following.pos[2].startswith("助数詞"):
        return False
    return word.pos[2] in ("副詞可能", "助数詞") or word.pos[0] == "代名詞"


def _verb_at(words: Sequence[Token], at: int) -> _Verb | None:
    word, end = words[at], at + 1
    is_done = end < len(words) and words[end].normalized == "為る"
    if word.pos[0] == "名詞" and is_done:
        names, end = {word.normalized, word.surface}, end + 1
    elif word.pos[0] == "動詞" and not _is_nominal(words, at):
        names = {word.normalized, word.dictionary_form, *_begun(word.normalized)}
        if end < len(words) and words[end].pos[0] == "動詞":
            second = words[end]
            whole = {word.surface + second.normalized, word.surface + second.dictionary_form}
            is_known = not whole.isdisjoint(lists.PHYSICAL | lists.ADJUSTING)
            keeps_first = second.normalized in _ASPECTS or not names.isdisjoint(lists.NOT_HANDLING)
            names = whole if is_known else whole | (names if keeps_first else {second.normalized})
            end += 1
    else:
        return None
    endings: list[Token] = []
    while end < len(words) and _is_ending(words[end], words[end - 1]):
        endings.append(words[end])
        end += 1
    is_real = not any(each.normalized in ("ない", "ず", "たい", "たがる") for each in endings)
    following, last = words[end : end + 3], words[end - 1]
    if not following or last.pos[0] == "助詞":
        return _Verb(frozenset(names), end, is_real=is_real)
    first = following[0]
    if first.surface in lists.UNREAL or first.surface in ("か", "の", "こと"):
        is_real = False
    elif first.surface == "に" and last.pos[5].startswith("連用形"):
        is_real = False  # 取りに行く
    elif first.surface == "と" and last.pos[5].startswith("意志推量形"):
        is_real = False
    describes = (
        is_real
        and last.pos[5].startswith(("連体形", "終止形"))
        and first.pos[0] in ("名詞", "接頭辞", "形容詞", "連体詞")
        and first.surface not in lists.SEQUENCE
    )
    return _Verb(frozenset(names), end, describes, is_real)


def _begun(verb: str) -> set[str]:
    """The verb of going or looking that one word such as 駆け出す or 見続ける is made of."""
    stems = (verb.removesuffix(aspect) for aspect in _ASPECTS if verb.endswith(aspect))
    return {tokens(stem + "ます")[0].normalized for stem in stems} & lists.NOT_HANDLING


def _is_ending(word: Token, before: Token) -> bool:
    if word.pos[0] == "助動詞" or word.surface in ("て", "で", "ながら", "つつ", "たり"):
        return True
    return before.surface in ("て", "で") and word.normalized in _AUXILIARIES


def _mentions(
    action: str, words: Sequence[Token], arguments: Sequence[_Argument], verb: frozenset[str]
) -> Iterator[Mention]:
    def head(argument: _Argument) -> str:
        start, end = argument.spans[0]
        return action[words[start].start : words[end - 1].end]

    objects = {head(each) for each in arguments if each.case == "を"}
    in_hand = any(each.case == "に" and head(each) in _IN_HAND for each in arguments)
    is_taken = in_hand or not verb.isdisjoint(lists.TAKING)
    is_physical = is_taken or not verb.isdisjoint(lists.PHYSICAL)
    is_gaze = not objects.isdisjoint(lists.GAZE) and verb.isdisjoint(("通す", "埋める"))
    handles = in_hand or verb.isdisjoint(lists.NOT_HANDLING)
    # オンにする and 横になる handle a thing, and so does climbing one.
    is_idiom = any(each.case == "に" and head(each) in _STATES for each in arguments)
    touches = is_idiom or not verb.isdisjoint(lists.TOUCHING)
    handles = handles or is_idiom or not verb.isdisjoint(("登る", "上る"))
    handles = handles or ("為る" in verb and not objects.isdisjoint(lists.WORN))  # 手袋をする
    if "作る" in verb and any(head(each).endswith(("手", "指", "腕")) for each in arguments):
        return  # a sign that is made with the hands
    goes = not (is_gaze or verb.isdisjoint(lists.GOING))
    for argument in arguments:
        case, role = argument.case, Role.MEANS
        if case in ("に", "へ", "まで") and goes:
            role = Role.DESTINATION
        elif not handles or case in ("about", "まで"):
            continue
        elif case == "を":
            role = Role.OBJECT
        elif (
            is_gaze
            or (case in ("に", "へ") and not touches)
            or (case == "から" and (not objects or objects <= lists.BODY))
        ):
            continue
        if head(argument) in lists.WORN and not verb.isdisjoint(lists.ADJUSTING):
            continue
        is_object = role is Role.OBJECT
        nouns = (
            _noun(action, words, span, argument.opening, is_physical and is_object and not index)
            for index, span in enumerate(argument.spans)
        )
        is_product = is_object and not verb.isdisjoint(lists.PRODUCING)
        mention = Mention(tuple(nouns), role, is_taken and is_object, is_product)
        if case != "で" or mention.nouns[0].sort is not Sort.PLACE:  # 窓のそばで only says where
            yield mention


def _noun(
    action: str, words: Sequence[Token], span: tuple[int, int], opening: int, is_physical: bool
) -> Noun:
    own = list(words[span[0] : span[1]])
    counted = next((i for i, word in enumerate(own) if i and word.pos[1] == "数詞"), len(own))
    own = own[:counted]  # りんご一個
    start, end = own[0].start, own[-1].end
    phrase = action[words[min(opening, span[0])].start : end]
    text = action[start:end]
    return Noun(text, start, phrase, _sort_of(text, own, is_physical), own[-1].surface)


def _sort_of(text: str, own: Sequence[Token], is_physical: bool) -> Sort:
    last = own[-1]
    bare = [word for word in own if word.pos[0] != "接頭辞"] or list(own)
    whole = listed_sort(text, "".join(word.normalized for word in bare))
    if whole:
        return whole
    if text == "さ" or last.pos[0] == "代名詞" or last.pos[2] == "人名" or own[0].pos[1] == "数詞":
        return Sort.NOTHING if own[0].pos[1] != "数詞" else Sort.PLACE
    is_of_body = text.partition("の")[0] in lists.BODY or text[-1] in "汗涙髪息"  # 手の甲
    if is_of_body or (text[0] in "両片右左上下" and text[1:] in lists.BODY):
        return Sort.BODY
    if len(bare) > 1 and (by_end := listed_sort(last.surface, last.normalized)):
        # One kanji at the end may not mean what it means alone: 懐中電灯, 食べ物.
        if len(last.surface) == 1 and by_end in (Sort.PART, Sort.FITTING):
            return Sort.FITTING
        if last.surface not in ("物", "品", "図", "形", "線"):
            return by_end
    if last.pos[2] == "副詞可能" or (len(text) > 1 and text.endswith(lists.ABSTRACT_ENDINGS)):
        return Sort.THING if is_physical and text.endswith("さ") else Sort.NOTHING
    is_deed = last.pos[2] in ("サ変可能", "形状詞可能", "サ変形状詞可能")
    is_thing = is_physical or text in lists.ALSO_THINGS or bool(KATAKANA.fullmatch(last.surface))
    return Sort.NOTHING if not is_thing and (is_deed or _is_verb_stem(text)) else Sort.THING


def _is_verb_stem(text: str) -> bool:
    """As 苛立ち and 輝き are. Names in kana alone, such as はさみ, are things."""
    if not KANJI.match(text) or KANJI.match(text[-1]):
        return False
    first = tokens(text + "ます")[0]
    return first.surface == text and first.pos[0] == "動詞"


def noun_phrase(text: str) -> list[Mention]:
    """What a blocked target is about: its last nouns, or where it leads if it is a movement."""
    words = tokens(text)
    ends_in_noun = bool(words) and _is_nominal(words, len(words) - 1)
    if not ends_in_noun and (found := mentions_in(text)):
        return list(found)
    if not ends_in_noun and any(word.surface in _CASES for word in words[1:]):
        return []
    last_comma = max(text.rfind("、"), text.rfind(","))
    found = mentions_in(text + "を持つ")
    taken = [each for each in found if each.is_taken and each.nouns[0].start > last_comma]
    return [Mention(each.nouns) for each in taken]
