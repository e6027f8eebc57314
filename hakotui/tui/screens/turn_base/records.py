"""A turn outside the view: its raw record and artifacts on show, and its export as Markdown."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
from textual.app import App

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.base.storage import data_folder, write_atomically
from hakotui.labelling.notes import Notes
from hakotui.report.styled_text import Paragraph, styled
from hakotui.report.turn import turn_markdown
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.screens.turn_base.detail import section_title
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.text_view import TextView

_MOST_LINES = 5000
_COPIED = msg("Copied as Markdown. In tmux this needs set-clipboard on; Y saves a file.")


class LoadedTextScreen(TextScreen):
    """Opens at once; its text follows from the disk."""

    def __init__(self, title: Words, load: Callable[[], list[Paragraph]]) -> None:
        super().__init__(title, [styled(msg("Reading…"), "dim")])
        self._load = load
        self._loader = Loader[list[Paragraph]](self, self._show_text)

    def on_mount(self) -> None:
        self._show_text()

    def _show_text(self) -> None:
        text = self._loader.get("text", self._load)
        if text is not None:
            shown = [styled(text.message, "fail")] if isinstance(text, InputError) else text
            self.query_one(TextView).show(shown)


def record_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    texts = {
        name: orjson.dumps(record, option=orjson.OPT_INDENT_2).decode()
        for name, record in run.records(row).items()
    }
    return _sections(texts)


def artifact_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    none_kept = styled(msg("The run kept no artifacts of this turn."), "dim")
    return _sections(run.artifacts(row)) or [none_kept]


async def export_turn(app: App[Any], run: Run, row: Row, notes: Notes, *, to_file: bool) -> None:
    """Copy the turn as Markdown, or save it as a file. A toast tells of success or failure."""
    try:
        markdown = await asyncio.to_thread(lambda: turn_markdown(run, row, notes.annotation(row)))
        if to_file:
            path = await asyncio.to_thread(_save, run, row, markdown)
            app.notify(str(msg("Saved {path}", path=path)), timeout=10)
        else:
            app.copy_to_clipboard(markdown)
            app.notify(str(_COPIED))
    except (InputError, OSError) as error:
        app.notify(str(error), severity="error")


def _save(run: Run, row: Row, markdown: str) -> Path:
    """Under hakotui's own folder, since the working folder may be the run itself."""
    stem = re.sub(r"[^\w.-]+", "_", f"{run.name}-{row.session.label}")[:70]
    folder, data = data_folder() / "turns", markdown.encode()
    path, copy = folder / f"{stem}-turn{row.number}.md", 1
    while path.is_file() and path.read_bytes() != data:  # the user may have added to it
        copy += 1
        path = folder / f"{stem}-turn{row.number}-{copy}.md"
    write_atomically(path, data)
    return path


def _sections(texts: dict[str, str]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for name, text in texts.items():
        paragraphs += [section_title(name), *text.split("\n", _MOST_LINES), ""]
    return paragraphs
