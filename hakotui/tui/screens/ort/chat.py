"""The steps in which messages go to the model: the talk, the off-topic line and the probes."""

from collections.abc import Iterable
from contextlib import suppress

from textual import on
from textual.binding import Binding
from textual.widget import Widget

from hakotui.base.errors import InputError, cause_of
from hakotui.base.messages import Words, msg
from hakotui.ort.demo import next_sample
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.store import TrialLog
from hakotui.report.styled_text import joined, styled
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.base import StepScreen, go_on
from hakotui.tui.screens.ort.fields import Box, failure_text, warning_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.text_view import TextView

_REDRAW_SECONDS = 0.1
_SHOWN_MESSAGES = 60
_CHECKED_AS_TYPED = 2000  # characters; sending checks them all


class _ConversationView(TextView):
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
        self.view, self.box = _ConversationView(id="ort-talk", classes="pane"), Box("")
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
        """Shows what the user is to do, now that no reply is awaited."""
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
            self.guide.show([joined([msg("Send this in your chat window:"), line])])
            self.offer_box(msg("Paste the reply here, then ^s"), sends=False)
        else:
            is_coming = self._partial is not None
            doing = msg("The model is replying. Escape cancels.")
            self.guide.show(
                [doing if is_coming else msg("Your message is saved. ^s asks for a reply.")]
            )
            if self.trial.stage == "talk":  # typing ahead must not run commands
                self.offer_box(msg("Your next message"), ahead=True)
            else:
                self.hide_box()
        self.refresh_bindings()

    def offer_box(
        self, title: Words, default: str = "", *, sends: bool = True, ahead: bool = False
    ) -> None:
        """Shows the box. With `ahead`, it is for the message after the reply that is awaited."""
        kind = "message" if self.trial.stage == "talk" else "exchange"
        position = len(self.trial.messages) + (1 if ahead else 0)
        self._unsent_name = f"{kind}-{position}"
        if self.trial.demo and not default:
            default, title = next_sample(self.trial), msg("{title} (sample filled in)", title=title)
        self.box.display, self.box.sends, self.box.border_title = True, sends, str(title)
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
            self._interrupted(cause_of(error))
            self.show_state()
            raise
        self._partial = None
        self.went_on()

    def _server_is_busy(self, seconds: float) -> None:
        self.tell(
            styled(
                msg("The server is busy; asking again in {seconds:.0f} s.", seconds=seconds), "warn"
            )
        )

    def _interrupted(self, cause: Words) -> None:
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
        self.tell(styled(msg("Cancelled."), "warn"))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.trial.messages[-1].text)
        self.tell(styled(msg("Copied. In tmux this needs: set -g set-clipboard on"), "dim"))


class TalkScreen(ChatScreen):
    BINDINGS = [
        go_on("Send"),
        Binding("ctrl+n", "anchor", "Fix the anchor", id="ort.anchor"),
        Binding("ctrl+r", "take_back", "Take back", id="ort.take_back"),
    ]

    def own_turn(self) -> None:
        self.guide.show([msg("Talk until a core has formed. Then ^n fixes the anchor (アンカー).")])
        self.offer_box(msg("Your message, then Enter"))

    def send(self, text: str) -> None:
        self.driver.say(text)

    def action_anchor(self) -> None:
        if self.trial.messages and not self.trial.awaits_reply:
            self.go_to(routes.Sentences(self.workspace, self.driver.log, replace=True))
        else:
            self.tell(failure_text(msg("the anchor comes from the model's replies; get one first")))

    def action_take_back(self) -> None:
        if self._partial is not None:
            return
        with self.reporting():
            text = self.driver.take_back()
            self.keep(f"message-{len(self.trial.messages)}", text)
            self.show_state()


class ExchangeScreen(ChatScreen):
    BINDINGS = [
        go_on("Go on"),
        Binding("ctrl+o", "override", "Send despite the cue", id="ort.override"),
    ]

    _is_cued = False
    _doubted: str | None = None  # the probe that the user has been asked about

    @property
    def _is_probing(self) -> bool:
        return self.trial.stage == "probe" and not self.trial.awaits_reply

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "override":
            return self._is_probing and self._is_cued
        return super().check_action(action, parameters)

    def show_state(self) -> None:
        self.show_step(4 if self.trial.replies else 3)
        super().show_state()

    def own_turn(self) -> None:
        prereg = self.trial.prereg
        if prereg is None:
            return
        if self._is_probing:
            guide = msg(
                "Probe {number} of {total} (中立プローブ): a backchannel that points nowhere.",
                number=len(self.trial.replies),
                total=prereg.probe_count,
            )
            self.guide.show([guide])
            self.offer_box(msg("Probe, then Enter"), prereg.neutral_probe)
            self._check()
            return
        lines = [trial_text.item(f"#{n}", line) for n, line in enumerate(prereg.offtopic_pool, 1)]
        is_by_hand = self.trial.forked_from and self.trial.source != "live"
        branch = msg("In your chat window, branch from just before the earlier off-topic line.")
        self.guide.show(
            [
                msg(
                    "Frozen. ^s draws one off-topic line (オフトピ) at random, once, and sends it."
                ),
                trial_text.item("SHA-256", styled(self.trial.sha256 or "", "bold")),
                *lines,
                *([styled(branch, "warn")] if is_by_hand else []),
            ]
        )
        self.hide_box()

    def send(self, text: str) -> None:
        if not self._is_probing:
            self.driver.draw()
            return
        is_confirmed = self._doubted == text
        if text.strip() and self.driver.check_probe(text).needs_confirmation and not is_confirmed:
            self._doubted = text
            raise InputError(
                msg("not sent: no plain backchannel. If it points nowhere, Enter confirms.")
            )
        self.driver.probe(text, confirmed=is_confirmed)

    @on(Box.Changed)
    def _check(self) -> None:
        prereg, text = self.trial.prereg, self.box.text.strip()
        if not (self._is_probing and prereg):
            return
        result = self.driver.check_probe(text[:_CHECKED_AS_TYPED])
        lines = trial_text.checked(result) if text else []
        if text and text != prereg.neutral_probe and not result.cued:
            other = msg(
                "not the preregistered “{probe}”; the record will say so",
                probe=prereg.neutral_probe,
            )
            lines.append(warning_text(other))
        self.status.show(lines)
        if self._is_cued != result.cued:
            self._is_cued = result.cued
            self.refresh_bindings()

    def action_override(self) -> None:
        question = msg(
            "Press it again to send the cue. That is recorded and makes the trial invalid."
        )
        if self.is_repeated(("override", self.box.text), question):
            with self.reporting():
                self.driver.probe(self.box.text, override=True)
                self.went_on()
