"""What a run's files hold of one turn, shown as it is: its raw record and its artifacts."""

from collections.abc import Callable

import orjson

from hakotui.errors import InputError
from hakotui.runs.run import Row, Run
from hakotui.tui.shell.dialogs import TextScreen
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.styled_text import Paragraph, styled
from hakotui.tui.widgets.text_view import TextView

_MOST_LINES = 5000


class LoadedTextScreen(TextScreen):
    """Opens at once; its text follows from the disk."""

    def __init__(self, title: str, load: Callable[[], list[Paragraph]]) -> None:
        super().__init__(title, [styled("Reading…", "dim")])
        self._load = load
        self._loader = Loader[list[Paragraph]](self, self._show_text)

    def on_mount(self) -> None:
        self._show_text()

    def _show_text(self) -> None:
        text = self._loader.get("text", self._load)
        if text is not None:
            shown = [styled(str(text), "fail")] if isinstance(text, InputError) else text
            self.query_one(TextView).show(shown)


def record_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    texts = {
        name: orjson.dumps(record, option=orjson.OPT_INDENT_2).decode()
        for name, record in run.records(row).items()
    }
    return _sections(texts)


def artifact_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    none_kept = styled("The run kept no artifacts of this turn.", "dim")
    return _sections(run.artifacts(row)) or [none_kept]


def _sections(texts: dict[str, str]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for name, text in texts.items():
        paragraphs += [styled(f"── {name}", "primary bold"), *text.split("\n", _MOST_LINES), ""]
    return paragraphs
