"""Where two dialogues part: turn by turn, and character by character."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from hakotui.base.messages import Message, msg, plural
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said

Pieces = list[tuple[str, bool]]  # text, and whether the other side lacks it

_LONGEST = 3000  # the matcher is quadratic; the rest is compared as one piece
_SHORTEST_MATCH = 2  # single shared kana are chance


@dataclass(frozen=True)
class Pair:
    number: int
    left: Row | None
    right: Row | None

    @property
    def rows(self) -> list[Row]:
        return [row for row in (self.left, self.right) if row]


@dataclass(frozen=True)
class Parting:
    number: int | None  # `None` if they agree in every turn that both have
    compared: int  # turns that both have, before that one
    rests_on_previews: bool
    may_be_sooner: bool = False  # an earlier turn could not be compared

    @property
    def sentence(self) -> Message:
        if self.number is not None and self.may_be_sooner:
            return msg("they part by turn {number}", number=self.number)
        if self.number is not None:
            return msg("they part at turn {number}", number=self.number)
        if not self.compared:
            return msg("no turn has text in both")
        same = plural(
            "the same in the {count} shared turn",
            "the same in all {count:,} shared turns",
            self.compared,
        )
        kept = msg("as far as the logs keep the text")
        return msg("{claim}, {limit}", claim=same, limit=kept) if self.rests_on_previews else same

    @property
    def title(self) -> Message:
        """For above the turn at which they part."""
        if self.may_be_sooner:
            return msg("They part by turn {number}", number=self.number)
        return msg("They part at turn {number}", number=self.number)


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


def paired_rows(left: Sequence[Row], right: Sequence[Row]) -> list[Pair]:
    ours, theirs = ({row.number: row for row in rows} for rows in (left, right))
    return [Pair(number, ours.get(number), theirs.get(number)) for number in sorted(ours | theirs)]


def parting_of(left: Run, right: Run, pairs: Sequence[Pair]) -> Parting:
    """Reads the disk, and may raise `InputError`."""
    compared, on_previews = 0, False
    for index, pair in enumerate(pairs):
        if not (pair.left and pair.right):
            continue
        if pair.left.text_hash is None or pair.left.text_hash != pair.right.text_hash:
            turns = left.turn(pair.left), right.turn(pair.right)
            agree = _agree(*turns)
            if agree is None:
                continue
            if not agree:
                return Parting(pair.number, compared, on_previews, compared < index)
            on_previews |= any(turn.text_cut for turn in turns)
        compared += 1
    return Parting(None, compared, on_previews)


def _pieces(text: str, shared: list[tuple[int, int]]) -> Pieces:
    pieces, position = [], 0
    for start, size in [*shared, (len(text), 0)]:
        pieces += [(text[position:start], True), (text[start : start + size], False)]
        position = start + size
    return [piece for piece in pieces if piece[0]]


def _agree(left: Turn, right: Turn) -> bool | None:
    """By the speech; by the Thought where a preview ends before it. `None` without either."""
    one, other = said(left), said(right)
    for texts in ((one.speech, other.speech), (one.thought, other.thought)):
        shorter, longer = sorted(("".join((text or "").split()) for text in texts), key=len)
        if shorter:
            is_cut = left.text_cut or right.text_cut
            return longer.startswith(shorter.rstrip(".…")) if is_cut else shorter == longer
    return None
