"""Labelled pairs for calibration, from JSON, JSON lines or CSV."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hakotui.errors import InputError
from hakotui.files.limits import MAX_DOCUMENT_BYTES
from hakotui.files.reading import read_text, stamp_of
from hakotui.files.table import Table
from hakotui.files.values import as_mapping, as_text, field_name
from hakotui.ort.transcripts.reading import json_document, json_lines, unfenced

LABELS = ("paraphrase", "related", "unrelated")
_FIELDS = ("anchor", "text", "label")
_JAPANESE_LABELS = {"言い換え": "paraphrase", "関連": "related", "無関係": "unrelated"}


@dataclass(frozen=True)
class Pair:
    anchor: str
    text: str
    label: str


def holds_pairs(path: Path) -> bool:
    """Otherwise it is a log."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    stamp = stamp_of(path)
    if path.suffix.lower() == ".zip" or (stamp and stamp.size > MAX_DOCUMENT_BYTES):
        return False
    start = unfenced(read_text(path))[:4000].lstrip().lower()
    return start.startswith(("{", "[")) and '"anchor"' in start


def read_pairs(path: Path) -> list[Pair]:
    pairs = []
    for line, row in _rows(path):
        fields = {field_name(key): value for key, value in as_mapping(row).items()}
        try:
            anchor, text, label = ((as_text(fields.get(key)) or "").strip() for key in _FIELDS)
        except ValueError as error:
            raise InputError(str(error), path, line) from None
        for key, value in zip(_FIELDS, (anchor, text, label), strict=True):
            if not value:
                raise InputError(f"a pair has no {key}; give anchor, text and label", path, line)
        pairs.append(Pair(anchor, text, _JAPANESE_LABELS.get(label, field_name(label))))
    return pairs


def _rows(path: Path) -> Iterator[tuple[int | None, Any]]:
    text = unfenced(read_text(path))
    if text.lstrip().startswith("["):
        yield from ((None, row) for row in json_document(text, path))
    elif text.lstrip().startswith("{"):
        yield from json_lines(text, path)
    else:
        table = Table(path, lambda names: names >= set(_FIELDS), "anchor, text and label")
        for row in table.rows():
            if row.problem:
                raise InputError(row.problem, path, row.line)
            yield row.line, table.named(row.cells)
