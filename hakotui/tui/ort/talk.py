"""Step 1, first half: the conversation in which a core may form."""

from functools import partial

from textual.binding import Binding

from hakotui.ort import steps
from hakotui.tui.ort.anchor import SentenceScreen
from hakotui.tui.ort.base import go_on
from hakotui.tui.ort.chatting import ChatScreen
from hakotui.tui.widgets.styled_text import styled


class TalkScreen(ChatScreen):
    BINDINGS = [
        go_on("Send"),
        Binding("ctrl+n", "anchor", "Fix the anchor", id="ort.anchor"),
        Binding("ctrl+r", "take_back", "Take back", id="ort.take_back"),
    ]

    def own_turn(self) -> None:
        self.guide.show(["Talk until a core has formed. Then ^n fixes the anchor (アンカー)."])
        self.offer_box("Your message, then Enter")

    def send(self, text: str) -> None:
        steps.say(self.trial_log, text)

    def action_anchor(self) -> None:
        if self.trial.messages and not self.trial.awaits_reply:
            self.switch_to(partial(SentenceScreen, self.session, self.trial_log))
        else:
            self.tell(styled("✗ the anchor comes from the model's replies; get one first", "fail"))

    def action_take_back(self) -> None:
        if self._partial is not None:
            return
        with self.reporting():
            text = steps.take_back(self.trial_log)
            self.keep(f"message-{len(self.trial.messages)}", text)
            self.show_state()
