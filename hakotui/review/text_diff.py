"""Character-level differences, made for reading rather than for being shortest."""

from difflib import SequenceMatcher

Pieces = list[tuple[str, bool]]  # text, and whether the other side lacks it

_LONGEST = 3000  # the matcher is quadratic; the rest is compared as one piece
_SHORTEST_MATCH = 2  # single shared kana are chance


def character_diff(before: str, after: str) -> tuple[Pieces, Pieces]:
    matcher = SequenceMatcher(None, before[:_LONGEST], after[:_LONGEST], autojunk=False)
    shared = [
        (start, other, size)
        for start, other, size in matcher.get_matching_blocks()
        if size >= _SHORTEST_MATCH
        or (size and (start == other == 0 or start + size == len(before)))
    ]
    return (
        _pieces(before, [(start, size) for start, _, size in shared]),
        _pieces(after, [(start, size) for _, start, size in shared]),
    )


def _pieces(text: str, shared: list[tuple[int, int]]) -> Pieces:
    pieces, position = [], 0
    for start, size in [*shared, (len(text), 0)]:
        pieces += [(text[position:start], True), (text[start : start + size], False)]
        position = start + size
    return [piece for piece in pieces if piece[0]]
