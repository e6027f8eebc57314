"""Putting a question to a model, turn by turn. Each answer is stored before the next request."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta

from hakotui.analysis.flags.questions import Question
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.config.settings import Settings
from hakotui.labelling.answers import Answers
from hakotui.labelling.shown import Shown
from hakotui.live.experiments import Experiments
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import Server, find_server
from hakotui.models.server import ServerError, ServerUnusable
from hakotui.models.yes_or_no import Verdict, yes_or_no
from hakotui.runs.run import Run, TurnKey

_REPLY_TOKENS = 4096  # room for reasoning, and an end for a model that never stops
_FAILURES_IN_A_ROW = 5
_WAIT_SECONDS = 1.0


@dataclass(frozen=True)
class Workload:
    """The turns of some runs that a question is about."""

    question: Question
    turns: list[tuple[Run, TurnKey, Shown]]
    textless: int  # further turns, which say nothing or were not logged whole
    answers: Answers

    @classmethod
    def of(cls, question: Question, runs: Iterable[Run]) -> "Workload":
        """Reads the disk. Raises `InputError` if the stored answers cannot be read."""
        answers = question.file.load()
        if not answers.is_readable:
            raise answers.problems[0]
        found = [
            (run, key, shown)
            for run in runs
            for session in question.by_session(run)
            for key, shown in session.items()
        ]
        turns = [(run, key, shown) for run, key, shown in found if shown]
        return cls(question, turns, len(found) - len(turns), answers)

    def unasked(self, model: str) -> list[Shown]:
        """Turns that show the same text share one request."""
        known = self.answers.by_model.get(model, {})
        return list({each.id: each for _, _, each in self.turns if each.id not in known}.values())

    def counts(self, verdicts: Mapping[str, Verdict]) -> Words:
        found = [verdicts[each.id] for _, _, each in self.turns if each.id in verdicts]
        answers = Counter(verdict.answer for verdict in found)
        return msg(
            "{yes:,} yes, {no:,} no, {unknown:,} unknown, {unasked:,} not asked",
            yes=answers[True],
            no=answers[False],
            unknown=answers[None],
            unasked=len(self.turns) - len(found),
        )

    @property
    def left_out(self) -> Words | None:
        if not self.textless:
            return None
        return plural(
            "{count} turn is left out: it says nothing, or was not logged whole",
            "{count:,} turns are left out: they say nothing, or were not logged whole",
            self.textless,
        )


async def server_to_ask(settings: Settings, url: str | None = None) -> Server:
    """Neither setting can come from a project's `hakotui.toml`."""
    return await find_server(url or settings.ask.url or settings.ort.url, settings.ort)


def stored_name(server: Server, model: str) -> str:
    """To Ollama, `Gemma3` and `gemma3:latest` are one model."""
    return model.lower().removesuffix(":latest") if server.api == "ollama" else model


def usual_model(server: Server, settings: Settings, answers: Answers) -> str | None:
    """The config's, or else the one asked last, or else the only one there is."""
    only = server.models[0] if len(server.models) == 1 else None
    return settings.ask.model or answers.model or only


def requests_text(count: int) -> Words:
    return plural("{count} request", "{count:,} requests", count)


def leaving_text(server: Server, model: str) -> Words | None:
    if destination := server.destination(model):
        return msg("the turns leave this machine, for {destination}", destination=destination)
    return None


@dataclass
class Progress:
    planned: int
    done: int = 0
    failures: Counter[Words] = field(default_factory=Counter)  # these turns stay unasked
    seconds: float = 0.0  # spent on requests, so that a wait does not spoil the estimate
    waits_for: Words | None = None

    @property
    def text(self) -> Words:
        failed = self.failures.total()
        tried = self.done + failed
        left = timedelta(seconds=round(self.seconds / max(tried, 1) * (self.planned - tried)))
        return listed(
            [
                msg("{done:,}/{planned:,} answered", done=self.done, planned=self.planned),
                msg("{count} failed", count=failed) if failed else None,
                msg("about {time} left", time=left) if left and not self.waits_for else None,
                msg("waiting: {reason}", reason=self.waits_for) if self.waits_for else None,
            ]
        )


async def ask_model(
    work: Workload,
    server: Server,
    model: str,
    settings: Settings,
    experiments: Experiments | None,
    show: Callable[[Progress], None],
) -> Progress:
    """Asks what is unasked, pausing while any of `experiments` runs. It may be cancelled.

    Raises `InputError` if no more can be asked or stored.
    """
    question, name = work.question, stored_name(server, model)
    chat = server.chat(model) | {"reply_tokens": settings.ort.reply_tokens or _REPLY_TOKENS}
    with ExitStack() as held:
        await asyncio.to_thread(held.enter_context, question.file.sole_asker())
        answers = await asyncio.to_thread(question.file.load)  # another may have just finished
        known = answers.by_model.get(name, {})
        turns = [each for each in work.unasked(name) if each.id not in known]
        random.shuffle(turns)  # so that what is answered at any moment is a fair sample
        progress, counts_already = Progress(len(turns)), answers.model == name

        def note_wait(seconds: float) -> None:
            progress.waits_for = msg("the server is busy")
            show(progress)

        client, in_a_row = ChatClient(settings.ort, note_wait), 0
        for shown in turns:
            await _give_way(experiments, server.url, progress, show)
            began = time.monotonic()
            try:
                verdict = await yes_or_no(
                    client,
                    chat,
                    question.text,
                    shown.body,
                    speaker=shown.speaker,
                    earlier=shown.context,
                )
            except ServerError as error:
                in_a_row += 1
                if isinstance(error, ServerUnusable) or in_a_row >= _FAILURES_IN_A_ROW:
                    raise
                progress.failures[error.message] += 1
            else:
                if not counts_already:  # only now: a model that never answers displaces none
                    await asyncio.to_thread(question.file.choose, name)
                await asyncio.to_thread(question.file.add, name, shown.id, verdict)
                progress.done, in_a_row, counts_already = progress.done + 1, 0, True
            progress.seconds += time.monotonic() - began
        if known and not counts_already:
            await asyncio.to_thread(question.file.choose, name)
    return progress


async def _give_way(
    experiments: Experiments | None, url: str, progress: Progress, show: Callable[[Progress], None]
) -> None:
    while True:
        reason = await asyncio.to_thread(experiments.at_work, url) if experiments else None
        progress.waits_for = reason
        show(progress)
        if not progress.waits_for:
            return
        await asyncio.sleep(_WAIT_SECONDS)


def require_listed(server: Server, model: str) -> None:
    if server.models and not server.lists(model) and not server.relay_of(model):
        models = listed(server.models[:8])
        raise InputError(
            msg("has {models}, but not {model}", models=models, model=model), server.url
        )
