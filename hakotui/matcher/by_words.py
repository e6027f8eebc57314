"""The default matcher: rules on words, readings, clippings and typing slips, the surest first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hakotui.base.messages import Words, clauses, msg, plural
from hakotui.language.morphology import senses, tokens
from hakotui.language.spelling import as_katakana, spelling_key
from hakotui.matcher import wordlists as lists
from hakotui.matcher.names import Name, NameIndex, index_of, is_generic, meanings_of
from hakotui.matcher.phrases import LONGEST_PHRASE, Tail, tails_of
from hakotui.matcher.result import Candidate, Objects
from hakotui.matcher.terms import (
    KANJI,
    KATAKANA,
    Term,
    Word,
    agreement,
    clean,
    contradicts,
    english_words,
    is_english,
    nouns,
    synonym_groups,
)
from hakotui.matcher.wordlists import CLASSES

# SudachiDict numbers its synonym groups from its list of abbreviations onwards.
_ABBREVIATION_GROUPS = range(1500)
_VOWELS = frozenset("aeiouy")
# Scores rank the rules; they are not probabilities.
_SCORES = {
    "exact": 1.0,
    "spelling": 0.98,
    "alias": 0.97,
    "reading": 0.95,
    "short": 0.88,
    "clipping": 0.88,
    "form": 0.85,
    "typo": 0.83,
    "synonym": 0.8,
    "kind": 0.78,
}
_INSIDE_A_PHRASE = 0.03
_AMBIGUOUS = 0.05
_LONGEST_MENTION = 6  # words
# Each rule's reason: if it fits the object's name, and if it fits an alias.
_SHORT = msg("the main word of its name"), msg("the main word of one of its aliases")
_CLIPPING = msg("a clipping of its name"), msg("a clipping of one of its aliases")
_FULL_FORM = msg("the full form of its name"), msg("the full form of one of its aliases")
_FORM = (
    msg("its name without the word for its form"),
    msg("one of its aliases without the word for its form"),
)
_TYPO = msg("one slip away from its name"), msg("one slip away from one of its aliases")
_SYNONYM = (
    msg("a dictionary synonym of its name"),
    msg("a dictionary synonym of one of its aliases"),
)


@dataclass(frozen=True)
class _Hit:
    name: Name
    method: str
    reason: Words
    names_the_noun: bool = False  # the reason already says what the phrase is about


def rank(query: str, objects: Objects) -> list[Candidate]:
    """The objects that the phrase denotes: one, unless it fits several equally."""
    if query in objects.names and not is_generic(query):
        return [Candidate(query, 1.0, "exact", msg("the object's own name"))]
    index, tails = index_of(objects), tails_of(clean(query))
    for tail in tails:
        if is_generic(tail.term.text):
            break
        for rule in (_kind,) if tail.in_compound else _RULES:
            hits = [
                hit for hit in rule(tail, index) if not contradicts(tail.before, hit.name.left_out)
            ]
            if hits:
                return _candidates(hits, tail)
        if tail.term.text in lists.FALSE_COMPOUNDS:
            break
    return []


def mentioned(query: str, objects: Objects) -> list[str]:
    """The objects that the phrase names anywhere, in their order."""
    text, index = clean(query)[-LONGEST_PHRASE:], index_of(objects)
    words = english_words(text) if is_english(text) else [word.surface for word in tokens(text)]
    found: list[str] = []
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_MENTION, len(words)) + 1):
            key = spelling_key("".join(words[start:end]))
            is_one_kana = len(key) == 1 and "ぁ" <= key <= "ゖ"
            if key and not is_one_kana:
                found += (name.target for name in index.whole.spelled(key))
    return list(dict.fromkeys(found))


def _candidates(hits: Sequence[_Hit], tail: Tail) -> list[Candidate]:
    def fit(hit: _Hit) -> tuple[int, bool]:
        return agreement(tail.before, hit.name.left_out), not hit.name.is_alias

    best = max(map(fit, hits))
    chosen = {hit.name.target: hit for hit in reversed(hits) if fit(hit) == best}
    candidates = []
    for target, hit in sorted(chosen.items(), key=lambda item: (len(item[0]), item[0])):
        score, method, reason = _SCORES[hit.method], hit.method, hit.reason
        if not tail.is_whole:
            score -= _INSIDE_A_PHRASE
            if not hit.names_the_noun:
                reason = msg(
                    "the phrase is about {noun}, {reason}", noun=tail.term.text, reason=reason
                )
            method = "head" if method == "exact" else method
        if len(chosen) > 1:
            score -= _AMBIGUOUS
            reason = clauses(
                [reason, plural("{count} object fits", "{count} objects fit", len(chosen))]
            )
        candidates.append(Candidate(target, round(score, 2), method, reason))
    return candidates


def _same(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    likeness, names = index.whole.find(tail.term)
    for name in names:
        if name.is_alias:
            yield _Hit(name, "alias", msg("the scenario's alias {alias}", alias=name.term.text))
        elif name.target == tail.term.text and not tail.is_whole:
            reason = msg("the phrase is about {noun}, which is its name", noun=tail.term.text)
            yield _Hit(name, "exact", reason, names_the_noun=True)
        elif likeness == "reading":
            yield _Hit(name, likeness, msg("its name read the same"))
        else:
            yield _Hit(name, likeness, msg("its name in another spelling"))


def _short(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    for name in index.ends.find(tail.term)[1]:
        yield _Hit(name, "short", _SHORT[name.is_alias])


def _clipped(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    text = as_katakana(tail.term.text)
    for name in index.by_opening.get(text[:2], ()) if not tail.term.is_english else ():
        if _is_clipping(text, name.term) or _is_contraction(text, name.term.text):
            yield _Hit(name, "clipping", _CLIPPING[name.is_alias])
        elif _is_contraction(name.term.text, tail.term.text):
            yield _Hit(name, "synonym", _FULL_FORM[name.is_alias])


def _form(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    for name in index.stems.find(tail.term)[1]:
        yield _Hit(name, "form", _FORM[name.is_alias])


def _typo(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    near = process.extract(tail.term.key, index.keys, scorer=OSA.distance, score_cutoff=1)
    for name in (index.names[at] for _, _, at in near):
        if _is_typo(tail.term, name.term):
            yield _Hit(name, "typo", _TYPO[name.is_alias])


def _synonym(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    words = tail.term.words
    for meaning in meanings_of(tail.term):
        for name in index.by_meaning.get(meaning, ()):
            theirs = name.term.words
            if len(theirs) == len(words) and all(map(_mean_the_same, words, theirs)):
                yield _Hit(name, "synonym", _SYNONYM[name.is_alias])


def _mean_the_same(first: Word, second: Word) -> bool:
    """A word of several meanings is passed over, unless it is an abbreviation in letters."""
    ours, theirs = synonym_groups(first.text), synonym_groups(second.text)
    if ours.isdisjoint(theirs):
        return first.text == second.text
    return len(ours) == len(theirs) == 1 or first.text.isascii() != second.text.isascii()


def _kind(tail: Tail, index: NameIndex) -> Iterator[_Hit]:
    for name in index.whole.find(tail.term)[1]:
        if not name.is_alias:  # a short alias such as "door" would take in every other door
            reason = msg(
                "the phrase is about {noun}, of which it names a kind", noun=tail.term.text
            )
            yield _Hit(name, "kind", reason, names_the_noun=True)


_RULES: tuple[Callable[[Tail, NameIndex], Iterator[_Hit]], ...] = (
    _same,
    _short,
    _clipped,
    _form,
    _typo,
    _synonym,
)


def _is_abbreviation(word: str) -> bool:
    groups = synonym_groups(word)
    return len(groups) == 1 and min(groups) in _ABBREVIATION_GROUPS


def _is_clipping(start: str, name: Term) -> bool:
    """Whether `start`, given in katakana, is the name cut short, as マグ is of マグカップ."""
    full = as_katakana(name.text)
    if not full.startswith(start) or full == start:
        return False
    start, rest = name.text[: len(start)], name.text[len(start) :]
    groups, is_known = synonym_groups(start), bool(nouns(start))
    if groups & synonym_groups(name.text):
        return True
    is_abbreviation = _is_abbreviation(start)
    is_loan = len(start) > 2 and bool(KATAKANA.fullmatch(start))
    if rest in CLASSES:
        return is_abbreviation or (is_loan and not is_known)
    if not is_loan or len(name.words) > 1 or nouns(rest):
        return False
    # It stops in the middle of a word, and is no other word itself.
    return not is_known or (is_abbreviation and not nouns(name.text))


def _is_contraction(short: str, full: str) -> bool:
    """The starts of two words run together, as デジカメ is."""
    if not 2 < len(short) <= min(5, len(full) - 3) or short[:2] != full[:2]:
        return False
    if full.startswith(short):
        return False
    if not KATAKANA.fullmatch(full) or (nouns(short) and not _is_abbreviation(short)):
        return False
    seconds = [
        full[at:].replace("フォ", "ホ") for at in range(2, len(full) - 1) if senses(full[:at])
    ]
    return any(
        full.startswith(short[:cut]) and second.startswith(short[cut:])
        for cut in range(2, min(len(short), 4))
        for second in seconds
    )


def _is_typo(typed: Term, name: Term) -> bool:
    if typed.is_english != name.is_english or abs(len(typed.key) - len(name.key)) > 1:
        return False
    if OSA.distance(typed.key, name.key, score_cutoff=1) != 1:
        return False
    return _is_english_slip(typed, name) if typed.is_english else _is_japanese_slip(typed, name)


def _difference(first: str, second: str) -> tuple[int, str, str]:
    """Where the two differ, and what each has there."""
    start = 0
    while first[start:] and first[start : start + 1] == second[start : start + 1]:
        start += 1
    first, second = first[start:], second[start:]
    while first and first[-1:] == second[-1:]:
        first, second = first[:-1], second[:-1]
    return start, first, second


def _is_english_slip(typed: Term, name: Term) -> bool:
    """There is no English dictionary, so only edits that seldom give another word count."""
    ours, theirs = typed.key, name.key
    is_phrase = len(name.words) > 1
    if len(typed.words) == len(name.words):
        pairs = zip(typed.words, name.words, strict=True)
        ours, theirs = next(((a.text, b.text) for a, b in pairs if a.text != b.text), ("", ""))
    at, added, lost = _difference(ours, theirs)
    # The other words of a phrase, being right, are worth one more letter of this one.
    evidence = len(theirs) + 1 if is_phrase else len(theirs)
    if not (added + lost).isalpha() or evidence < 4 or nouns(ours):
        return False
    if len(added) == len(lost) == 2:  # swapped; two vowels of a short word may give another
        return is_phrase or len(theirs) > 5 or not set(added) <= _VOWELS
    if at == 0:
        return False
    if not (added and lost) and (added or lost) == theirs[at - 1]:  # doubled, or not
        return len(theirs) > 4 or is_phrase
    if at + len(lost) == len(theirs):  # the last letter often makes another word
        return len(theirs) > 6 and added not in ("r", "d", "y")
    if added and lost:
        return evidence > (6 if {added, lost} <= _VOWELS else 7)
    return len(theirs) > (3 if is_phrase else 6)


def _is_japanese_slip(typed: Term, name: Term) -> bool:
    _, added, lost = _difference(typed.key, name.key)
    if len(name.key) < 4 or KANJI.search(added + lost) or any(map(str.isascii, added + lost)):
        return False
    if nouns(typed.text) or nouns(as_katakana(typed.text)):
        return False
    # In a compound, the part that differs must not be a word of its own either.
    for cut in range(2, len(typed.text) - 2):
        start, end = typed.text[:cut], typed.text[cut:]
        if name.text.startswith(start) and nouns(start) and synonym_groups(end):
            return False
    own = {word.text for word in name.words}
    strange = [word.text for word in typed.words if word.text not in own]
    return not (len(strange) == 1 and _is_whole_word(strange[0]))


def _is_whole_word(text: str) -> bool:
    return bool(nouns(text)) and len(text) > (1 if KATAKANA.fullmatch(text) else 2)
