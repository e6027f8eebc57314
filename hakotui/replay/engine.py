"""Sends a script to a GM, compares the replies, and with an LLM plays out the blocked turns."""

import secrets
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import NamedTuple

from hakotui.base.messages import WordedError, Words, msg
from hakotui.base.values import as_mapping
from hakotui.models.server import ServerError, ServerUnusable
from hakotui.recording.runner import LLM_ERROR_OUTPUT, RETRY_SEED_STEP, guided_prompt
from hakotui.recording.wire import unchecked_reply
from hakotui.replay.replies import Body, Failed, Reply, asks_again, turn_of
from hakotui.replay.result import Change, Replay
from hakotui.replay.retries import Playing, Retries, TriedTurn
from hakotui.replay.script import Script, ScriptTurn
from hakotui.replay.servers import Gm, Llm

FURTHER_SEED_STEP = 100_000  # each seed after the runner's own adds this
_MOST_LLM_FAILURES = 3  # in a row

Send = Callable[[Body], Reply]


class Progress(NamedTuple):
    done: int
    total: int
    is_playing: bool = False  # it counts blocked turns that are played out, and no longer steps

    @property
    def text(self) -> Words:
        if self.is_playing:
            return msg("played out {done:,} of {total:,} turns", done=self.done, total=self.total)
        return msg("sent {done:,} of {total:,} steps", done=self.done, total=self.total)


class _Unplayable(WordedError):
    """One turn cannot be played out."""


