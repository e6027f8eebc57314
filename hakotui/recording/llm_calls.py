"""Giving each recorded LLM call to its attempt at a turn."""

from typing import Any, NamedTuple

from hakotui.base.messages import Words
from hakotui.recording.events import Failure, Response
from hakotui.recording.gm_off import CallChain, GmOffSessions
from hakotui.recording.llm_bodies import add_answer, call_asking
from hakotui.recording.runner import (
    RETRY_SEED_STEP,
    WARM_UP_SEED,
    RunnerPrompt,
    runner_prompt,
    session_readings,
)
from hakotui.recording.runner_log import RunnerLog
from hakotui.recording.wire import LineSpan, WireCall, WireTurn, milliseconds

_RUNNER_TIMEOUT_MS = 59_000  # its limit is 60 s, counted from before we see the request
_MOST_UNCLAIMED = 64


class _OpenCall(NamedTuple):
    wire: WireCall
    prompt: RunnerPrompt | None
    chain: CallChain | None
    is_warm_up: bool


class LlmCalls:
    """Counts a recording's LLM calls, and finds the turn of each.

    With the GM, a call's reply is its session's next `raw_output`. `gm_off` follows the rest.
    """

    def __init__(self, runner: RunnerLog, settled: list[WireTurn]) -> None:
        self.gm_off = GmOffSessions(runner, settled)
        self.count = 0
        self.model: str | None = None
        self.failed = 0
        self.first_failure: Words | None = None
        self.without_turn = 0
        self.matched_by_order = 0  # steps that several different calls would have fitted
        self._runner = runner
        self._awaited: dict[int, _OpenCall] = {}  # by request id
        self._unclaimed: list[_OpenCall] = []  # answered, oldest first
        self._hung_up: list[tuple[_OpenCall, float]] = []
        self._scenes: dict[str, str] = {}  # the latest of each session with the GM

    def awaits(self, id: int) -> bool:
        return id in self._awaited

    def request(self, id: int, at: float, body: Any, place: LineSpan) -> None:
        self._finish_hung_up_calls()
        call = call_asking(body)
        prompt, chain = runner_prompt(call.prompt), None
        self.count, self.model = self.count + 1, self.model or call.model
        is_warm_up = call.seed == WARM_UP_SEED and not self._runner.has_started(WARM_UP_SEED)
        if prompt and call.seed is not None and not is_warm_up:
            chain = self.gm_off.chain_for(prompt, call.seed)
        self._awaited[id] = _OpenCall(WireCall(place, at, call), prompt, chain, is_warm_up)

    def answer(self, event: Response | Failure, place: LineSpan) -> None:
        open_call = self._awaited.pop(event.id)
        wire = open_call.wire
        wire.answer_place, waited = place, milliseconds(event.at - wire.sent_at)
        add_answer(wire.call, event, waited)
        has_left = isinstance(event, Failure) and event.cause == "client_left"
        if has_left and waited < _RUNNER_TIMEOUT_MS:
            # A short timeout, or the runner's death: only what comes next can tell.
            self._hung_up.append((open_call, event.at))
        else:
            self._finish(open_call, event.at)

    def lose(self, id: int | None) -> None:
        self._awaited.pop(id or 0, None)
        self.without_turn += 1

    def reset(self, session_id: str) -> None:
        if readings := session_readings(session_id):
            self.gm_off.expect_gm_opening(session_id, readings[-1].seed)

    def step(self, turn: WireTurn) -> None:
        """Give a turn's newest attempt the call that wrote it."""
        self._finish_hung_up_calls()
        readings = session_readings(turn.session_id)
        found = self._call_behind(turn, readings[-1].seed if readings else None)
        if found:
            found.wire.is_claimed, turn.attempts[-1].call = True, found.wire
            if found.prompt:
                self._scenes[turn.session_id] = found.prompt.scene
        if readings and turn.number == 0 and len(turn.attempts) == 1:
            if found and found.prompt and len(readings) == 1:
                self.gm_off.namer.learn(readings[0].scenario, found.prompt.scene)
            self.gm_off.saw_gm_opening(turn.session_id, readings[-1].seed, found and found.chain)

    def end(self, *, is_clean: bool) -> None:
        if is_clean:
            self._finish_hung_up_calls()
        self.gm_off.end()
        if is_clean:  # or they may be the calls whose steps were cut off
            self.without_turn += sum(not each.wire.is_claimed for each in self._unclaimed)
        self._unclaimed.clear()

    def _finish_hung_up_calls(self) -> None:
        """The runner has shown that it is alive, so the calls that it hung up on timed out."""
        while self._hung_up:
            self._finish(*self._hung_up.pop(0))

    def _finish(self, open_call: _OpenCall, at: float) -> None:
        wire, prompt, chain, is_warm_up = open_call
        if wire.call.failure:
            self.failed += 1
            self.first_failure = self.first_failure or wire.call.failure
        if chain and prompt:
            self.gm_off.add_turn(chain, wire, prompt.speaker, at)
        if not (is_warm_up or (chain and chain.is_gm_off)):
            self._unclaimed = [each for each in self._unclaimed if not each.wire.is_claimed]
            self._unclaimed.append(open_call)
        if len(self._unclaimed) > _MOST_UNCLAIMED:
            del self._unclaimed[0]
            self.without_turn += 1

    def _call_behind(self, turn: WireTurn, seed: int | None) -> _OpenCall | None:
        step = turn.attempts[-1].step
        output = (step.raw_output or "").strip() if step else None
        if seed is not None:
            seed += RETRY_SEED_STEP * (len(turn.attempts) - 1)

        def fits(each: _OpenCall) -> bool:
            if each.wire.is_claimed or each.wire.output.strip() != output:
                return False
            if each.prompt is None or None in (seed, each.wire.call.seed):
                return True
            is_taken = each.chain is not None and each.chain.is_gm_off
            return (each.wire.call.seed, each.prompt.speaker) == (
                seed,
                turn.speaker,
            ) and not is_taken

        fitting = list(filter(fits, self._unclaimed))
        scene = self._scenes.get(turn.session_id)
        fitting = [
            each for each in fitting if each.prompt and each.prompt.scene == scene
        ] or fitting
        if len({each.wire.call.prompt for each in fitting}) > 1:
            self.matched_by_order += 1
        return fitting[0] if fitting else None
