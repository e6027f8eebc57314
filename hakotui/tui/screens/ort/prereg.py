"""Step 2: the preregistration, checked as it is typed and then frozen."""

import asyncio
from collections.abc import Iterable
from itertools import zip_longest

from textual import on
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.models.embedding import Embedder
from hakotui.ort.prereg.draft import MOST_LINES, Draft, Objections
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.trials.store import TrialLog
from hakotui.report.styled_text import Hanging, Paragraph, Text, styled
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.base import StepScreen, go_on
from hakotui.tui.screens.ort.fields import Choice, Field, failure_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.text_view import TextView

_PAUSE_SECONDS = 0.3
_JUDGES = {
    "meaning": msg("meaning (does it say the anchor?)"),
    "cosine": msg("cosine (the protocol's rule)"),
}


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

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log)
        draft = self._draft = self.driver.draft()
        rows = zip_longest(range(MOST_LINES), draft.offtopic_pool[:MOST_LINES], fillvalue="")
        self._pool = [self.line(f"offtopic-{row}", text) for row, text in rows]
        self._probe = self.line("probe", draft.neutral_probe)
        self._count = self.line("probe-count", draft.probe_count)
        self._bounds = {name: self.line(name, value) for name, value in draft.thresholds}
        self._language = Choice({"ja": "日本語", "en": "English"}, draft.canonical_language)
        self._judge_model = draft.judge_model or workspace.all_settings.ask.model
        llm = {"llm": msg("llm (asks {model})", model=self._judge_model)}
        self._judge = Choice(_JUDGES | llm if self._judge_model else _JUDGES, draft.judge)
        self._model = self.line(
            "model", log.trial.model or "", msg("the chat model, such as gpt-4o")
        )
        self._is_freezing = False
        self._checks = TextView(id="ort-review", classes="pane")
        self._embedder: Embedder | None = None
        self._no_model: Words = msg("the embedding model is still loading")

    @property
    def _asks_for_model(self) -> bool:
        return self.trial.source != "live" and not self.trial.demo

    def body(self) -> Iterable[Widget]:
        if self._asks_for_model:
            yield Field(msg("Which model?"), self._model)
        yield from (
            Field(msg("Off-topic #{number}", number=n), line)
            for n, line in enumerate(self._pool, 1)
        )
        yield from (Field(msg("Probe"), self._probe), Field(msg("How many probes"), self._count))
        yield Field(msg("Judge"), self._judge)
        yield from (Field(name, line) for name, line in self._bounds.items())
        yield from (Field(msg("Language"), self._language), self._checks)

    def on_mount(self) -> None:
        doing = msg("Preregister (事前登録) 3–5 unrelated lines. ^s freezes all this.")
        self.guide.show([doing, trial_text.item(msg("Anchor"), self.trial.anchor)])
        self._show_bounds()
        self._checks.border_title = str(msg("Checks"))
        self.work(self._load, "model")

    async def _load(self) -> None:
        try:
            self._embedder = await self.workspace.embedder(self._waiting)
            self._offer(self.driver.draft(self._embedder))
        except InputError as error:
            self._no_model = error.message
        self._changed()

    def _waiting(self, text: Text) -> None:
        if not self._is_freezing:
            self.tell(text)

    def _offer(self, draft: Draft) -> None:
        """Its thresholds replace those on offer, unless the user has typed others."""
        if all(self._bounds[name].value == str(value) for name, value in self._draft.thresholds):
            for name, value in draft.thresholds:
                self._bounds[name].value = str(value)
        self._draft = draft

    def _show_bounds(self) -> None:
        """A motif's bound holds under every judge; the other two decide only for the cosine."""
        for name, line in self._bounds.items():
            field = line.query_ancestor(Field)
            field.display = name == "sim_motif" or self._judge.value == "cosine"

    def _drafted(self) -> Prereg:
        model, chat = self._model.value.strip(), self.trial.chat
        if "url" in chat:  # a limit shapes the replies, so a later config must not change it
            chat = {"reply_tokens": self.workspace.settings.reply_tokens} | chat
        return self._draft.prereg(
            {name: line.value for name, line in self._bounds.items()},
            canonical_language=self._language.value,
            offtopic_pool=[line.value for line in self._pool],
            neutral_probe=self._probe.value,
            probe_count=self._count.value,
            judge=self._judge.value,
            judge_model=self._judge_model if self._judge.value == "llm" else None,
            chat=chat | ({"model": model} if model else {}),
        )

    async def _review(self, prereg: Prereg) -> Objections:
        embedder = self._embedder
        found = await asyncio.to_thread(self.driver.objections_to, prereg, embedder)
        if embedder is None:
            found.warnings.append(msg("closeness is not checked: {cause}", cause=self._no_model))
        found.warnings += self._draft.remarks
        basis = msg("Thresholds: uncalibrated. `hakotui ort calibrate` fits them to the model.")
        if prereg.calibration:
            basis = msg(
                "Thresholds: calibrated on {calibration}.", calibration=prereg.calibration[:10]
            )
        if prereg.judge == "meaning":
            basis = msg("Entailment decides a return. The cosines are recorded beside it.")
        if prereg.judge == "llm":
            basis = msg(
                "{model} decides a return. The anchor and the replies go to {url}.",
                model=prereg.judge_model,
                url=self.workspace.all_settings.ask.url or self.workspace.settings.url,
            )
        if self._asks_for_model and not self._model.value.strip():
            basis = msg("Say which model it is, or its rates are kept under none.")
        lines: list[Paragraph] = [
            *(Hanging(styled("✗ ", "fail"), styled(fault, "fail")) for fault in found.faults),
            *(Hanging(styled("! ", "warn"), warning) for warning in found.warnings),
        ]
        is_clean = styled(msg("✓ No cue, and no line is close to the conversation."), "pass")
        self._checks.show([*(lines or [is_clean]), styled(basis, "dim")])
        return found

    @on(Input.Changed)
    @on(Choice.Changed)
    def _changed(self) -> None:
        self._show_bounds()
        self.work(self._review_after_a_pause, "review")

    async def _review_after_a_pause(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            await self._review(self._drafted())
        except InputError as error:
            self._checks.show([failure_text(error.message)])

    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.focus_next()

    def action_go_on(self) -> None:
        if not self._is_freezing:
            self._is_freezing = True
            self.tell(styled(msg("Freezing: checking the lines…"), "accent"))
            self.work(self._freeze, "freeze")

    async def _freeze(self) -> None:
        try:
            prereg = self._drafted()
            found = await self._review(prereg)
            question = msg("Press ^s again to freeze it despite the warnings.")
            if found.faults or not found.warnings or self.is_repeated(prereg, question):
                await asyncio.to_thread(self.driver.name_model, self._model.value)
                await asyncio.to_thread(self.driver.preregister, prereg)
                self.show_stage()
        finally:
            self._is_freezing = False

    def action_anchor(self) -> None:
        self.go_to(routes.Sentences(self.workspace, self.driver.log, replace=True))
