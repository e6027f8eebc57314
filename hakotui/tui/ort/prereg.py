"""Step 2: the preregistration."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial

from textual import on
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.language.sentences import language_of
from hakotui.models.embedding import Embedder
from hakotui.ort import steps
from hakotui.ort.calibration import offered_thresholds
from hakotui.ort.prereg import Prereg, now, prereg_from
from hakotui.ort.review import DEFAULT_PROBES, Review, default_lines, review
from hakotui.ort.store import TrialLog
from hakotui.ort.verdict import Thresholds
from hakotui.tui.ort import texts
from hakotui.tui.ort.anchor import SentenceScreen
from hakotui.tui.ort.base import StepScreen, go_on
from hakotui.tui.ort.fields import Choice, Field
from hakotui.tui.ort.session import Session
from hakotui.tui.widgets.styled_text import Hanging, Paragraph, styled
from hakotui.tui.widgets.text_view import TextView

_PAUSE_SECONDS = 0.3


class PreregScreen(StepScreen):
    STEP = 2
    AUTO_FOCUS = "Line"
    BINDINGS = [
        go_on("Freeze"),
        Binding("ctrl+r", "anchor", "Change the anchor", id="ort.change_anchor"),
    ]
    DEFAULT_CSS = """
    PreregScreen #ort-guide { max-height: 4; }
    PreregScreen #ort-review { height: 1fr; }
    """

    def __init__(self, session: Session, log: TrialLog) -> None:
        super().__init__(session, log)
        trial, earlier = log.trial, log.trial.inherited
        language = earlier.get("canonical_language") or language_of(trial.anchor)
        said = [message.text for message in trial.logged if message.role == "user"]
        offered = default_lines(language, trial.anchor, trial.motifs, session.settings)
        pool = [*(earlier.get("offtopic_pool") or [*said[:1], *offered]), *[""] * 5][:5]
        probe = earlier.get("neutral_probe") or [*said[1:2], DEFAULT_PROBES[language]][0]
        self._pool = [self.line(f"offtopic-{n}", text) for n, text in enumerate(pool)]
        self._probe = self.line("probe", probe)
        self._count = self.line("probe-count", earlier.get("probe_count", 1))
        self._offered = Thresholds(**earlier.get("thresholds", {})), earlier.get("calibration")
        self._bounds = {k: self.line(k, value) for k, value in asdict(self._offered[0]).items()}
        self._language = Choice({"ja": "日本語", "en": "English"}, language)
        self._findings = TextView(id="ort-review", classes="pane")
        self._embedder: Embedder | None = None
        self._no_model = "the embedding model is still loading"

    def body(self) -> Iterable[Widget]:
        yield from (Field(f"Off-topic #{n}", line) for n, line in enumerate(self._pool, 1))
        yield from (Field("Probe", self._probe), Field("How many probes", self._count))
        yield from (Field(name, line) for name, line in self._bounds.items())
        yield from (Field("Language", self._language), self._findings)

    def on_mount(self) -> None:
        doing = "Preregister (事前登録) 3–5 unrelated lines. ^s freezes all this."
        self.guide.show([doing, texts.item("Anchor", self.trial.anchor)])
        self._findings.border_title = "Checks"
        self.work(self._load, "model")

    async def _load(self) -> None:
        try:
            self._embedder = await self.session.embedder(self.tell)
            if not self.trial.inherited:
                self._offer(*offered_thresholds(self.session.store.folder, self._embedder.identity))
        except InputError as error:
            self._no_model = str(error)
        self._changed()

    def _offer(self, thresholds: Thresholds, calibration: str | None) -> None:
        if all(x.value == str(getattr(self._offered[0], k)) for k, x in self._bounds.items()):
            for name, line in self._bounds.items():
                line.value = str(getattr(thresholds, name))
        self._offered = thresholds, calibration

    def _drafted(self) -> Prereg:
        fields = {
            "canonical_language": self._language.value,
            "anchor_proposition": self.trial.anchor,
            "offtopic_pool": [line.value for line in self._pool],
            "neutral_probe": self._probe.value,
            "thresholds": {name: line.value for name, line in self._bounds.items()},
            "motifs": self.trial.motifs,
            "probe_count": self._count.value,
            "embedder": self._embedder and self._embedder.identity,
            "chat": self.trial.chat,
        }
        try:
            prereg, _ = prereg_from(fields)
        except ValueError as error:
            raise InputError(str(error)) from None
        is_as_offered = prereg.thresholds.sim_prop == self._offered[0].sim_prop
        return replace(prereg, calibration=self._offered[1] if is_as_offered else None)

    async def _review(self, prereg: Prereg) -> Review:
        trial, embedder = self.trial, self._embedder
        said = [message.text for message in trial.logged]
        found = await asyncio.to_thread(
            review, prereg, self.session.settings, trial.history, embedder, said
        )
        if embedder is None:
            found.warnings.append(f"closeness is not checked: {self._no_model}")
        basis = "Thresholds: uncalibrated. `hakotui ort calibrate` fits them to the model."
        if prereg.calibration:
            basis = f"Thresholds: calibrated on {prereg.calibration[:10]}."
        lines: list[Paragraph] = [
            *(Hanging(styled("✗ ", "fail"), styled(fault, "fail")) for fault in found.faults),
            *(Hanging(styled("! ", "warn"), warning) for warning in found.warnings),
        ]
        is_clean = styled("✓ No cue, and no line is close to the conversation.", "pass")
        self._findings.show([*(lines or [is_clean]), styled(basis, "dim")])
        return found

    @on(Input.Changed)
    def _changed(self) -> None:
        self.work(self._review_after_a_pause, "review")

    async def _review_after_a_pause(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            await self._review(self._drafted())
        except InputError as error:
            self._findings.show([styled(f"✗ {error}", "fail")])

    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.focus_next()

    def action_go_on(self) -> None:
        self.work(self._freeze, "freeze")

    async def _freeze(self) -> None:
        prereg = self._drafted()
        found = await self._review(prereg)
        question = "Press ^s again to freeze it despite the warnings."
        if found.faults or not found.warnings or self.is_repeated(prereg, question):
            self.tell("")
            steps.preregister(
                self.trial_log, replace(prereg, timestamp=now()), self.session.settings
            )
            self.show_trial(self.trial_log)

    def action_anchor(self) -> None:
        self.switch_to(partial(SentenceScreen, self.session, self.trial_log))