def replay(
    script: Script,
    gm: Gm,
    llm: Llm | None = None,
    *,
    seeds: int = 1,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Replay:
    """A server that cannot be reached ends it early, with `stopped` set and the rest kept."""
    result, sessions = Replay(script), _OwnSessions(gm)
    try:
        _compare(result, sessions, on_progress)
        if llm:
            result.retries = Retries(seeds)
            _Player(result, result.retries, sessions, llm).play_all(on_progress)
            result.retries.is_finished = True
    except ServerError as error:
        result.stopped = error.message
    return result


class _OwnSessions:
    """Sessions on the GM that no experiment, and no other replay, can be using."""

    def __init__(self, gm: Gm) -> None:
        self._gm, token = gm, secrets.token_hex(6)
        self._ids = (f"replay-{token}-{number}" for number in count(1))

    @contextmanager
    def opened(self) -> Iterator[Send]:
        session_id = next(self._ids)
        self._gm.forget(session_id)  # the runner starts each session so
        try:
            yield lambda request: self._gm.step(request | {"session_id": session_id})
        finally:
            with suppress(ServerError):
                self._gm.forget(session_id)


def _compare(
    result: Replay, sessions: _OwnSessions, on_progress: Callable[[Progress], None]
) -> None:
    sent, total = count(1), result.script.steps
    for turns in result.script.sessions:
        with sessions.opened() as send:
            for turn in turns:
                for step in turn.steps:
                    reply = send(step.request)
                    if turn.is_wanted:
                        result.replies.setdefault(turn, []).append(reply)
                        if fields := step.differences(reply):
                            result.changes.append(Change(turn, step, reply, fields))
                    on_progress(Progress(next(sent), total))


class _Player:
    """Each playing has a session of its own, which the recorded steps bring up to its turn."""

    def __init__(self, result: Replay, retries: Retries, sessions: _OwnSessions, llm: Llm) -> None:
        self._result, self._retries, self._sessions, self._llm = result, retries, sessions, llm
        self._played: dict[Hashable, list[Playing]] = {}
        self._llm_failures = 0

    def play_all(self, on_progress: Callable[[Progress], None]) -> None:
        replies = self._result.replies
        blocked = {turn for turn, sent in replies.items() if asks_again(sent[0], 1)}
        done = count(1)
        on_progress(Progress(0, len(blocked), is_playing=True))
        for turns in self._result.script.sessions:
            play = tuple(str(step.request.get("raw_output")) for t in turns for step in t.steps)
            for at, turn in enumerate(turns):
                if turn not in replies:
                    continue
                try:
                    before = self._as_recorded(turn)
                    if turn in blocked:
                        after = self._played_out(turn, turns[:at], play)
                    else:
                        unretried = self._playing([(turn.steps[0].request, replies[turn][0])])
                        after = [unretried] * self._retries.seeds
                    self._retries.turns.append(TriedTurn(turn, before, after, play))
                except _Unplayable as error:
                    self._retries.left_out[error.message] += 1
                if turn in blocked:
                    on_progress(Progress(next(done), len(blocked), is_playing=True))

    def _as_recorded(self, turn: ScriptTurn) -> Playing:
        last = turn.steps[-1]
        if asks_again(last.reply, last.attempt):
            raise _Unplayable(msg("the recording ends before the turn does"))
        if any(step.request.get("raw_output") == LLM_ERROR_OUTPUT for step in turn.steps[1:]):
            raise _Unplayable(msg("the LLM failed on a recorded retry"))
        return self._playing([(step.request, step.reply) for step in turn.steps])

    def _played_out(
        self, turn: ScriptTurn, earlier: Sequence[ScriptTurn], play: Hashable
    ) -> list[Playing]:
        """Once for sessions that repeat each other, as C and D do."""
        key = play, turn.session.scenario, turn.number, repr(turn.llm_request)
        if key not in self._played:
            seeds = range(self._retries.seeds)
            self._played[key] = [self._play(turn, earlier, n * FURTHER_SEED_STEP) for n in seeds]
        return self._played[key]

    def _play(self, turn: ScriptTurn, earlier: Sequence[ScriptTurn], seed_shift: int) -> Playing:
        with self._sessions.opened() as send:
            for step in (step for each in earlier for step in each.steps):
                send(step.request)
            request = turn.steps[0].request
            attempts = [(request, send(request))]
            while asks_again(reply := attempts[-1][1], len(attempts)):
                shift = seed_shift + RETRY_SEED_STEP * len(attempts)
                request = request | {"raw_output": self._generate(_retry(turn, reply, shift))}
                attempts.append((request, send(request)))
        playing = self._playing(attempts)
        if len(attempts) == 1:
            raise _Unplayable(msg("the GM blocks the turn only some of the time"))
        return playing

    def _generate(self, request: Body) -> str:
        """The runner would go on with its fixed apology, which says nothing about a wording."""
        try:
            output = self._llm.generate(request)
        except ServerError as error:
            self._llm_failures += 1
            if isinstance(error, ServerUnusable) or self._llm_failures >= _MOST_LLM_FAILURES:
                raise
            raise _Unplayable(error.message) from None
        self._llm_failures = 0
        return output

    def _playing(self, attempts: Sequence[tuple[Body, Reply]]) -> Playing:
        answered = [(sent, reply) for sent, reply in attempts if not isinstance(reply, Failed)]
        if (turn := turn_of(attempts)) is None:
            raise _Unplayable(msg("the GM failed on one of the turn's attempts"))
        classifier = self._result.script.run.classifier
        if apologises := classifier.breaks_silence(turn.speech):
            turn.silent_correction = False
        return Playing(answered, turn, classifier.outcome(turn, gm_on=True), apologises)


def _retry(turn: ScriptTurn, reply: Reply, seed_shift: int) -> Body:
    """The request that the runner sends the LLM after `reply`."""
    asked, guided = turn.llm_request or {}, unchecked_reply(reply)
    options = as_mapping(asked.get("options"))
    prompt = guided_prompt(str(asked.get("prompt")), guided.guidance_cards if guided else ())
    if prompt is None or not isinstance(seed := options.get("seed"), int):
        raise _Unplayable(msg("the runner's prompt and seed were not recorded"))
    return asked | {"prompt": prompt, "options": options | {"seed": seed + seed_shift}}
