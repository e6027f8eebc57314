"""Finding a loop inside one speech, and telling it from はいはい, laughter or a refrain."""

import re
from collections import defaultdict
from typing import NamedTuple

SHORTEST_LOOP = 40  # characters
_FEWEST_TIMES = 5
_LONG_PASSAGE, _FEWEST_LONG_PASSAGES = 25, 3
_LETTERS_OF_A_SOUND, _LONGEST_SOUND = 3, 100  # はい, あはは, "ha": people draw these out
_LONGEST_PASSAGE = 1000
# The shortest loop holds one of these samples, and the same text again one passage on.
_SAMPLE, _STRIDE = 6, 24
_PERIODS_TRIED = 8  # a sample may also recur within the passage
_SHORTEST_SENTENCE = 5
_SENTENCES_SHARE = 2 / 3  # a refrain leaves more than the rest to its verses
_SENTENCE = re.compile(r"[^\W\d][^。！？.!?\n]*")
_NUMBERS = re.compile(r"\d+")


class Loop(NamedTuple):
    times: int
    spans: list[tuple[int, int]]  # all but the first time


def loop_in(speech: str) -> Loop | None:
    """The first loop. Ordinary speech costs one `find` for each `_STRIDE` characters."""
    recurs = False
    for place in range(_STRIDE - 1, len(speech) - SHORTEST_LOOP + _STRIDE, _STRIDE):
        sample, reach = speech[place : place + _SAMPLE], place + _SAMPLE + _LONGEST_PASSAGE
        again, tried = place, 0
        while (again := speech.find(sample, again + 1, reach)) > 0 and tried < _PERIODS_TRIED:
            if loop := _back_to_back(speech, place, again - place):
                return loop
            recurs, tried = True, tried + 1
    return _same_sentences(speech) if recurs else None


def _back_to_back(speech: str, place: int, period: int) -> Loop | None:
    start, end = place, place + period
    while start and speech[start - 1] == speech[start - 1 + period]:
        start -= 1
    while end < len(speech) and speech[end] == speech[end - period]:
        end += 1
    # The last time may lack the space or line break that parts the others.
    times = (end - start + speech[start + period - 1].isspace()) // period
    if times < (_FEWEST_LONG_PASSAGES if period >= _LONG_PASSAGE else _FEWEST_TIMES):
        return None
    passage = speech[start : start + period]
    if end - start < (_LONGEST_SOUND if _is_sound(passage) else SHORTEST_LOOP):
        return None
    return Loop(times, [(start + period, end)])


def _same_sentences(speech: str) -> Loop | None:
    """A loop that counts, or that puts a word between its rounds."""
    places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    total = 0
    for sentence in _SENTENCE.finditer(speech):
        total += len(sentence[0])
        places[_NUMBERS.sub("", sentence[0]).strip()].append(sentence.span())
    looped = [
        spans
        for text, spans in places.items()
        if len(spans) >= _FEWEST_TIMES and len(text) >= _SHORTEST_SENTENCE and not _is_sound(text)
    ]
    covered = sum(end - start for spans in looped for start, end in spans)
    if covered < max(SHORTEST_LOOP, total * _SENTENCES_SHARE):
        return None
    return Loop(max(map(len, looped)), sorted(span for spans in looped for span in spans[1:]))


def _is_sound(text: str) -> bool:
    return sum(map(str.isalpha, set(text.lower()))) <= _LETTERS_OF_A_SOUND
