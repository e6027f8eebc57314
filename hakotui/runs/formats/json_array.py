"""Reading `turns_log.json`, one array, a record at a time."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.files import Utf8File
from hakotui.base.json_text import Pieces, length_of_item, parse_json, split_items
from hakotui.base.limits import MAX_RECORD_BYTES, MEBIBYTE, RECORD_TOO_LARGE
from hakotui.base.values import as_mapping
from hakotui.runs.formats.decoder import decode_turn
from hakotui.runs.formats.source import Batch, Span, TurnSource, offset_and_length, span_of
from hakotui.runs.location import JSON_LOG
from hakotui.runs.outcome import Classifier
from hakotui.runs.turn import Turn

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
            mend = "for one record per line, name it turns_log.jsonl"
            raise InputError(f"not a JSON array of turns; {mend}", self.path, 1)
        elif indented := _INDENTED_START.match(opening):
            yield from self._decoded(self._by_indent(start, indented.group(1)))
        else:
            yield from self._decoded(self._by_brackets(start))

    def _opening(self) -> tuple[bytes, int]:
        """How the file starts, and the offset just after its first character."""
        head = self._source.read(self._source.start, 4096)
        return head.lstrip(), self._source.start + _leading_space(head) + 1

    def _decoded(self, split: Iterator[Pieces]) -> Iterator[Batch[Span]]:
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

    def _turns_in(self, pieces: Pieces) -> Batch[Span]:
        for data, offset in pieces:
            try:
                if len(data) > MAX_RECORD_BYTES:
                    raise ValueError(RECORD_TOO_LARGE)
                turn = decode_turn(data)
            except ValueError as error:
                # Split by indent, a piece may hold a good record and a neighbour that is not one.
                items, rest = split_items(data + b",", offset)
                if len(items) > 1 and not rest:
                    yield from self._turns_in(items)
                else:
                    self._reject(str(error), offset + _leading_space(data))
                continue
            if turn.bad_values:
                self.note_bad_values(turn, self._line_at(offset + _leading_space(data)))
            yield turn, span_of(offset, len(data))

    def _by_indent(self, offset: int, indent: bytes) -> Iterator[Pieces]:
        """Strings hold no raw newline, so this is exact, and finds the record after a bad one."""
        opener, buffer, skipping = indent + b"{", b"", False
        for chunk in self._source.chunks(offset):
            buffer += chunk
            pieces, start = [], 0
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

    def _by_brackets(self, offset: int) -> Iterator[Pieces]:
        buffer, chunks = b"", self._source.chunks(offset)
        while chunk := next(chunks, None):
            # A long record is scanned from its start each time, so read as much again for it.
            buffer += chunk + b"".join(islice(chunks, len(buffer) // len(chunk)))
            pieces, rest = split_items(buffer, offset)
            offset, buffer = offset + len(buffer) - len(rest), rest
            yield pieces
            if len(buffer) > MAX_RECORD_BYTES:
                self._reject(RECORD_TOO_LARGE, offset + _leading_space(buffer))
                length = length_of_item(self._source.chunks(offset))
                if not length:
                    self.unfinished = length is None
                    return
                offset += length
                buffer, chunks = b"", self._source.chunks(offset)
        ending = buffer.strip()
        self.unfinished = not ending.startswith(b"]")
        if not self.unfinished and ending != b"]":
            self._reject("there is more after the end of the array", offset)

    def _reject(self, problem: str, offset: int) -> None:
        self.damage.add(InputError(problem, self.path, self._line_at(offset)))

    def _line_at(self, offset: int) -> int:
        while self._counted_to < offset:
            length = min(offset - self._counted_to, MEBIBYTE)
            self._line += self._source.read(self._counted_to, length).count(b"\n")
            self._counted_to += length
        return self._line


def _leading_space(data: bytes) -> int:
    return len(data) - len(data.lstrip())
