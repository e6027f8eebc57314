"""Step 1, first half: the conversation in which a core may form."""

from textual.binding import Binding

from hakotui.tui.ort import routes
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
        self.driver.say(text)

    def action_anchor(self) -> None:
        if self.trial.messages and not self.trial.awaits_reply:
            self.go_to(routes.sentences(self.workspace, self.driver.log))
        else:
            self.tell(styled("✗ the anchor comes from the model's replies; get one first", "fail"))

    def action_take_back(self) -> None:
        if self._partial is not None:
            return
        with self.reporting():
            text = self.driver.take_back()
            self.keep(f"message-{len(self.trial.messages)}", text)
            self.show_state()
