"""LLM calls whose sender is no known runner. They wait in memory for a step to claim them."""

from collections import deque
from dataclasses import dataclass, field

from hakotui.base.values import as_mapping
from hakotui.recording.capture.open_run import OpenRun
from hakotui.recording.events import AnyEvent, Failure, Request, Response
from hakotui.recording.llm.prompts import runner_prompt
from hakotui.recording.llm_bodies import LlmCall, add_answer, call_asking
from hakotui.recording.runner import LLM_ERROR_OUTPUT

_MOST_WAITING = 64


def has_runners_shape(request: Request) -> bool:
    call = call_asking(request.body)
    return call.seed is not None and runner_prompt(call.prompt) is not None


@dataclass(eq=False)
class WaitingCall:
    guess: OpenRun | None  # the run that has it already
    has_runners_shape: bool
    events: list[AnyEvent] = field(default_factory=list)
    output: str | None = None  # that a step would carry

    def take(self, event: AnyEvent) -> None:
        self.events.append(event)
        if self.guess:
            self.guess.write(event)
        if isinstance(event, Response | Failure):
            add_answer(call := LlmCall(), event, None)
            # Anybody's call may fail or say nothing, so that alone does not make it the runner's.
            if self.has_runners_shape or call.reply.strip():
                self.output = (LLM_ERROR_OUTPUT if call.failure else call.reply).strip()


class UnclaimedCalls:
    def __init__(self) -> None:
        self._waiting: deque[WaitingCall] = deque(maxlen=_MOST_WAITING)

    def add(self, call: WaitingCall) -> None:
        self._waiting.append(call)

    def claim(self, step: Request, run: OpenRun) -> None:
        """Give the run the call whose reply its step carries."""
        output = as_mapping(step.body).get("raw_output")
        if not isinstance(output, str):
            return
        fitting = [call for call in self._waiting if call.output == output.strip()]
        if not fitting:
            return
        call = min(reversed(fitting), key=lambda each: (each.guess is not run, bool(each.guess)))
        self._waiting.remove(call)
        if call.guess is not run:
            for event in call.events:
                run.write(event)
