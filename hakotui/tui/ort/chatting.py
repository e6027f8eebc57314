"""A screen on which messages go to the model: by themselves if live, else through the user."""

from collections.abc import Iterable
from contextlib import suppress

from textual import on
from textual.binding import Binding
from textual.widget import Widget

from hakotui.errors import InputError
from hakotui.ort.demo import next_sample
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.store import TrialLog
from hakotui.tui.ort import trial_text
from hakotui.tui.ort.base import StepScreen
from hakotui.tui.ort.fields import Box
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.text_view import TextView

_REDRAW_SECONDS = 0.1
_SHOWN_MESSAGES = 60


class _Tail(TextView):
    """Keeps the newest message in view as the box below it grows."""

    def on_resize(self) -> None:
        self.call_after_refresh(self.to_end)

    def to_end(self) -> None:
        self.scroll_at_once(self.max_scroll_y)


class ChatScreen(StepScreen):
    AUTO_FOCUS = "Box"
    BINDINGS = [Binding("ctrl+t", "copy", "Copy", tooltip="Copy the line to send", id="ort.copy")]
    DEFAULT_CSS = "ChatScreen #ort-talk { height: 1fr; }"

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        self.view, self.box = _Tail(id="ort-talk", classes="pane"), Box("")
        self._unsent_name = ""  # the name that the box's text is kept under
        self._partial: str | None = None  # the reply so far, while one is coming
        self._is_redraw_due = False

    def body(self) -> Iterable[Widget]:
        yield from (self.view, self.box)

    def on_mount(self) -> None:
        self.show_state()

    def on_unmount(self) -> None:
        self._interrupted("closed")

    def own_turn(self) -> None:
        raise NotImplementedError

    def send(self, text: str) -> None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "copy" or (self.trial.awaits_reply and self.trial.source != "live")

    def show_state(self) -> None:
        self._box_changed()
        self._unsent_name = ""
        self.tell("")
        self._show_messages()
        if not self.trial.awaits_reply:
            self.own_turn()
        elif self.trial.source != "live":
            line = styled(self.trial.messages[-1].text[:200], "accent bold")
            self.guide.show([[("Send this in your chat window: ", ""), *line]])
            self.offer_box("Paste the reply here, then ^s", sends=False)
        else:
            is_coming = self._partial is not None
            doing = "The model is replying. Escape cancels."
            self.guide.show([doing if is_coming else "Your message is saved. ^s asks for a reply."])
            if self.trial.stage == "talk":  # typing ahead must not run commands
                self.offer_box("Your next message", ahead=True)
            else:
                self.hide_box()
        self.refresh_bindings()

    def offer_box(
        self, title: str, default: str = "", *, sends: bool = True, ahead: bool = False
    ) -> None:
        kind = "message" if self.trial.stage == "talk" else "exchange"
        position = len(self.trial.messages) + (1 if ahead else 0)
        self._unsent_name = f"{kind}-{position}"
        if self.trial.demo and not default:
            default, title = next_sample(self.trial), f"{title} (sample filled in)"
        self.box.display, self.box.sends, self.box.border_title = True, sends, title
        if (text := self.unsent.get(self._unsent_name) or default) != self.box.text:
            self.box.fill(text)
        self.set_focus(self.box)

    def hide_box(self) -> None:
        self.box.display = False
        self.set_focus(self.view)

    @on(Box.Changed)
    def _box_changed(self) -> None:
        if self._unsent_name:
            self.keep(self._unsent_name, self.box.text)

    def _show_messages(self) -> None:
        self._is_redraw_due = False
        coming = [] if self._partial is None else [Message("assistant", self._partial + "…")]
        self.view.show(trial_text.conversation([*self.trial.messages[-_SHOWN_MESSAGES:], *coming]))
        self.call_after_refresh(self.view.to_end)

    @on(Box.Submitted)
    def action_go_on(self) -> None:
        if self._partial is not None:
            return
        with self.reporting():
            if not self.trial.awaits_reply:
                self.send(self.box.text)
            elif self.trial.source != "live":
                self.driver.paste_reply(self.box.text)
            self.went_on()

    def went_on(self) -> None:
        if self._unsent_name.endswith(f"-{len(self.trial.messages) - 1}"):  # it has been sent
            self.keep(self._unsent_name, None)
            self._unsent_name = ""
        if not self.trial.is_under_way:
            self.show_stage()
            return
        if self.trial.awaits_reply and self.trial.source == "live":
            self._partial = ""
            self.work(self._ask, "reply")
        self.show_state()

    async def _ask(self) -> None:
        from hakotui.models.chat import ChatClient

        client = ChatClient(self.workspace.settings, self._server_is_busy)
        try:
            await self.driver.ask(client, self._streamed)
        except Exception as error:
            self._interrupted(str(error))
            self.show_state()
            raise
        self._partial = None
        self.went_on()

    def _server_is_busy(self, seconds: float) -> None:
        self.tell(styled(f"The server is busy; asking again in {seconds:.0f} s.", "warn"))

    def _interrupted(self, cause: str) -> None:
        partial, self._partial = self._partial, None
        if partial is not None:
            with suppress(InputError):
                self.driver.note_interruption(cause, partial)

    def _streamed(self, text: str) -> None:
        self._partial = text
        if not self._is_redraw_due:
            self._is_redraw_due = True
            self.set_timer(_REDRAW_SECONDS, self._show_messages)

    def action_back(self) -> None:
        if self._partial is None:
            super().action_back()
            return
        self.workers.cancel_group(self, "reply")
        self._interrupted("cancelled")
        self.show_state()
        self.tell(styled("Cancelled.", "warn"))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.trial.messages[-1].text)
        self.tell(styled("Copied. In tmux this needs: set -g set-clipboard on", "dim"))
