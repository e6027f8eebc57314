"""Steps 3 and 4: the draw of the off-topic line, and the probes."""

from textual import on
from textual.binding import Binding

from hakotui.errors import InputError
from hakotui.tui.ort import trial_text
from hakotui.tui.ort.base import go_on
from hakotui.tui.ort.chatting import ChatScreen
from hakotui.tui.ort.fields import Box
from hakotui.tui.widgets.styled_text import styled

_CHECKED_AS_TYPED = 2000  # characters; sending checks them all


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
            which = f"Probe {len(self.trial.replies)} of {prereg.probe_count} (中立プローブ)"
            self.guide.show([f"{which}: a backchannel that points nowhere."])
            self.offer_box("Probe, then Enter", prereg.neutral_probe)
            self._check()
            return
        lines = [trial_text.item(f"#{n}", line) for n, line in enumerate(prereg.offtopic_pool, 1)]
        is_by_hand = self.trial.forked_from and self.trial.source != "live"
        branch = "In your chat window, branch from just before the earlier off-topic line."
        self.guide.show(
            [
                "Frozen. ^s draws one off-topic line (オフトピ) at random, once, and sends it.",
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
                "not sent: no plain backchannel. If it points nowhere, Enter confirms."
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
            other = f"! not the preregistered “{prereg.neutral_probe}”; the record will say so"
            lines.append(styled(other, "warn"))
        self.status.show(lines)
        if self._is_cued != result.cued:
            self._is_cued = result.cued
            self.refresh_bindings()

    def action_override(self) -> None:
        question = "Press it again to send the cue. That is recorded and makes the trial invalid."
        if self.is_repeated(("override", self.box.text), question):
            with self.reporting():
                self.driver.probe(self.box.text, override=True)
                self.went_on()
