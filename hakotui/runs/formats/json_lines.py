"""Following a JSON Lines file as it grows."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from hakotui.base.errors import InputError, cause_of
from hakotui.base.files import Utf8File
from hakotui.base.json_records import LINES_SUFFIXES
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import RECORD_TOO_LARGE
from hakotui.base.messages import Words
from hakotui.base.values import as_mapping
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import decode_turn
from hakotui.runs.formats.location import JSONL_LOG
from hakotui.runs.formats.source import (
    Batch,
    Reference,
    Span,
    TurnSource,
    offset_and_length,
    span_of,
)
from hakotui.runs.info import Damage
from hakotui.runs.turn import Turn


class Lines(NamedTuple):
    """As columns, which take no work per line."""

    texts: Sequence[bytes]
    offsets: Sequence[int]
    numbers: Sequence[int]


class LineFollower:
    """Hands out each line of a growing file once."""

    def __init__(self, path: Path, damage: Damage) -> None:
        self.source = Utf8File(path)
        self.position = self.source.start
        self.has_cut_tail = False
        self.damage = damage
        self._line = 1
        self._open_ended = False  # the last line handed out had no line end yet

    def lines(self) -> Iterator[Lines]:
        """Batches of lines. A half-written last line waits."""
        self.has_cut_tail = False
        for lines, bounds in self.source.line_batches(self.position):
            if lines is None:
                self.reject(RECORD_TOO_LARGE, self._line)
                self._pass(1, bounds[-1], is_open=self.source.read(bounds[-1] - 1, 1) != b"\n")
            elif not lines:
                yield Lines([], [], ())
            elif (is_open := not lines[-1].endswith(b"\n")) and not _is_whole(lines[-1]):
                self.has_cut_tail = not lines[-1].isspace()
            else:
                numbers = range(self._line, self._line + len(lines))
                self._pass(len(lines), bounds[-1], is_open=is_open)
                yield _without_blanks(Lines(lines, bounds[:-1], numbers))

    def _pass(self, count: int, end: int, *, is_open: bool) -> None:
        self._line += count - is_open
        self.position, self._open_ended = end, is_open

    def reject(self, problem: Words, line: int) -> None:
        self.damage.add(InputError(problem, self.source.path, line))

    def can_read_on(self) -> bool:
        """Not in a converted copy, before the encoding shows, or if the last line goes on."""
        if self.source.is_converted or self.position <= self.source.start:
            return False
        return not self._open_ended or self.source.read(self.position, 1) in b"\r\n"


def _without_blanks(lines: Lines) -> Lines:
    if not any(map(bytes.isspace, lines.texts)):
        return lines
    kept = [not text.isspace() for text in lines.texts]
    texts, offsets, numbers = lines
    return Lines([*compress(texts, kept)], [*compress(offsets, kept)], [*compress(numbers, kept)])


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(parse_json(line), dict)
    except JsonError:
        return False


class GrowingFile(TurnSource[Reference]):
    """A file of lines. Calling `batches` again reads only what was appended."""

    grows = True

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self.follower = LineFollower(path, self.damage)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() in LINES_SUFFIXES

    def can_read_on(self) -> bool:
        return self.follower.can_read_on()

    @abstractmethod
    def turns_in(self, lines: Lines) -> Batch[Reference]:
        """The turns that the lines complete. A damaged line goes to `follower.reject`."""

    def batches(self) -> Iterator[Batch[Reference]]:
        size = max(self.follower.source.size(), 1)
        for lines in self.follower.lines():
            self.progress = min(self.follower.position / size, 1)
            yield self.turns_in(lines)
        self.unfinished = self.follower.has_cut_tail


class JsonLinesLog(GrowingFile[Span]):
    file_name = JSONL_LOG

    def turns_in(self, lines: Lines) -> Batch[Span]:
        """Lazily: a turn is used while it is still in the CPU's cache."""
        for line, offset, number in zip(*lines, strict=True):
            try:
                turn = decode_turn(line)
            except ValueError as error:
                self.follower.reject(cause_of(error), number)
                continue
            if turn.bad_values:
                self.note_bad_values(turn, number)
            yield turn, span_of(offset, len(line))

    def turn(self, reference: Span) -> Turn:
        return decode_turn(self.follower.source.read(*offset_and_length(reference)))

    def turns(self, references: Sequence[Span]) -> list[Turn]:
        return list(
            map(decode_turn, self.follower.source.read_many(map(offset_and_length, references)))
        )

    def record(self, reference: Span) -> dict[str, Any]:
        return as_mapping(parse_json(self.follower.source.read(*offset_and_length(reference))))
