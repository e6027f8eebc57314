"""Why a phrase got no suggestion."""

from enum import Enum

from hakotui.matcher import by_words
from hakotui.matcher.denoted import denoted
from hakotui.matcher.result import Match


class Unmatched(Enum):
    ABSENT = "not in the world", "Not in the world"
    NO_OBJECT = "no object", "It names no object"
    MOVEMENT = "a movement", "It is a movement, to something that the world has"

    def __init__(self, brief: str, sentence: str) -> None:
        self.brief, self.sentence = brief, sentence


def why_unmatched(match: Match) -> Unmatched:
    """For a match without candidates. It may load the dictionary."""
    nouns = denoted(match.query)
    if not nouns:
        return Unmatched.NO_OBJECT
    if nouns[-1].is_destination and by_words.rank(nouns[-1].phrase, match.objects):
        return Unmatched.MOVEMENT
    return Unmatched.ABSENT
