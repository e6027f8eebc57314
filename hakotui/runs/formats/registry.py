"""Every format that holds turns. A new format is one module and one entry here."""

from typing import Any

from hakotui.runs.formats.csv_index import CsvIndex
from hakotui.runs.formats.dialogue_log import DialogueLog
from hakotui.runs.formats.json_array import JsonArrayLog
from hakotui.runs.formats.json_lines import JsonLinesLog
from hakotui.runs.formats.recording import Recording
from hakotui.runs.formats.results import ResultsFile
from hakotui.runs.formats.source import TurnSource

Format = type[TurnSource[Any]]

# Fullest first: the first that reads whole says which turns there are, and those after it fill in
# what it lacks. A file under another name is offered to them in reverse, the most particular first.
FORMATS: tuple[Format, ...] = (
    JsonArrayLog,
    JsonLinesLog,
    CsvIndex,
    Recording,
    ResultsFile,
    DialogueLog,
)
RUN_FILES = tuple(each.file_name for each in FORMATS if each.has_gates)
