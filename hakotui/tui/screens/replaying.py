"""A replay from the monitor: asks for the GM, shows the progress, and gives way to the result."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Protocol, runtime_checkable

from textual import on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import WordedError, msg
from hakotui.replay.engine import Progress, replay
from hakotui.replay.result import Replay
from hakotui.replay.script import script_of
from hakotui.replay.servers import Gm, HttpGm
from hakotui.report.styled_text import joined, progress_bar, styled
from hakotui.runs.run import Run
from hakotui.tui.screens.base import BACK
from hakotui.tui.screens.replay import ReplayScreen
from hakotui.tui.widgets.bars import KeyBar, TextInput, TitleBar
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.text_view import Note

_ABOUT = msg(
    "A replay sends this run's steps to a GM again, with no LLM, and shows which replies changed. "
    "It writes nothing into the run. Type the GM's URL, and press Enter."
)
_PROGRESS_SECONDS = 0.2


@runtime_checkable
class HasOwnGm(Protocol):
    """An app that supplies the GM, so that no URL is asked for."""

    def own_gm(self) -> Gm: ...


class _Abandoned(Exception):
    """The user has left the screen."""


class ReplayingScreen(Screen[None]):
    BINDINGS = [BACK]
    DEFAULT_CSS = """
    ReplayingScreen {
        Note { padding: 1 1; }
        TextInput { background: $panel; margin: 0 1; }
    }
    """

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run, self._status = run, Note()
        example = msg("The GM's URL, such as {url}", url="http://localhost:8001")
        self._url = TextInput(placeholder=str(example), compact=True, select_on_focus=False)
        self._progress: Progress | None = None
        self._is_sending = self._is_left = False

    def compose(self) -> ComposeResult:
        yield TitleBar(msg("replay"), short_name(self._run.location))
        if not isinstance(self.app, HasOwnGm):
            yield from (Note(_ABOUT), self._url)
        yield from (self._status, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(_PROGRESS_SECONDS, self._show_progress)
        if isinstance(self.app, HasOwnGm):
            self._start(partial(self._send_to, self.app.own_gm()))

    def on_unmount(self) -> None:
        self._is_left = True

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        if not self._is_sending:
            self._start(partial(self._send_to_url, event.value))

    def _start(self, send: Callable[[], Replay]) -> None:
        self._is_sending, self._progress = True, None
        self._status.show([styled(msg("Reading…"), "dim")])
        self.run_worker(self._finish(send))

    async def _finish(self, send: Callable[[], Replay]) -> None:
        try:
            result = await asyncio.to_thread(send)
            if result.stopped and not result.steps:  # stay, so that the URL can be corrected
                raise InputError(result.stopped)
        except WordedError as error:
            self._status.show([styled(error.message, "fail")])
        except _Abandoned:
            pass
        else:
            while not self.is_active:  # the help may be open over it
                await asyncio.sleep(_PROGRESS_SECONDS)
            self.app.switch_screen(ReplayScreen(result))
        finally:
            self._is_sending = False

    def _send_to_url(self, url: str) -> Replay:
        with closing(HttpGm(url)) as gm:
            return self._send_to(gm)

    def _send_to(self, gm: Gm) -> Replay:
        result = replay(script_of(self._run), gm, on_progress=self._note_progress)
        _ = result.audit  # it loads a dictionary, which the screen's thread must not wait for
        return result

    def _note_progress(self, progress: Progress) -> None:
        if self._is_left:
            raise _Abandoned
        self._progress = progress

    def _show_progress(self) -> None:
        if self._is_sending and (progress := self._progress):
            bar = progress_bar(progress.done / progress.total)
            self._status.show([joined([bar, progress.text], tone="")])

    def action_back(self) -> None:
        self.app.pop_screen()
