"""How far the embedding model's first download has come."""

from hakotui.files.limits import MEBIBYTE
from hakotui.tui.widgets.styled_text import Text, progress_bar


class ModelDownload:
    """The downloading thread notes; a screen looks. Unwatched, the hub draws over the screen."""

    def __init__(self, name: str = "embedding") -> None:
        self._name = name
        self._done_of_total = (0, 0)

    def note(self, done: int, total: int) -> None:
        self._done_of_total = (done, total)

    @property
    def text(self) -> Text:
        """Empty unless a download is under way."""
        done, total = self._done_of_total
        if done >= total:
            return ""
        size = f" {done // MEBIBYTE} of {total // MEBIBYTE} MiB"
        return [
            (f"Downloading the {self._name} model ", ""),
            *progress_bar(done / total),
            (size, ""),
        ]
