"""Building a study's plan from past trials and imported conversations."""

import asyncio
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, plural, sentences
from hakotui.base.values import as_integer
from hakotui.config.settings import OrtSettings
from hakotui.models.chat_discovery import find_server
from hakotui.ort.cues.checker import check
from hakotui.ort.prereg.draft import Draft, draft_for
from hakotui.ort.studies.drafting import Picked, plan_of, saved_plan
from hakotui.ort.studies.plan import Plan
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.trial import Trial
from hakotui.report.styled_text import Text, styled
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.base import FormScreen, go_on
from hakotui.tui.screens.ort.fields import Choice, Field, Line
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.screens.studies.preparing import prepare_runner
from hakotui.tui.widgets.row_list import Column, RowList

_ARMS = {
    ("offtopic", "no_detour"): msg("the test, and probes with no detour"),
    ("offtopic", "no_detour", "no_history"): msg("the test and both controls"),
    ("offtopic", "no_history"): msg("the test, and the detour with no history"),
    ("offtopic",): msg("the test alone"),
}
_JUDGES = {
    "meaning": msg("meaning: by entailment"),
    "cosine": msg("cosine: the protocol's own rule"),
}
_MOST_PARALLEL = 16
_BETWEEN_LINES = " | "
_PICKED_AS_JSON = TypeAdapter(list[Picked])
_COLUMNS = (Column(msg("Turns"), 5, right=True), Column(msg("Anchor")), Column(msg("Starts with")))


class PlanForm(Vertical):
    """`line(name, default, placeholder)` makes a field that is kept as it is typed."""

    DEFAULT_CSS = "PlanForm { height: auto; }"

    def __init__(
        self, line: Callable[[str, object, Words], Line], settings: OrtSettings, like: Trial | None
    ) -> None:
        super().__init__()
        chat = like.chat if like else {}
        self._prereg = like.prereg if like else None
        # Not kept as they are typed: an address with a key in it must not reach the disk.
        # An imported trial's address is from a preregistration, which anyone may have written.
        url = chat.get("url") if like and like.source == "live" else None
        self.url = Line(None, str(url or settings.url))
        self.models = Line(
            None, str(chat.get("model") or ""), msg("Enter lists the server's; or NAME, NAME=URL")
        )
        self._title = line("name", "", msg("the report's title"))
        self._system_prompt = line(
            "system-prompt", chat.get("system_prompt") or "", msg("optional")
        )
        self._temperature = line(
            "temperature", chat.get("temperature", ""), msg("empty: the server's")
        )
        self._seeds = line("seeds", "1, 2, 3", "")
        self._parallel = line("parallel", 1, "")
        self._pool = line("pool", "", msg("3 to 5, separated by |"))
        self._probe = line("probe", "", "")
        self._arms = Choice[tuple[str, ...]](_ARMS, next(iter(_ARMS)))
        self._judge = Choice[str](_JUDGES, like.judge if like and like.prereg else "meaning")
        self._offered = ("", "")

    def compose(self) -> ComposeResult:
        yield from (Field(msg("Name"), self._title), Field(msg("Server"), self.url))
        yield from (
            Field(msg("Models"), self.models),
            Field(msg("System prompt"), self._system_prompt),
        )
        yield Field(
            msg("Temperature"), self._temperature, Field(msg("Seeds"), self._seeds, indent=2)
        )
        yield from (Field(msg("Arms"), self._arms), Field(msg("Judge"), self._judge))
        yield Field(msg("Off-topic lines"), self._pool)
        yield Field(msg("Probe"), self._probe, Field(msg("At a time"), self._parallel, indent=2))

    def offer(self, draft: Draft) -> None:
        """Fills in the lines and the probe, unless the user has written their own."""
        draft = draft.like(self._prereg) if self._prereg else draft
        offered = (_BETWEEN_LINES.join(draft.offtopic_pool), draft.neutral_probe)
        for field, before, text in zip(
            (self._pool, self._probe), self._offered, offered, strict=True
        ):
            if field.value in ("", before):
                field.value = text
                field.cursor_position = 0
        self._offered = offered

    def add_models(self, names: list[str]) -> None:
        self.models.value = ", ".join(dict.fromkeys([*_names_in(self.models.value), *names]))

    @property
    def parallel(self) -> int:
        try:
            count = as_integer(self._parallel.value) or 1
        except ValueError:
            count = 0
        if not 1 <= count <= _MOST_PARALLEL:
            raise InputError(
                msg("At a time: give a number of requests from 1 to {most}", most=_MOST_PARALLEL)
            )
        return count

    def fields(self) -> dict[str, Any]:
        """Under the plan's keys, as typed."""
        inherited = {"thresholds", "probe_count"}
        return {
            **(self._prereg.model_dump(include=inherited) if self._prereg else {}),
            "name": self._title.value,
            "models": list(map(self._model, _names_in(self.models.value))),
            "seeds": re.findall(r"[^\s,、，]+", self._seeds.value),
            "arms": self._arms.value,
            "judge": self._judge.value,
            "offtopic_pool": re.split("[|｜]", self._pool.value),
            "neutral_probe": self._probe.value,
        }

    def _model(self, typed: str) -> dict[str, Any]:
        name, _, url = typed.partition("=")
        return {
            "name": name,
            "url": url or self.url.value,
            "temperature": self._temperature.value.strip() or None,
            "system_prompt": self._system_prompt.value,
        }


