"""A Markdown report that is all an experiment kept. It is read and searched, and never counted.

Its tables abridge what was said and its prose quotes prompts, so no part of it is taken for a turn.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hakotui.base.files import read_text
from hakotui.recording.runner import start_time_of
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.location import REPORT
from hakotui.runs.formats.source import Batch, Facts, TurnSource
from hakotui.runs.info import RunInfo
from hakotui.runs.turn import Turn

_HEADING = re.compile(r" {0,3}#{1,6}\s+(.+)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_RULE = re.compile(r"[\s|:*_-]*")  # also a blank line, and the one under a table's header
_LONGEST_TITLE = 100


class _Passage(NamedTuple):
    section: str
    line: int
    text: str


class ReportText(TurnSource[int]):
    file_name = REPORT
    describes_run = True
    has_gates = False

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        self._passages = list(_passages(read_text(path), path.stem))
        self._facts = Facts(
            RunInfo(started=start_time_of(path.parent.name) or start_time_of(path.stem)),
            unsettled=[(self.turn(n), n, "passage") for n in range(len(self._passages))],
        )

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() == ".md"

    def facts(self) -> Facts[int]:
        return self._facts

    def batches(self) -> Iterator[Batch[int]]:
        yield ()

    def record(self, reference: int) -> dict[str, Any]:
        return self._passages[reference]._asdict()

    def turn(self, reference: int) -> Turn:
        section, _, text = self._passages[reference]
        return Turn(turn_number=reference, session_id=section, parsed_speech=text, is_passage=True)


def _passages(text: str, section: str) -> Iterator[_Passage]:
    """Each heading, paragraph, table row and block of code, under the heading above it."""
    uses, fence = Counter[str](), ""
    block: list[str] = []
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        mark = _FENCE.match(line)
        if fence and not (mark and line.strip() == mark[1] and mark[1].startswith(fence)):
            block.append(line)
            continue
        line = _BOLD.sub(r"\1", line)  # its asterisks would be read as a character's action
        heading, is_row = _HEADING.match(line), line.lstrip().startswith("|")
        is_blank = _RULE.fullmatch(line)
        if not (mark or heading or is_row or is_blank):
            block.append(line)
            continue
        yield from _whole(section, number, block)
        block, fence = [], mark[1] if mark and not fence else ""
        if heading:
            title = heading[1].strip()[:_LONGEST_TITLE]
            uses[title] += 1
            section = title if uses[title] == 1 else f"{title} ({uses[title]})"
        if (heading or is_row) and not is_blank:
            yield _Passage(section, number, line.strip())
    yield from _whole(section, len(lines) + 1, block)


def _whole(section: str, next_line: int, block: list[str]) -> Iterator[_Passage]:
    if text := "\n".join(block).strip():
        yield _Passage(section, next_line - len(block), text)
