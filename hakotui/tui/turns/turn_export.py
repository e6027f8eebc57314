"""Taking a turn out of the app as Markdown: to the clipboard, or to a file."""

import asyncio
import re
from pathlib import Path
from typing import Any

from textual.app import App

from hakotui.errors import InputError
from hakotui.files.storage import data_folder, write_atomically
from hakotui.report.turn_markdown import turn_markdown
from hakotui.review.notes import Notes
from hakotui.runs.run import Row, Run


async def export_turn(app: App[Any], run: Run, row: Row, notes: Notes, *, to_file: bool) -> None:
    """Reads and writes in a thread, then says how it went."""
    try:
        markdown = await asyncio.to_thread(lambda: turn_markdown(run, row, notes.of(row)))
        if to_file:
            app.notify(f"Saved {await asyncio.to_thread(_save, run, row, markdown)}", timeout=10)
        else:
            app.copy_to_clipboard(markdown)
            app.notify("Copied as Markdown. In tmux this needs set-clipboard on; Y saves a file.")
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