class PlanScreen(FormScreen):
    """With `like`, it starts from that trial's conversation, model and preregistration."""

    AUTO_FOCUS = "Line"
    BINDINGS = [
        go_on("Freeze and run"),
        Binding("ctrl+t", "add_trials", "Add trials", id="study.add_trials", priority=True),
        Binding("ctrl+o", "add_import", "Import", id="study.add_import", priority=True),
        Binding("delete,backspace", "remove", "Remove", key_display="del", id="study.remove"),
    ]

    def __init__(self, workspace: Workspace, like: Trial | None = None) -> None:
        super().__init__(workspace, workspace.store.folder, msg("new study"))
        self._prefix = f"study-{like.id}-" if like else "study-"
        self._form = PlanForm(self.line, workspace.settings, like)
        empty = msg("^t adds past trials, and ^o imports a conversation.")
        self._list = RowList[Picked](_COLUMNS, _cells, empty=empty)
        first = Picked.from_trial(like) if like else None
        self._picked = [first] if first else []
        with suppress(ValidationError):
            self._picked = _PICKED_AS_JSON.validate_json(
                self.unsent.get(f"{self._prefix}conversations")
            )

    def line(self, name: str, default: object = "", placeholder: Words = "") -> Line:
        return super().line(self._prefix + name, default, placeholder)

    def body(self) -> Iterable[Widget]:
        self._list.add_class("pane").border_title = str(
            msg("Conversations: Enter picks another anchor")
        )
        yield from (self._form, self._list)

    def on_mount(self) -> None:
        self.guide.show(
            [msg("Every model is given every conversation, with each seed, in each arm.")]
        )
        self._show(self._picked)

    def _show(self, picked: list[Picked]) -> None:
        self._picked = list(dict.fromkeys(picked))
        self.keep(
            f"{self._prefix}conversations",
            _PICKED_AS_JSON.dump_json(self._picked).decode() if picked else None,
        )
        self._list.show(self._picked)
        if picked:
            self.work(self._offer_lines, "lines")

    async def _offer_lines(self) -> None:
        anchors = " ".join(each.anchor for each in self._picked)
        motifs = [motif for each in self._picked for motif in each.motifs]
        self._form.offer(
            await asyncio.to_thread(draft_for, anchors, motifs, self.workspace.settings)
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "remove" or self._list.has_focus

    def action_remove(self) -> None:
        self._show([each for each in self._picked if each != self._list.current])

    def action_add_import(self) -> None:
        self.go_to(routes.StudyImport(self.workspace, lambda new: self._show([*self._picked, new])))

    def action_add_trials(self) -> None:
        self.work(self._offer_trials, "pick")

    async def _offer_trials(self) -> None:
        logs, _ = await asyncio.to_thread(self.workspace.store.read_all)
        usable = dict.fromkeys(filter(None, (Picked.from_trial(log.trial) for log in logs)))
        offered = {str(n): each for n, each in enumerate(usable) if each not in self._picked}
        if not offered:
            raise InputError(
                msg("no other trial on record has an anchor; ^o imports a conversation")
            )
        rows: dict[str, Text] = {
            key: [(each.anchor, ""), (f"  {each.said[0][1]}", "dim")]
            for key, each in offered.items()
        }

        def take(keys: list[str]) -> None:
            self._show([*self._picked, *(offered[key] for key in keys)])

        self.go_to(routes.StudyTicks(self.workspace, "conversations", rows, take))

    @on(RowList.Selected)
    def _pick_another_anchor(self, event: RowList.Selected) -> None:
        def take(new: Picked) -> None:
            self._show([new if each == event.item else each for each in self._picked])

        conversation = Conversation(tuple(event.item.messages))
        self.go_to(routes.StudyAnchor(self.workspace, conversation, take))

    @on(Input.Submitted)
    def _entered(self, event: Input.Submitted) -> None:
        if event.input is self._form.models:
            self.work(self._offer_models, "pick")
        else:
            self.focus_next()

    async def _offer_models(self) -> None:
        self.tell(styled(msg("Connecting…"), "dim"))
        server = await find_server(self._form.url.value, self.workspace.settings)
        if not server.models:
            raise InputError(msg("the server lists no models; type their names"))
        self.tell("")
        rows = {name: name for name in server.models}
        self.go_to(routes.StudyTicks(self.workspace, "models", rows, self._form.add_models))

    def action_go_on(self) -> None:
        with self.reporting():
            fields, parallel = self._form.fields(), self._form.parallel
            is_unusual = check(fields["neutral_probe"], self.workspace.settings).needs_confirmation
            plan = plan_of(fields | {"probe_confirmed": is_unusual}, self._picked)
            if self.is_repeated((plan, self._picked), _question(plan)):
                self.work(partial(self._start, plan, parallel), "start")

    async def _start(self, plan: Plan, parallel: int) -> None:
        with saved_plan(self.workspace.store, plan, self._picked) as file:
            runner, warnings = await prepare_runner(self, file)
        for name in ("name", "conversations", "pool", "probe"):
            self.unsent.put(self._prefix + name, None)
        self.go_to(routes.RunningStudy(self.workspace, runner, warnings, parallel, replace=True))


def _question(plan: Plan) -> Words:
    trials = plural("{count} trial", "{count} trials", plan.trial_count)
    requests = plural("{count} request", "{count} requests", plan.request_count)
    effect = msg("^s again freezes the plan for good.")
    if plan.probe_confirmed:
        effect = msg("^s again freezes the plan for good, and confirms that the probe is no cue.")
    parts = [msg("{trials}, {requests}.", trials=trials, requests=requests), effect]
    if rows := [str(n) for n, each in enumerate(plan.conversations, 1) if each.anchor_confirmed]:
        doubt = plural(
            "It also confirms the anchor in row {rows}, "
            "which its conversation does not seem to say.",
            "It also confirms the anchors in rows {rows}, "
            "which their conversations do not seem to say.",
            len(rows),
            rows=listed(rows),
        )
        return sentences([*parts, doubt])
    return sentences(parts)


def _cells(picked: Picked) -> list[Text]:
    turns = sum(role == "user" for role, _ in picked.said)
    return [styled(str(turns), "dim"), picked.anchor, styled(picked.said[0][1], "dim")]


def _names_in(text: str) -> list[str]:
    return [name.strip() for name in re.split("[,、，]", text) if name.strip()]
