"""Running a study: taking each open trial to its verdict."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from hakotui.base.messages import Words, msg
from hakotui.base.storage import sha256_of
from hakotui.config.settings import OrtSettings
from hakotui.models.chat import ChatClient
from hakotui.models.chat_discovery import Server
from hakotui.models.server import ServerError, ServerUnusable
from hakotui.ort.studies.frozen import prereg_of
from hakotui.ort.studies.schedule import Turns, in_running_order
from hakotui.ort.studies.study import Slot, Study
from hakotui.ort.trials import events
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.starting import opening
from hakotui.ort.trials.store import TrialLog

Tell = Callable[[Words], None]


@dataclass(frozen=True)
class Progress:
    planned: int
    done: int
    failed: int  # in this run
    requests_left: int
    seconds_left: float | None = None  # unknown until a request has been answered

    @property
    def time_left(self) -> Words:
        return msg("about {time} left", time=timedelta(seconds=round(self.seconds_left or 0)))


@dataclass
class Runner:
    """`prepare` makes one. A failed trial keeps its draw, and the next run asks for it again."""

    study: Study
    settings: OrtSettings
    scorers: Scorers | None  # none if no trial is open
    servers: Mapping[str, Server]  # by model label
    tell: Tell
    client: ChatClient

    def progress(self) -> Progress:
        slots = self.study.slots()
        done = sum(slot.state == "done" for slot in slots)
        return Progress(len(slots), done, 0, sum(map(self.study.requests_left, slots)))

    async def run(
        self, parallel: int = 1, on_progress: Callable[[Progress], None] = lambda progress: None
    ) -> Progress:
        """Has at most `parallel` requests in flight. Cancelling it loses no reply."""
        with self.study.held():
            self._progress, self._on_progress = self.progress(), on_progress
            self._began, self._answered = time.monotonic(), 0
            self._scoring, self._unusable = asyncio.Lock(), set[str]()
            open_slots = [slot for slot in self.study.slots() if slot.is_open]
            queue = iter(in_running_order(open_slots, self.study.plan, parallel))
            self._turns = Turns(self.study.plan, self.servers)
            # Judging each trial at once would make a local server swap models every time.
            self._scores_later = self.study.plan.judge == "llm"
            workers = [asyncio.create_task(self._work(queue)) for _ in range(parallel)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
            if self._scores_later:
                self._scores_later = False
                await self._work(slot for slot in self.study.slots() if slot.state == "unscored")
        return replace(self.progress(), failed=self._progress.failed)

    async def _work(self, queue: Iterator[Slot]) -> None:
        for slot in queue:
            label, due = slot.place.model, self.study.requests_left(slot)
            if due and label in self._unusable:
                self._advance(requests=due)
                continue
            if slot.trial and not slot.trial.prereg_intact:
                self.tell(
                    msg(
                        "{trial} is passed over: its prereg.json has changed; restore it",
                        trial=slot.id,
                    )
                )
                self._advance(requests=due, failed=1)
                continue
            log = slot.log or _start_slot(self.study, slot, self.servers[label])
            driver = TrialDriver(log, self.settings)
            try:
                await self._finish(driver, slot)
            except ServerError as error:
                driver.note_interruption(error)
                self.tell(
                    msg(
                        "{trial} ({model}) failed: {cause}", trial=slot.id, model=label, cause=error
                    )
                )
                if isinstance(error, ServerUnusable):
                    self._unusable.add(label)
                    self.tell(
                        msg("leaving the other trials of {model} for the next run", model=label)
                    )
            is_done = bool(driver.trial.scores)
            has_failed = not (is_done or (self._scores_later and driver.trial.is_finished))
            unasked = self.study.requests_left(replace(slot, log=log))
            self._advance(requests=unasked, done=int(is_done), failed=int(has_failed))

    async def _finish(self, driver: TrialDriver, slot: Slot) -> None:
        if driver.trial.awaits_reply and not driver.trial.failure:
            driver.note_interruption(msg("the run ended before the reply came"))
        async with self._turns.of(slot.place.model):
            while driver.trial.is_under_way:
                await self._step(driver)
        if driver.trial.stage == "void":
            self.tell(
                msg(
                    "{trial} ({model}) is void: the server cut the history",
                    trial=slot.id,
                    model=slot.place.model,
                )
            )
        elif driver.trial.is_finished and self.scorers and not self._scores_later:
            async with self._scoring:
                await asyncio.to_thread(driver.score, self.scorers)

    async def _step(self, driver: TrialDriver) -> None:
        if driver.trial.awaits_reply:
            due = driver.trial.replies_left
            await driver.ask(self.client)
            self._answered += 1
            self._advance(
                requests=due - driver.trial.replies_left if driver.trial.is_finished else 1
            )
        elif driver.trial.stage == "offtopic":
            driver.draw()
        else:
            driver.probe(self.study.plan.neutral_probe, confirmed=True)  # by the plan

    def _advance(self, requests: int, done: int = 0, failed: int = 0) -> None:
        before = self._progress
        left = before.requests_left - requests
        each = (time.monotonic() - self._began) / self._answered if self._answered else None
        self._progress = Progress(
            before.planned, before.done + done, before.failed + failed, left, each and each * left
        )
        self._on_progress(self._progress)


def _start_slot(study: Study, slot: Slot, server: Server) -> TrialLog:
    frozen, place = study.frozen, slot.place
    model = next(each for each in study.plan.models if each.label == place.model)
    planned = study.plan.conversations[place.conversation - 1]
    conversation = frozen.conversations[place.conversation - 1]
    chosen = {
        "seed": place.seed,
        "temperature": model.temperature,
        "system_prompt": model.system_prompt,
        "api_key_env": model.api_key_env,
        **frozen.limits_of(model),
    }
    chat = server.chat(model.name) | {k: value for k, value in chosen.items() if value is not None}
    prereg = prereg_of(
        study.plan,
        planned,
        timestamp=frozen.at,
        embedder=frozen.embedder,
        chat=chat,
        judge_prompt=frozen.judge_prompt,
    )
    data = prereg.as_bytes()
    has_history = place.arm != "no_history"
    started = events.Started(
        source="live",
        chat=chat,
        title=conversation.title,
        demo=frozen.demo,
        import_notes=conversation.notes if has_history else (),
        study=place,
    )
    first = [
        *opening(started, conversation.messages if has_history else ()),
        events.AnchorFixed(text=planned.anchor, motifs=planned.motifs),
        events.Preregistered(sha256=sha256_of(data), text=data.decode()),
    ]
    if place.arm != "no_detour":
        first.append(events.Drawn(number=study.draw_of(place)))
    return study.store.create(first, slot.id, data)
