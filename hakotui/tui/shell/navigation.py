"""The message by which one screen opens another, so that no screen imports another or the app."""

from importlib import import_module
from typing import Any

from textual.message import Message
from textual.screen import Screen


class Open(Message):
    """Post it to the app: `self.app.post_message(Open("runs.screen:RunsScreen"))`.

    `path` is the screen's module under `hakotui.tui`, a colon and its class, which is imported
    only when it is first opened. `arguments` go to its constructor. With `replace`, it takes the
    place of the current screen, so Escape does not come back there.
    """

    def __init__(self, path: str, *arguments: object, replace: bool = False) -> None:
        super().__init__()
        self.path, self.arguments, self.replace = path, arguments, replace

    def make_screen(self) -> Screen[Any]:
        module, _, name = self.path.partition(":")
        screen: Screen[Any] = getattr(import_module(f"hakotui.tui.{module}"), name)(*self.arguments)
        return screen
