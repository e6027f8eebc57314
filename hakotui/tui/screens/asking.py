"""The config's questions: having a model answer them, and reading what it answered."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.analysis.flags.questions import Question, questions_for
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, clauses, msg, plural
from hakotui.labelling.shown import Shown
from hakotui.live import asking
from hakotui.live.asking import Progress, Workload
from hakotui.live.experiments import Experiments
from hakotui.models.chat_discovery import Server
from hakotui.models.yes_or_no import Verdict
from hakotui.report.styled_text import Text, both_ends_of, highlighted, joined, progress_bar, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Run, TurnKey
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.screens.dialogs import Choice, Chooser, TextScreen
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note

_COLUMNS = (
    Column(msg("Answer"), 9),
    Column(msg("Run"), 18, needs=100, shorten=both_ends_of),
    Column(msg("Session"), 18, shorten=both_ends_of),
    Column(msg("Turn"), 4, right=True),
    Column(msg("Text")),
)
_LOOKS = {True: (msg("yes"), "warn bold"), None: (msg("unknown"), ""), False: (msg("no"), "dim")}
_NO_QUESTION = msg(
    "\nThe config has no question. Put one in hakotui.toml, and start hakotui again:\n\n"
    '[flags.out_of_character]\nquestion = "Does she drop her polite tone?"\n'
    "among = 'speaker:NAME'\ncontext = 3"
)


class _Entry(NamedTuple):
    run: Run
    key: TurnKey
    shown: Shown
    verdict: Verdict | None


class _Listing(NamedTuple):
    work: Workload
    entries: list[_Entry]  # the yeses first
    about: list[Text]


class AskScreen(LiveScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        BACK,
        Binding("I", "ask", "Ask", tooltip="Have a model answer a question", id="ask"),
        Binding("H", "label", "Label", tooltip="Label a blind sample", id="flag.label"),
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("right", "step(1)", "Next question", id="ask.next_question"),
        Binding("left", "step(-1)", "Previous question", show=False, id="ask.previous_question"),
    ]
    DEFAULT_CSS = """
    AskScreen {
        #about { padding: 0 1; max-height: 10; }
        #status { padding: 0 1; max-height: 5; border-bottom: solid $foreground 25%; }
    }
    """

    def __init__(self, chosen: Collection[RunLocation] | None = None) -> None:
        super().__init__()
        self._chosen = chosen
        self._questions: list[Question] = []
        self._index = 0
        self._listing: _Listing | None = None
        self._is_asking = False
        self._stops = 0  # makes the list load again: the monitor may have had nothing new
        self._loader: Loader[_Listing] = Loader(self, self.show_snapshot, keep=2)
        self._title, self._about, self._status = TitleBar(), Note(id="about"), Note(id="status")
        self._list = RowList(_COLUMNS, _cells, lambda entry: (entry.run.location, entry.key))

    def compose(self) -> ComposeResult:
        yield from (self._title, self._about, self._status, self._list, KeyBar())

    def on_mount(self) -> None:
        self._questions = list(questions_for(self.settings).values())
        self._list.empty = "" if self._questions else _NO_QUESTION
        self._status.display = self._about.display = bool(self._questions)
        self._say(
            styled(msg("The Ask key shows the number of requests before any is sent."), "dim")
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step" or len(self._questions) > 1

    def _runs(self) -> list[Run]:
        views = self.snapshot.runs.items()
        chosen = (view for at, view in views if self._chosen is None or at in self._chosen)
        return [view.run for view in chosen if view.assessment]

    def show_snapshot(self) -> None:
        if not self._questions:
            self._title.show(msg("ask"))
            return
        question, runs = self._questions[self._index], self._runs()
        scope = plural("{count} run", "{count} runs", len(runs))
        where = short_name(runs[0].location) if len(runs) == 1 else scope
        self._title.show(msg("ask"), question.name, status=styled(where, "dim"))
        loaded = self._loader.get(question, lambda: _listed(question, runs), (runs, self._stops))
        if isinstance(loaded, _Listing):
            if loaded is not self._listing:
                self._listing = loaded
                self._about.show(loaded.about)
                self._list.show(loaded.entries, cursor=None if self._list.cursor else 0)
        else:
            self._listing = None
            state = styled(loaded.message, "fail") if loaded else styled(msg("Reading…"), "dim")
            self._about.show([styled(question.text, "bold"), state])
            self._list.show(())

    def _say(self, *lines: Text) -> None:
        self._status.show(list(lines))

    def action_step(self, step: int) -> None:
        if self._is_asking:
            self.notify(msg("Stop asking this question first."))
        else:
            self._index = (self._index + step) % len(self._questions)
            self.show_snapshot()

    def action_ask(self) -> None:
        if self._is_asking:
            self.workers.cancel_group(self, "asking")
        elif self._listing and self._listing.work.turns:
            self._ask(self._listing.work)

    @work(group="asking", exclusive=True, description="asking")
    async def _ask(self, workload: Workload) -> None:
        self._is_asking = True
        outcome = styled(msg("Stopped. What was answered is kept."), "dim")
        try:
            outcome = await self._choose_and_ask(workload)
        except InputError as error:
            outcome = styled(error.message, "fail")
        finally:
            self._is_asking = False
            if self.is_attached:
                self._stops += 1
                self._say(outcome)
                self.show_snapshot()

    async def _choose_and_ask(self, workload: Workload) -> list[tuple[str, str]]:
        settings, nothing = self.settings, styled(msg("Nothing was asked."), "dim")
        self._say(styled(msg("Looking for the server…"), "dim"))
        server = await asking.server_to_ask(settings)
        usual = asking.usual_model(server, settings, workload.answers)
        choices = await asyncio.to_thread(_model_choices, workload, server, usual)
        title = msg("Ask which model at {url}?", url=server.url)
        if not (chosen := await self.app.push_screen_wait(Chooser(title, choices, ()))):
            return nothing
        model, runs = chosen[0], [view.run for view in self.snapshot.runs.values()]
        paths = self.host.monitor.absolute_paths
        watched = await asyncio.to_thread(Experiments, paths, runs, settings)
        experiments: Experiments | None = watched
        if reason := await asyncio.to_thread(watched.at_work, server.url):
            ways = [
                Choice("wait", msg("Wait"), msg("Begin when it has ended")),
                Choice("now", msg("Ask now"), msg("This may slow it, and change its timings")),
            ]
            if not (chosen := await self.app.push_screen_wait(Chooser(reason, ways, ()))):
                return nothing
            experiments = watched if chosen == ["wait"] else None
        leaving = asking.leaving_text(server, model)

        def show(progress: Progress) -> None:
            bar = progress_bar(progress.done / progress.planned)
            hint = msg("Asking {model}. The Ask key stops it, as does going back.", model=model)
            notes = [styled(hint, "dim"), *([styled(leaving, "warn")] if leaving else [])]
            self._say(joined([bar, progress.text], tone=""), *notes)

        progress = await asking.ask_model(workload, server, model, settings, experiments, show)
        for why, count in progress.failures.most_common(1):
            return styled(msg("{count} × {reason}", count=count, reason=why), "fail")
        return styled(msg("Every turn is answered."), "pass")

    @on(RowList.Selected)
    def _show_quotation(self, message: RowList.Selected) -> None:
        entry: _Entry = message.item
        shown, verdict = entry.shown, entry.verdict
        lines: list[Text] = [_answer_text(verdict)]
        if verdict and verdict.quote:
            lines.append(msg("Quotation: “{quote}”", quote=verdict.quote))
        elif verdict and verdict.answer is None:
            lines.append(msg("The model replied: {reply}", reply=verdict.reply))
        earlier = [styled(shown.context_text, "dim")] if shown.context else []
        lines += ["", *earlier, _with_quote(shown.text, verdict)]
        title = msg("{session}, turn {number}", session=entry.key[0].label, number=entry.key[1])
        self.app.push_screen(TextScreen(title, lines, wide=False))

    def action_label(self) -> None:
        if self._questions:
            self.app.post_message(routes.Label(self._runs(), self._questions[self._index].name))

    def action_turns(self) -> None:
        entry = self._list.current
        if entry and (view := self.snapshot.runs.get(entry.run.location)):
            rows = view.run.sessions.get(entry.key[0], ())
            start = next((row for row in rows if row.key == entry.key), None)
            self.app.post_message(routes.Turns(view, start=start))

    def action_back(self) -> None:
        self.app.pop_screen()


def _listed(question: Question, runs: list[Run]) -> _Listing:
    workload = Workload.of(question, runs)
    model, verdicts = workload.answers.model, workload.answers.counted
    entries = [_Entry(*turn, verdicts.get(turn[2].id)) for turn in workload.turns]
    order = list(_LOOKS)
    entries.sort(key=lambda each: order.index(each.verdict.answer) if each.verdict else len(order))
    about: list[Text] = [styled(question.text, "bold")]
    if not entries:
        about.append(msg("{name} is about no turn here; check its `among`", name=question.name))
    elif model:
        about.append(msg("{model}: {counts}", model=model, counts=workload.counts(verdicts)))
        about.append(styled(msg("These are the model's counts. A rate needs labels."), "dim"))
    else:
        about.append(plural("{count} turn, not asked", "{count:,} turns, not asked", len(entries)))
    if workload.left_out:
        about.append(styled(workload.left_out, "dim"))
    return _Listing(workload, entries, about)


def _model_choices(workload: Workload, server: Server, usual: str | None) -> list[Choice]:
    """The usual model comes first."""
    first = [usual] if usual and (not server.models or server.lists(usual)) else []
    by_name: dict[str, str] = {}
    for model in (*first, *server.models):
        by_name.setdefault(asking.stored_name(server, model), model)
    if not by_name:
        raise InputError(msg("lists no models; name one as ask.model in your config"), server.url)

    def cost(name: str, model: str) -> Words:
        requests = asking.requests_text(len(workload.unasked(name)))
        return clauses([requests, asking.leaving_text(server, model)])

    return [Choice(model, model, cost(name, model)) for name, model in by_name.items()]


def _answer_text(verdict: Verdict | None) -> Text:
    return styled(*_LOOKS[verdict.answer]) if verdict else styled(msg("not asked"), "dim")


def _with_quote(text: str, verdict: Verdict | None) -> Text:
    quote = verdict.quote if verdict else ""
    start = text.rfind(quote) if quote else -1
    return highlighted(
        [(text, "")], [(start, start + len(quote))] if start >= 0 else [], "warn bold reverse"
    )


def _cells(entry: _Entry) -> list[Text]:
    (session, number), verdict = entry.key, entry.verdict
    text = _with_quote(" ".join(entry.shown.text.split()), verdict)
    return [_answer_text(verdict), short_name(entry.run.location), session.label, str(number), text]
