"""Taking a turn out of the app: its raw record, the clipboard, a file."""

import re
from pathlib import Path

import orjson

from hakotui.files.storage import data_folder, write_atomically
from hakotui.runs.run import Row, Run
from hakotui.tui.widgets.styled_text import Paragraph, styled


def record_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    records = run.records(row).items()
    return _sections(
        {
            name: orjson.dumps(record, option=orjson.OPT_INDENT_2).decode()
            for name, record in records
        }
    )


def artifact_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    return _sections(run.artifacts(row)) or [
        styled("The run kept no artifacts of this turn.", "dim")
    ]


def _sections(texts: dict[str, str]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for name, text in texts.items():
        paragraphs += [styled(f"── {name}", "primary bold"), *text.split("\n", 5000), ""]
    return paragraphs


def save_turn(run: Run, row: Row, markdown: str) -> Path:
    """Under hakotui's own folder, since the working folder may be the run itself."""
    stem = re.sub(r"[^\w.-]+", "_", f"{run.name}-{row.session.label}")[:70]
    folder, data = data_folder() / "turns", markdown.encode()
    path, copy = folder / f"{stem}-turn{row.number}.md", 1
    while path.is_file() and path.read_bytes() != data:  # the user may have added to it
        copy += 1
        path = folder / f"{stem}-turn{row.number}-{copy}.md"
    write_atomically(path, data)
    return path
