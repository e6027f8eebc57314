"""Reading `turns_log.json`, one array, a record at a time."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError, cause_of
from hakotui.base.files import Utf8File
from hakotui.base.json_records import ArrayItems, Piece
from hakotui.base.json_text import parse_json
from hakotui.base.limits import MAX_RECORD_BYTES, MEBIBYTE, RECORD_TOO_LARGE
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_mapping
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import decode_turn
from hakotui.runs.formats.location import JSON_LOG
from hakotui.runs.formats.source import Batch, Span, TurnSource, offset_and_length, span_of
from hakotui.runs.turn import Turn

_NOT_AN_ARRAY = msg("not a JSON array of turns; for one record per line, name it turns_log.jsonl")
_INDENTED_START = re.compile(rb"\[\s*?(\n[ \t]+)\{\r?\1[ \t]")


class JsonArrayLog(TurnSource[Span]):
    file_name = JSON_LOG

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self._source = Utf8File(path)
        self._counted_to, self._line = 0, 1

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() == ".json"

    def batches(self) -> Iterator[Batch[Span]]:
        opening, start = self._opening()
        if not opening:
            self.unfinished = True
        elif not opening.startswith(b"["):
            raise InputError(_NOT_AN_ARRAY, self.path, 1)
        elif indented := _INDENTED_START.match(opening):
            yield from self._decoded(self._by_indent(start, indented.group(1)))
        else:
            yield from self._decoded(self._by_brackets(start))

    def _opening(self) -> tuple[bytes, int]:
        """How the file starts, and the offset just after its first character."""
        head = self._source.read(self._source.start, 4096)
        return head.lstrip(), self._source.start + _leading_space(head) + 1

    def _decoded(self, split: Iterator[list[Piece]]) -> Iterator[Batch[Span]]:
        size = max(self._source.size(), 1)
        for pieces in split:
            if pieces:
                self.progress = pieces[-1][1] / size
            yield self._turns_in(pieces)

    def turn(self, reference: Span) -> Turn:
        return decode_turn(self._source.read(*offset_and_length(reference)))

    def turns(self, references: Sequence[Span]) -> list[Turn]:
        return list(map(decode_turn, self._source.read_many(map(offset_and_length, references))))

    def record(self, reference: Span) -> dict[str, Any]:
        return as_mapping(parse_json(self._source.read(*offset_and_length(reference))))

    def _turns_in(self, pieces: list[Piece]) -> Batch[Span]:
        for data, offset in pieces:
            if data is None or len(data) > MAX_RECORD_BYTES:
                self._reject(RECORD_TOO_LARGE, offset + _leading_space(data or b""))
                continue
            try:
                turn = decode_turn(data)
            except ValueError as error:
                # Split by indent, a piece may hold a good record and a neighbour that is not one.
                parts = ArrayItems([data + b"]"], offset)
                items = list(chain.from_iterable(parts))
                if len(items) > 1 and parts.rest == b"":
                    yield from self._turns_in(items)
                else:
                    self._reject(cause_of(error), offset + _leading_space(data))
                continue
            if turn.bad_values:
                self.note_bad_values(turn, self._line_at(offset + _leading_space(data)))
            yield turn, span_of(offset, len(data))

    def _by_indent(self, offset: int, indent: bytes) -> Iterator[list[Piece]]:
        """Strings hold no raw newline, so this is exact, and finds the record after a bad one."""
        opener, buffer, skipping = indent + b"{", b"", False
        for chunk in self._source.chunks(offset):
            buffer += chunk
            pieces, start = list[Piece](), 0
            while (end := buffer.find(opener, start + 1)) >= 0:
                piece = buffer[start:end].rstrip(b", \t\r\n")
                if piece and not skipping:
                    pieces.append((piece, offset + start))
                start, skipping = end, False
            yield pieces
            if skipping or len(buffer) - start > MAX_RECORD_BYTES:
                if not skipping:
                    self._reject(RECORD_TOO_LARGE, offset + start + 1)
                start, skipping = len(buffer) - len(opener) - 1, True
            buffer, offset = buffer[start:], offset + start
        last = buffer.rstrip()
        self.unfinished = not last.endswith((b"\n]", indent + b"}]"))
        last = last.rstrip(b",") if self.unfinished else last[:-1].rstrip(b", \t\r\n")
        if not skipping and (not self.unfinished or last.endswith(indent + b"}")):
            yield [(last, offset)]

    def _by_brackets(self, offset: int) -> Iterator[list[Piece]]:
        items = ArrayItems(self._source.chunks(offset), offset)
        yield from items
        self.unfinished = items.rest is None
        if items.rest:
            self._reject(msg("there is more after the end of the array"), items.offset)

    def _reject(self, problem: Words, offset: int) -> None:
        self.damage.add(InputError(problem, self.path, self._line_at(offset)))

    def _line_at(self, offset: int) -> int:
        while self._counted_to < offset:
            length = min(offset - self._counted_to, MEBIBYTE)
            self._line += self._source.read(self._counted_to, length).count(b"\n")
            self._counted_to += length
        return self._line


def _leading_space(data: bytes) -> int:
    return len(data) - len(data.lstrip())
